"""Peaks: the hits of one operator that agree about where its object is."""

from dataclasses import dataclass

import numpy as np

from turnsight_imaging.arrays import Array

# Hits of one operator are one peak if their middles and radii differ by less than these shares of the radius.
_REACH, _ZOOM = 0.45, 0.3
_MOST_HITS = 64
# Nearly every object scores this, and few places in clutter do. Such peaks are given beyond the number asked for.
_PROMISING, _MOST_PROMISING = -1.5, 100
# Among more objects than this, each is that much less likely, and needs better odds.
_USUAL_OBJECTS = 10


@dataclass(frozen=True, eq=False)
class Peak:
    """A place where an operator answers, with the K centres that hit there, the best first.

    Attributes:
        operator: The operator's index.
        centres: (K,): the centres' indices in it.
        windows: (K, 4): x, y, radius and roll of the whole object, as each hit has it.
        scores: (K,): how promising each hit is, as log odds. The best that clutter usually gives is about 0.
        pattern: The pattern in the best hit's own window, which may hold only a part.
        value: The operator's recognition value for that pattern.
    """

    operator: int
    centres: Array
    windows: Array
    scores: Array
    pattern: Array
    value: float


def group_hits(scores: Array, owners: Array, middles: Array, radii: Array, least: int, each: int) -> list[Array]:
    """The indices of the hits around each of the best peaks, the best hit first. `middles` are complex.

    The `least` best peaks are given in any case, and `each` for every operator.
    """
    order = np.argsort(-scores, kind="stable")
    owners, middles, radii = owners[order], middles[order].astype(np.complex64), radii[order].astype(np.float32)
    open_, counts = np.ones(len(order), bool), np.zeros(owners.max() + 1, int)
    promising = scores[order] >= _PROMISING + np.log(max(len(counts) / _USUAL_OBJECTS, 1))
    groups: list[Array] = []
    while len(groups) < max(least, _MOST_PROMISING) + each * len(counts):
        wanted = open_ if len(groups) < least else open_ & (promising | (counts[owners] < each))
        at = wanted.argmax()
        if not wanted[at]:
            break
        near = np.flatnonzero(open_ & (owners == owners[at]))
        near = near[np.abs(middles[near] - middles[at]) < _REACH * radii[at]]
        near = near[np.abs(radii[near] - radii[at]) < _ZOOM * radii[at]]
        groups.append(order[near[:_MOST_HITS]])
        open_[near] = False
        counts[owners[at]] += 1
    return groups
