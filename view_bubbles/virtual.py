"""Virtual graphs: what a bubble's graph looks like from a direction between its views."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.pictures import GREY_FROM_BGR
from view_bubbles.centring import CentredView
from view_bubbles.comparison import Appearance, taught_appearance
from view_bubbles.graphs import SPACING_PX, covered, local_frames, resampled
from view_bubbles.jet_space import SPACE
from view_bubbles.representation import LIKENESS_STEPS, SECTORS, Representation, remembered
from view_bubbles.sphere import bearings

MOST_VERTICES = {8: 40, 16: 128, 32: 288, 64: 400}
"""For each level, by its cells a side. A level keeps the vertices with the most detail."""

# For each object, at up to half a megabyte each. Fewer saves memory, and builds more of them again.
_REMEMBERED_BUBBLES = 384
# A vertex sits on the detail in its cell. The outline counts as detail of this contrast, out of 1.
_OUTLINE_DETAIL = 0.5
# Added to the squared detail, so that a vertex in a plain cell stays in the middle.
_PLAIN = 100
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_WITHIN_CELL = np.indices((SPACING_PX, SPACING_PX))[::-1].reshape(2, -1) - (SPACING_PX - 1) / 2
_MOMENTS = np.insert(_WITHIN_CELL, 0, 1, axis=0).astype(np.float32) / SPACING_PX**2
# A border with less weight than this isn't worth sampling.
_LEAST_WEIGHT = 0.04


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
    _jets: dict[int, Array] = field(default_factory=dict)

    def jets(self, side: int) -> Array:
        """(channels + 1, F, N): the graph's jets in one of the views."""
        if side not in self._jets:
            self._jets[side] = SPACE.jets([self.views[side].pyramid], self.frames[side, None], [self.step_px])[0]
        return self._jets[side]


@remembered(_REMEMBERED_BUBBLES)
def bubble(representation: Representation, index: int, cells: int) -> Bubble:
    """A view's bubble, with a graph of this many cells a side."""
    views = representation.bubble_views(index)
    vertices, shifts, real = _detailed_vertices(views[0], cells)
    # The likenesses are resampled along with the fields, and then averaged over the cells that were tracked at all.
    likeness = representation.likeness[index]
    tracked = (likeness[..., :1] | likeness[..., 1:2] | likeness[..., 2:3] | likeness[..., 3:]) > 0
    fields = np.concatenate([representation.fields(index), likeness, tracked], axis=-1, dtype=np.float32)
    fields = local_frames(resampled(fields, cells), vertices)
    trust = np.square(fields[-5:-1, 0] / (LIKENESS_STEPS * fields[-1, 0] + 1e-3))
    trust[representation.borders[index] < 0] = 1

    # Move each vertex to its detail, and follow the ends of its axes as two more points.
    fields[:, 0] += fields[:, 1] * shifts[0] + fields[:, 2] * shifts[1]
    fields[:, 1:] += fields[:, :1]
    points, places = representation.follow(index, fields[:-5])
    frames = views[0].pixels(places)
    for ends in points, frames:
        ends[:, :, 1:] -= ends[:, :, :1]
    return Bubble(views, points, frames, np.vstack([real, real * trust]), len(views[0].image) / cells / SPACING_PX)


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
    mixing = np.zeros((len(bubbles), len(used)), np.float32)
    mixing[owners, np.arange(len(used))] = weights[owners, sides]
    jets = np.array([each.jets(side) for each, side in used])
    jets = (mixing @ jets.reshape(len(used), -1)).reshape(len(bubbles), *jets.shape[1:])
    backdrops = mixing @ np.array([each.views[side].backdrop for each, side in used])
    return _appearance(jets, backdrops, mixing @ np.array([each.trust[side] for each, side in used]), channels)


def centre_appearance(bubbles: Sequence[Bubble], channels: int) -> Appearance:
    """The centre views' own jets, which are quicker to get."""
    parts = zip(*((each.jets(0), each.views[0].backdrop, each.trust[0]) for each in bubbles), strict=True)
    jets, backdrops, trust = (np.array(part) for part in parts)
    return _appearance(jets, backdrops, trust, channels)


def _appearance(jets: Array, backdrops: Array, trust: Array, channels: int) -> Appearance:
    texture, backdrop = taught_appearance(jets, backdrops)
    if texture.shape[1] > channels:
        texture = np.einsum("bcfn,c->bfn", texture, GREY_FROM_BGR)[:, None]
    return Appearance(texture, backdrop, trust)


def _detailed_vertices(view: CentredView, cells: int) -> tuple[Array, Array, Array]:
    """A level's vertices, repeated to its full count.

    Returns:
        Their flat cell indices (N,), how far (2, N) each lies from its cell's middle, and which (N,) are no repeat.
    """
    side = cells * SPACING_PX
    picture = cv2.resize(view.pyramid.level_for(len(view.image) / side)[0], (side, side))
    steps = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _CROSS).reshape(side * side, -1).astype(np.float32)
    colours = steps.shape[1] - 1
    detail = np.square(steps @ np.array([1 / colours] * colours + [_OUTLINE_DETAIL], np.float32))
    blocks = np.stack([detail + _PLAIN, picture[..., -1].ravel()]).reshape(2, cells, SPACING_PX, cells, SPACING_PX)
    (mass, x, y), (cover, _, _) = _MOMENTS @ blocks.transpose(0, 2, 4, 1, 3).reshape(2, SPACING_PX**2, -1)
    vertices, count = np.flatnonzero(covered(cover)), MOST_VERTICES[cells]
    vertices = np.sort(vertices[np.argsort(-mass[vertices], kind="stable")[:count]])
    repeated = vertices[np.arange(count) % len(vertices)]
    return repeated, np.array([x, y])[:, repeated] / mass[repeated], np.arange(count) < len(vertices)
