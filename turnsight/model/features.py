"""The pretrained filter: a short vector for each 14 px patch of a picture."""

from functools import cache
from itertools import pairwise, product
from pathlib import Path

import cv2
import numpy as np

from turnsight.model.weights import read_weights
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.dinov2 import PATCH_PX, Dinov2
from turnsight_imaging.pictures import as_bgr
from turnsight_imaging.rigid import unit

FILTER = "dinov2-small-3-5-7"
"""What model files call this filter. Patterns that were learned under another are learned again."""

LAYERS, DEPTH = (3, 5, 7), 128
CLUTTER_FILE = Path(__file__).with_name("clutter.npz")
"""Generated clutter's mean, principal axes and typical patches, from scripts/learn_clutter.py."""

# Attention costs the square of a tile's patches. Those in the margin only give their neighbours a context.
_TILE, _MARGIN = 12, 1


def describe(picture: Image) -> Array:
    """(rows, columns, DEPTH): how each patch differs from average clutter. The picture is whole patches in size."""
    mean, axes, _ = _clutter()
    vectors = network()(as_bgr(picture))
    return np.asarray(vectors.reshape(-1, len(axes)) @ axes - mean).reshape(*vectors.shape[:2], DEPTH)


def describe_in_tiles(picture: Image) -> Array:
    """The same, for a picture too large to take at once."""
    rows, columns = (length // PATCH_PX for length in picture.shape[:2])
    features = np.empty((rows, columns, DEPTH), np.float32)
    for (top, bottom), (left, right) in product(_cuts(rows), _cuts(columns)):
        y, x = max(top - _MARGIN, 0), max(left - _MARGIN, 0)
        tile = picture[y * PATCH_PX : (bottom + _MARGIN) * PATCH_PX, x * PATCH_PX : (right + _MARGIN) * PATCH_PX]
        features[top:bottom, left:right] = describe(tile)[top - y : bottom - y, left - x : right - x]
    return features


def clutter_likeness(vectors: Array) -> Array:
    """(N,): the cosine between each of the vectors (N, DEPTH) and the typical patch of clutter that is nearest."""
    return np.asarray((unit(vectors) @ _clutter()[2].T).max(1))


def network() -> Dinov2:
    """The network, on as many cores as OpenCV may use."""
    return _network(cv2.getNumThreads())


@cache
def _network(threads: int) -> Dinov2:
    from safetensors.numpy import load

    return Dinov2(load(read_weights()), LAYERS, threads)


@cache
def _clutter() -> list[Array]:
    with np.load(CLUTTER_FILE) as stored:
        return [stored[key].astype(np.float32) for key in ("mean", "axes", "patches")]


def _cuts(length: int) -> list[tuple[int, int]]:
    return list(pairwise(np.linspace(0, length, -(-length // _TILE) + 1).round().astype(int).tolist()))
