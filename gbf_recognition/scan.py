"""The sliding-window scan: every operator at every place, size and roll.

Three passes narrow it down. A coarse sieve looks at every other cell, a fine sieve at the places that
pass, and the operators themselves at the peaks.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gbf_recognition.background import halved
from gbf_recognition.isodata import cluster_means, isodata
from gbf_recognition.operator import Operator, vectors
from gbf_recognition.patterns import ROLL_STEP, ZOOM_STEP, cut_patterns, pixels_a_radius, rolled
from gbf_recognition.sieve import extended, make_sieve
from turnsight_imaging.arrays import Array
from turnsight_imaging.pyramid import Pyramid

# Each of these trades time for the chance that a faint or half-hidden object gets through.
_COARSE_RANK, _COARSE_CENTRES, _PLACES = 48, 256, 300
_FINE_RANK = 96
# Beside a better place, a place passes only if it scores within this much of it.
_PLACE_MARGIN = 0.15
# How far a window may hang over the frame's edge, in cells.
_OVERHANG = 2
# Windows are scored in batches of this many, which stay in the processor's cache.
_BATCH = 1024
_CHOICES = 12
_VALUE_WEIGHT = 0.5
_QUARTERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


@dataclass(frozen=True, eq=False)
class Peaks:
    """N windows that may hold an object, the likeliest first.

    Attributes:
        circles: (N, 3): x, y and radius.
        operators: (N,): the index of the operator that answered.
        centres: (N, K): its centres that fit best, the best first.
        rolls: (N, K): the roll at which each of them does.
        values: (N,): its recognition value.
    """

    circles: Array
    operators: Array
    centres: Array
    rolls: Array
    values: Array

    @property
    def windows(self) -> Array:
        """(N, 4): the circles with their best rolls."""
        return np.column_stack([self.circles, self.rolls[:, 0]])


@dataclass(frozen=True, eq=False)
class _Level:
    """The picture's cells at one zoom, with the pixel of the first window's middle and the pixels a cell."""

    cells: Array
    origin: Array
    stride: Array
    radius: float


class Scanner:
    """Applies operators that share a filter to whole pictures."""

    def __init__(self, operators: Sequence[Operator], max_roll: float) -> None:
        self._operators, self._filter, background = operators, operators[0].filter, operators[0].background
        count = max(math.ceil(2 * max_roll / ROLL_STEP - 1e-6), 1)
        self._rolls = (2 * (np.arange(count) + 0.5) / count - 1) * max_roll
        if max_roll >= np.pi:
            self._rolls -= self._rolls[count // 2]
        upright = np.concatenate([np.concatenate([each.patterns, each.covers[..., None]], -1) for each in operators])
        turned = np.stack([rolled(upright.astype(np.float32), roll, self._filter.harmonics) for roll in self._rolls], 1)
        turned = turned.reshape(-1, *upright.shape[1:])
        self._starts = count * np.cumsum([0, *(len(each.patterns) for each in operators)])
        self._fine = make_sieve(turned[..., :-1], turned[..., -1], self._filter, background, _FINE_RANK)

        side = self._filter.cells // 2
        pooled = turned[:, : 2 * side, : 2 * side].reshape(len(turned), side, 2, side, 2, -1).mean((2, 4))
        if len(pooled) > _COARSE_CENTRES:
            places = background.halved.whiten(pooled[..., :-1])
            pooled = cluster_means(pooled, isodata(places, 0.0, max_clusters=_COARSE_CENTRES))
        self._coarse = make_sieve(pooled[..., :-1], pooled[..., -1], self._filter, background.halved, _COARSE_RANK)

    def scan(self, picture: Pyramid, min_radius_px: float, max_radius_px: float, most: int, each: int = 0) -> Peaks:
        """The `most` best peaks over all operators, and at least `each` for every one, at radii in a range."""
        levels = list(self._levels(picture, min_radius_px, max_radius_px))
        if not levels:
            return Peaks(np.zeros((0, 3)), np.zeros(0, int), np.zeros((0, 1), int), np.zeros((0, 1)), np.zeros(0))
        circles, windows = self._promising_windows(levels)
        scores = self._fine.scores(windows)
        best = np.maximum.reduceat(scores, self._starts[:-1], axis=1)
        found, owners = _distinct_peaks(circles, best, most, each)
        ranked = [
            np.resize(np.argsort(-scores[at, self._starts[owner] : self._starts[owner + 1]])[:_CHOICES], _CHOICES)
            for at, owner in zip(found.tolist(), owners.tolist(), strict=True)
        ]
        centres, turns = np.divmod(np.array(ranked), len(self._rolls))
        circles, rolls = circles[found], self._rolls[turns]
        values = self._respond(picture, np.column_stack([circles, rolls[:, 0]]), owners)
        # The sieve tells how rare a window is in clutter, and the operator how much of its object is there.
        order = np.argsort(-best[found, owners] - _VALUE_WEIGHT * values, kind="stable")
        return Peaks(circles[order], owners[order], centres[order], rolls[order], values[order])

    def _levels(self, picture: Pyramid, min_radius_px: float, max_radius_px: float) -> Iterator[_Level]:
        cell_px, margin = self._filter.cell_px, _OVERHANG * self._filter.cell_px
        count = max(round(math.log(max(max_radius_px / min_radius_px, 1), ZOOM_STEP)), 1)
        for radius in min_radius_px * ZOOM_STEP ** (np.arange(count) + 0.5):
            step = radius / pixels_a_radius(self._filter)
            source, scale = picture.level_for(step)
            size = np.round(np.array(source.shape[1::-1]) / (step * scale)).astype(int)
            if size.min() + 2 * margin < (self._filter.cells + 2) * cell_px:
                return
            shrunk = cv2.copyMakeBorder(cv2.resize(source, size.tolist()), *[margin] * 4, cv2.BORDER_REPLICATE)
            steps = np.array(source.shape[1::-1]) / size
            origin = ((self._filter.cells * cell_px / 2 - margin) * steps - 0.5) / scale
            yield _Level(extended(self._filter.apply(shrunk), self._filter), origin, cell_px * steps / scale, radius)

    def _promising_windows(self, levels: Sequence[_Level]) -> tuple[Array, Array]:
        """The circles (N, 3) and the cells (N, D) of the windows around the places that pass the coarse sieve."""
        maps = [self._coarse_scores(level.cells) for level in levels]
        everywhere = np.concatenate([each.ravel() for each in maps])
        rank = max(len(everywhere) - _PLACES, 0)
        bar = max(np.partition(everywhere, rank)[rank], np.float32(-1e30))
        circles, windows = [], []
        for level, scores in zip(levels, maps, strict=True):
            places = np.argwhere(scores > bar)
            if not len(places) and scores.max() == everywhere.max():
                places = np.argwhere(scores == scores.max())[:1]
            rows, columns = (2 * places[:, None] + _QUARTERS).reshape(-1, 2).T
            windows.append(_windows(level.cells, self._filter.cells)[rows, columns])
            middles = level.origin + level.stride * np.column_stack([columns, rows])
            circles.append(np.column_stack([middles, np.full(len(rows), level.radius)]))
        stacked = np.concatenate(windows)
        return np.concatenate(circles), stacked.reshape(len(stacked), -1)

    def _coarse_scores(self, cells: Array) -> Array:
        """The best centre's score for each block of two by two windows."""
        last_row, last_column = (np.array(cells.shape[:2]) - self._filter.cells - 1) // 2 + 1
        windows = _windows(np.ascontiguousarray(halved(cells)), self._filter.cells // 2)[:last_row, :last_column]
        scores: Array = np.empty(windows.shape[:2], np.float32)
        rows = _BATCH // scores.shape[1] + 1
        for top in range(0, len(scores), rows):
            batch = windows[top : top + rows].reshape(-1, windows[0, 0].size)
            scores[top : top + rows] = self._coarse.scores(batch).max(1).reshape(-1, scores.shape[1])
        scores[scores < cv2.dilate(scores, np.ones((3, 3), np.uint8)) - _PLACE_MARGIN] = -np.inf
        return scores

    def _respond(self, picture: Pyramid, windows: Array, owners: Array) -> Array:
        patterns = vectors(cut_patterns(picture, windows, self._filter), self._filter, self._operators[0].background)
        values = np.zeros(len(windows))
        for owner in set(owners.tolist()):
            values[owners == owner] = self._operators[owner].network.respond(patterns[owners == owner])
        return values


def _windows(cells: Array, side: int) -> Array:
    """(rows, columns, side, side · channels): a view of every window of a grid of cells."""
    channels = cells.shape[2]
    return sliding_window_view(cells.reshape(len(cells), -1), (side, side * channels))[:, ::channels]


def _distinct_peaks(circles: Array, scores: Array, most: int, each: int) -> tuple[Array, Array]:
    """The windows and operators of the best scores (N, operators), without those beside a better one of the same."""
    found: list[int] = []
    owners: list[int] = []
    x, y, radius = circles.T.astype(np.float32)
    open_ = scores.T.copy()
    tops, counts = open_.max(1), np.zeros(len(open_), int)
    while True:
        wanted = tops if len(found) < most else np.where(counts < each, tops, -np.inf)
        owner = int(wanted.argmax())
        if wanted[owner] == -np.inf:
            return np.array(found), np.array(owners)
        at = int(open_[owner].argmax())
        found.append(at)
        owners.append(owner)
        near = np.hypot(x - x[at], y - y[at]) < 0.45 * radius[at]
        open_[owner, near & (np.abs(radius - radius[at]) < 0.3 * radius[at])] = -np.inf
        tops[owner], counts[owner] = open_[owner].max(), counts[owner] + 1
