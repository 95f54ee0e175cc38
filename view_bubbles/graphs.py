"""Grid graphs: where a view's vertices lie at each level of detail."""

from functools import cache

import cv2
import numpy as np

from turnsight_imaging.arrays import Array
from view_bubbles.centring import REACH, CentredView

SPACING_PX = 4
"""The distance between vertices, in the pixels that the wavelets act on."""

FIELD_CELLS = 32
"""Depths and tracks are kept on a grid of this many cells a side."""

# A cell holds a vertex if the object covers more of it than this, out of 255.
_LEAST_COVER = 22


def step_radii(cells: int) -> float:
    """The side of a wavelet's pixel, in radii, for a graph of this many cells a side."""
    return 2 * REACH / (cells * SPACING_PX)


def resampled(field: Array, cells: int) -> Array:
    """A field (cells, cells, ...) over a centred view, on another grid."""
    if len(field) == cells:
        return field
    shares = _resampling(len(field), cells)
    rows = (shares @ field.reshape(len(field), -1)).reshape(cells, len(field), -1)
    return np.asarray(shares @ rows).reshape(cells, cells, *field.shape[2:])


@cache
def _resampling(before: int, after: int) -> Array:
    method = cv2.INTER_AREA if after < before else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(np.eye(before, dtype=np.float32), (before, after), interpolation=method))


def sample_field(field: Array, x: Array, y: Array) -> Array:
    """(channels, K): a field (cells, cells, channels), interpolated at K positions given in cells."""
    across, down = (np.maximum(1 - np.abs(each[:, None] - np.arange(len(field))), 0) for each in (x, y))
    rows = (down @ field.reshape(len(field), -1)).reshape(len(down), *field.shape[1:])
    return np.asarray(np.einsum("kx,kxc->ck", across, rows), np.float32)


def on_object(view: CentredView, cells: int) -> Array:
    """(cells, cells) booleans: the cells that hold a vertex. They cover the object and its outline."""
    cover = resampled(view.pyramid.level_for(len(view.image) / cells / 4)[0][..., -1], cells)
    return covered(cv2.GaussianBlur(cover, (3, 3), 0.5))


def covered(cover: Array) -> Array:
    """Which cells have enough of the object in them. Some always do, even for a wire."""
    return np.asarray((cover > _LEAST_COVER) if cover.max() > 2 * _LEAST_COVER else (cover >= cover.max() / 2))


def local_frames(field: Array, vertices: Array) -> Array:
    """(..., 3, N): a field (cells, cells, ...) at flat cell indices, and its change over a pixel in x and in y."""
    neighbours, mixing = _stencils(len(field))
    flat = field.reshape(len(field) ** 2, -1).astype(np.float32, copy=False)
    here, right, left, below, above = flat.take(neighbours[:, vertices], axis=0)
    across, down = mixing[:, vertices, None]
    frames = np.array([here, (right - left) * across, (below - above) * down])
    return np.ascontiguousarray(frames.transpose(2, 0, 1)).reshape(*field.shape[2:], 3, -1)


@cache
def _stencils(cells: int) -> tuple[Array, Array]:
    """Each cell and its four neighbours (5, cells²), and one over the pixels between opposite ones (2, cells²)."""
    index = np.pad(np.arange(cells * cells).reshape(cells, cells), 1, "edge")
    inner = slice(1, -1)
    parts = index[inner, inner], index[inner, 2:], index[inner, :-2], index[2:, inner], index[:-2, inner]
    neighbours = np.reshape(parts, (5, -1))
    spans = (neighbours[1::2] - neighbours[2::2]) / [[1], [cells]]
    return neighbours, (1 / (SPACING_PX * spans)).astype(np.float32)


def patch_from_picture(frames: Array) -> tuple[Array, Array]:
    """What takes a shift in the picture to one along each patch's axes (B, 2, 2, N), and how long they are (B,).

    `frames` is (B, 2, 3, N). A patch that is seen edge-on, or from behind, gets a bounded inverse.
    """
    (a, b), (c, d) = np.moveaxis(frames[:, :, 1:], 0, 2)
    area = a * d - b * c
    typical = np.abs(area).mean(-1, keepdims=True) + 1e-6
    return np.moveaxis(np.array([[d, -b], [-c, a]]) / np.maximum(area, 0.3 * typical), 2, 0), np.sqrt(typical[:, 0])
