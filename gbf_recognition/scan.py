"""The sliding-window scan: every operator at every place, size and roll.

Four passes narrow it down, each more exact than the last. A coarse sieve of merged centres looks at
every other cell. At the places that pass, a fine sieve picks the likely centres, and their templates pick
the exact window. The operators themselves then answer at the peaks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gbf_recognition.background import halved
from gbf_recognition.isodata import cluster_means, k_means
from gbf_recognition.levels import Level, all_windows, zoom_levels
from gbf_recognition.operator import Operator, vectors
from gbf_recognition.patterns import ROLL_STEP, cut_patterns, rolled
from gbf_recognition.sieve import Templates, extended, make_sieve, make_templates
from turnsight_imaging.arrays import Array
from turnsight_imaging.pyramid import Pyramid

# Each of these trades time for the chance that a faint or half-hidden object gets through.
_COARSE_RANK, _COARSE_CENTRES, _PLACES = 40, 256, 300
# The fine sieve's rank, and how many centres it picks at a place: among few rolled centres, and among many.
_AMONG_FEW, _AMONG_MANY, _MANY = (72, 8), (96, 10), 2000
# More places pass in a picture that has more than this many, as one larger than 640x480 does.
_USUAL_PLACES = 40_000
# Beside a better place, a place passes only if it scores within this much of it.
_PLACE_MARGIN = 0.15
# The sieves are fitted to this many of the rolled centres.
_EXAMPLES = 1536
# The centres are dealt into this many hands, and only each hand's best is ranked.
_HANDS = 96
# Windows and places are scored in batches of these sizes, which stay in the processor's cache.
_WINDOW_BATCH, _PLACE_BATCH = 512, 24
_QUARTERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
# Hits of one operator are one peak if their middles and radii differ by less than these shares of the radius.
_PEAK_REACH, _PEAK_ZOOM = 0.45, 0.3
_HITS_A_PEAK = 64
# Nearly every object scores this, and few places in clutter do. Such peaks are given beyond the number asked for.
_PROMISING, _MOST_PROMISING = 1.8, 100
# What a recognition value of 1 adds to a peak's score.
_VALUE_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Peak:
    """A place where an operator answers, with the K centres that hit there, the best first.

    Attributes:
        operator: The operator's index.
        centres: (K,): the centres' indices in it.
        windows: (K, 4): x, y, radius and roll of the whole object, as each hit has it.
        scores: (K,): how promising each hit is. Scores of different operators can be compared.
        pattern: The pattern in the best hit's own window, which may hold only a part.
        value: The operator's recognition value for that pattern.
    """

    operator: int
    centres: Array
    windows: Array
    scores: Array
    pattern: Array
    value: float


class Scanner:
    """Applies operators that share a filter to whole pictures."""

    def __init__(self, operators: Sequence[Operator], max_roll: float) -> None:
        self._operators, self._filter, background = operators, operators[0].filter, operators[0].background
        rolls = _rolls(max_roll)
        counts = [len(each.patterns) for each in operators]
        self._owners = np.tile(np.repeat(np.arange(len(operators)), counts), len(rolls))
        self._centres = np.tile(np.concatenate([np.arange(count) for count in counts]), len(rolls))
        self._rolls = rolls.repeat(sum(counts))
        self._circles = np.tile(np.concatenate([each.circles for each in operators]), (len(rolls), 1))

        upright = np.concatenate([np.concatenate([each.patterns, each.covers[..., None]], -1) for each in operators])
        upright, rng, parts, examples = upright.astype(np.float32), np.random.default_rng(0), [], []
        for roll in rolls:
            turned = rolled(upright, roll, self._filter.harmonics)
            parts.append(vars(make_templates(turned[..., :-1], turned[..., -1], self._filter, background)).values())
            examples.append(turned[rng.permutation(len(turned))[: _EXAMPLES // len(rolls)]])
        self._templates = Templates(*(np.concatenate(each) for each in zip(*parts, strict=True)))
        sample = np.concatenate(examples)
        rank, self._centres_a_place = _AMONG_FEW if len(self._owners) < _MANY else _AMONG_MANY
        self._fine = make_sieve(self._templates, self._flat(sample), rank)

        side = self._filter.cells // 2
        pooled = sample[:, : 2 * side, : 2 * side].reshape(len(sample), side, 2, side, 2, -1).mean((2, 4))
        merged = pooled
        if len(pooled) > _COARSE_CENTRES:
            places = background.halved.whiten(pooled[..., :-1])
            merged = cluster_means(pooled, k_means(places, places[rng.permutation(len(places))[:_COARSE_CENTRES]]))
        coarse = make_templates(merged[..., :-1], merged[..., -1], self._filter, background.halved)
        self._coarse = make_sieve(coarse, self._flat(pooled), _COARSE_RANK)

    def scan(
        self, picture: Pyramid, min_radius_px: float, max_radius_px: float, least: int, each: int = 0
    ) -> list[Peak]:
        """The promising peaks at radii in a range: the `least` best in any case, and `each` for every operator."""
        levels = list(zoom_levels(picture, self._filter, min_radius_px, max_radius_px))
        if not levels:
            return []
        circles, cells = self._promising_windows(levels)
        scores, hits, seen = self._hits(circles, cells, each)
        part, turn = self._circles[hits], np.exp(1j * self._rolls[hits])
        radii = seen[:, 2] / part[:, 2]
        middles = seen[:, 0] + 1j * seen[:, 1] - radii * turn * (part[:, 0] + 1j * part[:, 1])
        scores[radii > max(1.2 * max_radius_px, levels[0].radius)] -= np.ptp(scores)
        groups = _group_hits(scores, self._owners[hits], middles, radii, least, each)

        wholes = np.column_stack([middles.real, middles.imag, radii, self._rolls[hits]])
        bests = [group[0] for group in groups]
        patterns = cut_patterns(picture, np.column_stack([seen[bests], wholes[bests, 3]]), self._filter)
        owners = self._owners[hits[bests]]
        values = self._respond(patterns, owners)
        # A template tells how rare a window is in clutter, and the operator how much of its object is there.
        peaks = [
            Peak(
                owner, self._centres[hits[group]], wholes[group], scores[group] + _VALUE_WEIGHT * value, pattern, value
            )
            for owner, group, pattern, value in zip(owners.tolist(), groups, patterns, values.tolist(), strict=True)
        ]
        return sorted(peaks, key=lambda peak: -peak.scores[0])

    def _flat(self, centres: Array) -> Array:
        """Centres that carry their covers, as the windows that would match them."""
        return extended(centres[..., :-1], self._filter).reshape(len(centres), -1)

    def _promising_windows(self, levels: Sequence[Level]) -> tuple[Array, Array]:
        """The circles (N, 4, 3) and cells (N, 4, D) of the four windows at each place that passes the coarse sieve."""
        maps = [self._coarse_scores(level.cells) for level in levels]
        everywhere = np.concatenate([each.ravel() for each in maps])
        count = min(round(_PLACES * max(len(everywhere) / _USUAL_PLACES, 1) ** 0.5), np.isfinite(everywhere).sum())
        chosen = np.sort(np.argpartition(everywhere, -count)[-count:])
        circles, side = np.empty((count, 4, 3)), self._filter.cells
        cells = np.empty((count, 4, side, side * levels[0].cells.shape[2]), np.float32)
        starts = np.cumsum([0, *(each.size for each in maps)])
        ends = np.searchsorted(chosen, starts)
        for at, level in enumerate(levels):
            own = slice(ends[at], ends[at + 1])
            places = np.column_stack(np.divmod(chosen[own] - starts[at], maps[at].shape[1]))
            quarters = 2 * places[:, None] + _QUARTERS
            cells[own] = all_windows(level.cells, side)[quarters[..., 0], quarters[..., 1]]
            circles[own, :, :2], circles[own, :, 2] = level.origin + level.stride * quarters[..., ::-1], level.radius
        return circles, cells.reshape(count, 4, -1)

    def _coarse_scores(self, cells: Array) -> Array:
        """The best merged centre's score for each block of two by two windows."""
        rows, columns = (np.array(cells.shape[:2]) - self._filter.cells + 1) // 2
        windows = all_windows(np.ascontiguousarray(halved(cells)), self._filter.cells // 2)[:rows, :columns]
        step = _WINDOW_BATCH // columns + 1
        batches = (windows[top : top + step].reshape(-1, windows[0, 0].size) for top in range(0, rows, step))
        scores = np.concatenate([self._coarse.scores(batch).max(0) for batch in batches]).reshape(rows, columns)
        scores[scores < cv2.dilate(scores, np.ones((3, 3), np.uint8)) - _PLACE_MARGIN] = -np.inf
        return scores

    def _hits(self, circles: Array, cells: Array, each: int) -> tuple[Array, Array, Array]:
        """The scores, the rolled centres and the circles of the likeliest centres at every place."""
        rough = self._fine.scores(np.full(4, 0.25, np.float32) @ cells)
        likely = _leaders(rough, self._centres_a_place)
        if each:
            own = (np.flatnonzero(self._owners == owner) for owner in range(len(self._operators)))
            likely = np.column_stack([likely, *(centres[rough[centres].argmax(0)] for centres in own)])
        batches = (slice(start, start + _PLACE_BATCH) for start in range(0, len(cells), _PLACE_BATCH))
        scores = np.concatenate([self._templates.scores(cells[batch], likely[batch]) for batch in batches])
        seen = circles[np.arange(len(circles))[:, None], scores.argmax(-1)]
        return scores.max(-1).ravel(), likely.ravel(), seen.reshape(-1, 3)

    def _respond(self, patterns: Array, owners: Array) -> Array:
        flat, values = vectors(patterns, self._filter, self._operators[0].background), np.zeros(len(patterns))
        for owner in set(owners.tolist()):
            values[owners == owner] = self._operators[owner].network.respond(flat[owners == owner])
        return values


def _rolls(max_roll: float) -> Array:
    """The middles of equal steps that span the range. A full turn has one at no roll."""
    count = max(math.ceil(2 * max_roll / ROLL_STEP - 1e-6), 1)
    rolls = (2 * (np.arange(count) + 0.5) / count - 1) * max_roll
    return np.asarray(rolls - rolls[count // 2] * (max_roll >= np.pi))


def _leaders(scores: Array, count: int) -> Array:
    """(N, count): for each column of scores (M, N), rows that are among its best. A full sort would cost more."""
    if len(scores) < 2 * _HANDS:
        return np.argsort(scores, axis=0)[-count:].T
    rounds, spare = divmod(len(scores), _HANDS)
    bests = scores[: rounds * _HANDS].reshape(rounds, _HANDS, -1).max(0)
    np.maximum(bests[:spare], scores[rounds * _HANDS :], out=bests[:spare])
    hands = np.argpartition(np.ascontiguousarray(bests.T), -count, axis=1)[:, -count:]
    rows = hands[..., None] + _HANDS * np.arange(rounds + 1)
    rows = np.where(rows < len(scores), rows, hands[..., None])
    leading = scores[rows, np.arange(len(rows))[:, None, None]].argmax(-1)
    return np.asarray(hands + _HANDS * leading)


def _group_hits(scores: Array, owners: Array, middles: Array, radii: Array, least: int, each: int) -> list[Array]:
    """The indices of the hits around each of the best peaks, the best hit first."""
    order = np.argsort(-scores, kind="stable")
    owners, middles, radii = owners[order], middles[order].astype(np.complex64), radii[order].astype(np.float32)
    open_, counts = np.ones(len(order), bool), np.zeros(owners.max() + 1, int)
    groups: list[Array] = []
    promising = scores[order] >= _PROMISING
    while len(groups) < max(least, _MOST_PROMISING) + each * len(counts):
        wanted = open_ if len(groups) < least else open_ & (promising | (counts[owners] < each))
        at = wanted.argmax()
        if not wanted[at]:
            break
        near = np.flatnonzero(open_ & (owners == owners[at]))
        near = near[np.abs(middles[near] - middles[at]) < _PEAK_REACH * radii[at]]
        near = near[np.abs(radii[near] - radii[at]) < _PEAK_ZOOM * radii[at]]
        groups.append(order[near[:_HITS_A_PEAK]])
        open_[near] = False
        counts[owners[at]] += 1
    return groups
