"""The greedy set cover: as few bubbles as cover every taught direction."""

from dataclasses import dataclass

import numpy as np

from turnsight_imaging.arrays import Array
from view_bubbles.bubbles import bubble_extents
from view_bubbles.sphere import bearings, compass_axes

# Views closer than about this many radians share the area between them.
_CROWDING = 0.06
_BISECTIONS = 9
_LOWEST_TAU = 0.3


@dataclass(frozen=True, eq=False)
class Cover:
    """The chosen views' indices (R,), their `bubble_extents` (R, 2), and the threshold that gave those."""

    chosen: Array
    extents: Array
    tau: float


def greedy_cover(members: Array, areas: Array) -> list[int]:
    """Take the set that covers the most open area, until none is open. Row i of `members` (V, V) is set i."""
    open_, chosen = np.ones(len(areas), bool), []
    gains = np.array([areas[row].sum() for row in members])
    while open_.any():
        chosen.append(int(gains.argmax()))
        covered = members[chosen[-1]] & open_
        gains -= members[:, covered] @ areas[covered]
        open_ &= ~covered
    return chosen


def cover_sphere(directions: Array, similarities: Array, tau: float, max_views: int) -> Cover:
    """Cover the views' directions (V, 3) with bubbles at the threshold τ, or a lower one if they would be too many."""
    apart = np.array([np.abs(bearings(axes, directions)).T for axes in compass_axes(directions)], np.float16)
    areas = np.array([1 / np.exp((directions @ each - 1) / _CROWDING**2).sum() for each in directions])

    def at(threshold: float) -> Cover:
        extents = bubble_extents(similarities, threshold)
        members = (apart[:, 0] <= extents[:, :1]) & (apart[:, 1] <= extents[:, 1:])
        np.fill_diagonal(members, True)
        chosen = np.array(greedy_cover(members, areas))
        return Cover(chosen, extents[chosen], threshold)

    best = at(tau)
    if len(best.chosen) > max_views:
        best, too_high = at(_LOWEST_TAU), tau
        for _ in range(_BISECTIONS):
            middle = at((best.tau + too_high) / 2)
            best, too_high = (middle, too_high) if len(middle.chosen) <= max_views else (best, middle.tau)
    kept = np.argsort(best.chosen[:max_views])
    return Cover(best.chosen[kept], best.extents[kept], best.tau)
