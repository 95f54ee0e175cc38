"""The sparse object representation: a few views, each connected to its four borders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial, wraps
from typing import cast

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.rigid import unit
from view_bubbles.centring import CentredView, grid_places
from view_bubbles.elastic import match_graph
from view_bubbles.graphs import FIELD_CELLS
from view_bubbles.sphere import COMPASS, bearings, compass_axes, neighbours

OFFSET_UNIT = 1 / 256
"""Offsets and reliefs are kept as whole numbers of this many radii, a fifth of a pixel at 128 px."""

LIKENESS_STEPS = 15

SECTORS = np.array([(0, 1), (1, 2), (2, 3), (3, 0)])
"""The pairs of adjacent borders."""

_PLACES = (grid_places(FIELD_CELLS) / OFFSET_UNIT).astype(np.float32)
# Where a bubble has no border, it is taken to look the same this far out, in radians.
_OPEN_BORDER = 0.5


@dataclass(frozen=True, eq=False)
class Representation:
    """V view bubbles. A bubble's borders are the centres of its neighbours, so each view is kept once.

    Attributes:
        views: The centre views.
        centre: The object's middle, which directions are measured from.
        metric: Whether the views were calibrated. If not, the reliefs are flat and the unit is arbitrary.
        borders: (V, 4): the view to the east, north, west and south, or -1.
        reliefs: (V, cells, cells) int16: how far behind the object's middle each vertex lies.
        offsets: (V, cells, cells, 4, 2) int16: where each vertex was tracked to in each border view,
            from where its relief puts it. They hold what no rigid point does, such as a sliding outline.
        likeness: (V, cells, cells, 4) uint8: how alike it looked there, up to `LIKENESS_STEPS`.
    """

    views: Sequence[CentredView]
    centre: Array
    metric: bool
    borders: Array
    reliefs: Array
    offsets: Array
    likeness: Array

    @property
    def channels(self) -> int:
        """3 if it was taught in colour, else 1."""
        return int(self.views[0].image.shape[2]) - 1

    @cached_property
    def directions(self) -> Array:
        """(V, 3): the unit vectors from the object's middle to the views' cameras."""
        return view_directions(self.views, self.centre)

    @cached_property
    def axes(self) -> Array:
        """(V, 3, 3): the views' compass axes."""
        return compass_axes(self.directions)

    @cached_property
    def sectors(self) -> Array:
        """(V, 4, 2, 2): for each pair of adjacent borders, what takes a bearing to the weights of the two."""
        found = bearings(self.axes, self.directions[self.borders])
        found = np.where(self.borders[..., None] < 0, _OPEN_BORDER * COMPASS, found)
        return np.linalg.pinv(found[:, SECTORS])

    @cached_property
    def level(self) -> Array:
        """(V,): whether a bubble can't tell elevation, as in one ring of uncalibrated views."""
        return np.asarray((self.borders[:, 1::2] < 0).all(1) & (not self.metric))

    @cached_property
    def radii(self) -> Array:
        """(V,): the radius of each view's circle, at the depth of the object's middle."""
        return np.array([view.radius * middle_depth(view, self.centre) for view in self.views])

    def vertices(self, index: int) -> Array:
        """(cells, cells, 3): the triangulated vertices of one view, in the object's frame."""
        fields = np.moveaxis(self.fields(index), -1, 0)
        return np.asarray(np.moveaxis(self.follow(index, fields)[0][0], 0, -1) + self.centre)

    def bubble_views(self, index: int) -> list[CentredView]:
        """A bubble's centre, then its four borders. The centre stands in for a missing one."""
        return [self.views[each if each >= 0 else index] for each in (index, *self.borders[index].tolist())]

    def fields(self, index: int) -> Array:
        """(cells, cells, 11): each cell's place, relief and four offsets, in radii. They may be interpolated."""
        offsets = self.offsets[index].reshape(FIELD_CELLS, FIELD_CELLS, 8)
        return np.concatenate([_PLACES, self.reliefs[index][..., None], offsets], -1, dtype=np.float32) * OFFSET_UNIT

    def follow(self, index: int, fields: Array) -> tuple[Array, Array]:
        """Where points of a view, given by their `fields` (11, ...), are in each of its `bubble_views`.

        Returns:
            Points (5, 3, ...) from the object's middle, and the places (5, 2, ...) that show them.
        """
        views, flat = self.bubble_views(index), fields.reshape(len(fields), -1)
        poses = np.array([view.pose[:3] for view in views])
        rotations, middles = (
            poses[..., :3].astype(np.float32),
            (poses @ [*self.centre, 1]).astype(np.float32)[..., None],
        )
        radii = np.array([view.radius for view in views], np.float32)[:, None, None]
        relief = flat[2] * np.float32(self.radii[index])
        across = flat[:2] * radii[0] * (middles[0, 2] + relief) - middles[0, :2]
        vertices = rotations[0].T @ np.vstack([across, relief])
        seen = rotations @ vertices + middles
        scales = radii * seen[:, 2:]
        offsets = np.vstack([0 * flat[:2], flat[3:]]).reshape(5, 2, -1)
        points = vertices + rotations[:, :2].swapaxes(1, 2) @ (offsets * scales)
        places = seen[:, :2] / scales + offsets
        return points.reshape(5, 3, *fields.shape[1:]), places.reshape(5, 2, *fields.shape[1:])


def remembered[Function: Callable[..., object]](most: int | None) -> Callable[[Function], Function]:
    """Cache a function of a representation on the representation itself, so that both are freed together."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def recall(representation: Representation, *arguments: int) -> object:
            caches = vars(representation)
            if function.__name__ not in caches:
                caches[function.__name__] = lru_cache(most)(partial(function, representation))
            return caches[function.__name__](*arguments)

        return cast(Function, recall)

    return decorate


def view_directions(views: Sequence[CentredView], centre: Array) -> Array:
    """(V, 3): the unit vectors from a point to the views' cameras."""
    return unit(np.array([view.position for view in views]) - centre)


def middle_depth(view: CentredView, centre: Array) -> float:
    """The depth of a point in a view."""
    return float(view.pose[2, :3] @ centre + view.pose[2, 3])


def connect(
    views: Sequence[CentredView], centre: Array, depths: Sequence[Array] | None, progress: Progress = silent
) -> Representation:
    """Track each view's graph to its borders and, given the hull's `depths` to start from, triangulate it."""
    borders = neighbours(view_directions(views, centre))
    shape = (len(views), FIELD_CELLS, FIELD_CELLS)
    reliefs, offsets, likeness = np.zeros(shape), np.zeros((*shape, 4, 2)), np.zeros((*shape, 4))
    for index, view in enumerate(reporting(views, "Connecting views", progress)):
        middle = middle_depth(view, centre)
        # One view carves no depth at all, and a flat object is the safer guess.
        depth = np.full(shape[1:], middle) if depths is None or len(views) == 1 else depths[index]
        sides = np.flatnonzero(borders[index] >= 0)
        if len(sides):
            others = [views[border] for border in borders[index, sides]]
            predicted = _seen_in(others, view, depth)
            if depths is None:
                moved, likeness[index][:, :, sides] = _match_without_shape(view, others, predicted)
            else:
                moved, likeness[index][:, :, sides] = match_graph(view, others, predicted, from_hull=True)
                depth = _triangulate(view, others, depth, moved)
                moved = moved + predicted - _seen_in(others, view, depth)
            offsets[index][:, :, sides] = moved
        reliefs[index] = (depth - middle) / (view.radius * middle)
    return Representation(
        views,
        centre,
        depths is not None,
        borders,
        np.round(reliefs / OFFSET_UNIT).astype(np.int16),
        np.round(offsets / OFFSET_UNIT).astype(np.int16),
        np.round(likeness * LIKENESS_STEPS).astype(np.uint8),
    )


def _seen_in(others: Sequence[CentredView], view: CentredView, depth: Array) -> Array:
    points = view.lift(grid_places(FIELD_CELLS), depth)
    return np.stack([other.project(points)[0] for other in others], axis=2)


def _match_without_shape(view: CentredView, others: Sequence[CentredView], flat: Array) -> tuple[Array, Array]:
    """Match from two starts, and keep the better: a flat object, and one that stretches as its silhouette does."""
    middle, spread = _moments(view)
    stretched = [
        (grid_places(FIELD_CELLS) - middle) @ (other_spread @ np.linalg.inv(spread)).T + other_middle
        for other_middle, other_spread in map(_moments, others)
    ]
    starts = np.concatenate([flat, np.stack(stretched, axis=2)], axis=2)
    moved, likeness = match_graph(view, [*others, *others], starts, from_hull=False)
    better = np.square(likeness).sum((0, 1)).reshape(2, -1).argmax(0) * len(others) + np.arange(len(others))
    return (starts + moved)[:, :, better] - flat, likeness[:, :, better]


def _moments(view: CentredView) -> tuple[Array, Array]:
    """A silhouette's middle, and a root of its covariance that keeps level lines level, as a turn does."""
    places, cover = grid_places(len(view.image)).reshape(-1, 2), view.image[..., -1].ravel() + 1e-6
    covariance = np.cov(places.T[::-1], aweights=cover)
    return np.average(places, 0, cover), np.linalg.cholesky(covariance)[::-1, ::-1]


def _triangulate(view: CentredView, others: Sequence[CentredView], depth: Array, moved: Array) -> Array:
    """The depths that best explain how far the vertices lay from where `depth` put them."""
    radius = view.radius * depth.mean()
    parallax = (_seen_in(others, view, depth + radius / 100) - _seen_in(others, view, depth)) * 100
    # Views a degree apart tell little of depth, and the small constant keeps the hull's there.
    return np.asarray(depth + radius * (parallax * moved).sum((2, 3)) / (np.square(parallax).sum((2, 3)) + 1e-3))
