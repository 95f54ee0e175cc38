"""Virtual graphs: what a bubble's graph looks like from a direction between its views."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from turnsight_imaging.arrays import Array
from view_bubbles.centring import CentredView
from view_bubbles.comparison import SPACE, Appearance, taught_appearance
from view_bubbles.graphs import SPACING_PX, local_frames, on_object, resampled
from view_bubbles.representation import LIKENESS_STEPS, SECTORS, Representation
from view_bubbles.sphere import bearings

MOST_VERTICES = {8: 48, 16: 144, 32: 320, 64: 400}
"""For each level, by its cells a side. A level keeps the vertices with the most detail."""

# A border with less weight than this isn't worth sampling.
_LEAST_WEIGHT = 0.04
_GREY_FROM_BGR = np.array([0.114, 0.587, 0.299], np.float32)


@dataclass(frozen=True, eq=False)
class Bubble:
    """One graph in a bubble's five views: centre, east, north, west and south.

    Attributes:
        views: The five views. The centre stands in for a missing border.
        points: (5, 3, 3, N): x, y and z of each vertex from the object's middle, and of its two axes.
        frames: (5, 2, 3, N): the vertices' patch frames in each view.
        trust: (5, N): how well each vertex was tracked to each view. Padding has 0.
        step_px: The side of a wavelet's pixel in the views.
    """

    views: Sequence[CentredView]
    points: Array
    frames: Array
    trust: Array
    step_px: float


@lru_cache(maxsize=4096)
def bubble(representation: Representation, index: int, cells: int) -> Bubble:
    """A view's bubble, with a graph of this many cells a side."""
    centre = representation.views[index]
    views = [centre, *(representation.views[each] if each >= 0 else centre for each in representation.borders[index])]
    vertices, real = _detailed_vertices(centre, cells)
    tracks = resampled(representation.tracks(index), cells)
    pixels = np.stack([view.pixels(view.project(tracks[:, :, at])[0]) for at, view in enumerate(views)], axis=2)
    likeness = representation.likeness[index].astype(np.float32)
    tracked = resampled((likeness.max(-1) > 0).astype(np.float32), cells).ravel()[vertices] + 1e-3
    likeness = resampled(likeness, cells).reshape(-1, 4)[vertices].T / (LIKENESS_STEPS * tracked)
    likeness[representation.borders[index] < 0] = 1
    return Bubble(
        views,
        local_frames(tracks - representation.centre, vertices),
        local_frames(pixels, vertices),
        np.vstack([real, real * likeness**2]).astype(np.float32),
        len(centre.image) / cells / SPACING_PX,
    )


def view_weights(axes: Array, sectors: Array, directions: Array) -> Array:
    """(B, D, 5): how much each of a bubble's views counts, seen from unit vectors (B, D, 3).

    A direction lies between the centre and two borders, and these are its barycentric coordinates.
    """
    pairs = bearings(axes, directions)[:, None] @ sectors
    sector = pairs[:, :, 0].min(-1).argmax(-1)
    rows = np.arange(len(axes))
    weights = np.zeros((*directions.shape[:2], 5), np.float32)
    weights[rows[:, None], :, 1 + SECTORS[sector]] = pairs[rows, sector].swapaxes(1, 2)
    weights[..., 0] = 1 - weights.sum(-1)
    return weights


def virtual_points(bubbles: Sequence[Bubble], weights: Array) -> Array:
    """(B, D, 3, 3, N): the linear combinations of the vertices' positions, for weights (B, D, 5)."""
    points = np.array([each.points for each in bubbles])
    return np.asarray(weights @ points.reshape(len(bubbles), 5, -1)).reshape(*weights.shape[:2], *points.shape[2:])


def virtual_appearance(bubbles: Sequence[Bubble], weights: Array, channels: int) -> Appearance:
    """The interpolated jets, for weights (B, 5). Tracking has already aligned their phases."""
    weights = np.where(weights < _LEAST_WEIGHT, np.float32(0), weights)
    weights /= weights.sum(-1, keepdims=True)
    owners, sides = np.nonzero(weights)
    used = [(bubbles[owner], side) for owner, side in zip(owners.tolist(), sides.tolist(), strict=True)]
    jets = SPACE.jets(
        [each.views[side].pyramid for each, side in used],
        [each.frames[side] for each, side in used],
        [each.step_px for each, _ in used],
    )
    mixing = np.zeros((len(bubbles), len(used)), np.float32)
    mixing[owners, np.arange(len(used))] = weights[owners, sides]
    jets = (mixing @ jets.reshape(len(used), -1)).reshape(len(bubbles), *jets.shape[1:])
    texture, backdrop = taught_appearance(jets, mixing @ np.array([each.views[side].backdrop for each, side in used]))
    if texture.shape[1] > channels:
        texture = np.einsum("bcfn,c->bfn", texture, _GREY_FROM_BGR)[:, None]
    return Appearance(texture, backdrop, mixing @ np.array([each.trust[side] for each, side in used]))


def _detailed_vertices(view: CentredView, cells: int) -> tuple[Array, Array]:
    """A level's vertices as flat cell indices, repeated to its full count, and which of them are no repeat."""
    vertices = np.flatnonzero(on_object(view, cells))
    count = MOST_VERTICES[cells]
    if len(vertices) > count:
        picture, _ = view.pyramid.level_for(len(view.image) / cells / SPACING_PX)
        detail = resampled(cv2.convertScaleAbs(cv2.Laplacian(picture, cv2.CV_16S, ksize=3)), cells)
        detail = detail.reshape(cells * cells, -1)[vertices] @ np.append(np.ones(picture.shape[2] - 1), 0.5)
        vertices = np.sort(vertices[np.argsort(-detail, kind="stable")[:count]])
    return np.resize(vertices, count), np.arange(count) < len(vertices)
