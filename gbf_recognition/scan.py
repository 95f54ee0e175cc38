"""The sliding-window scan: every operator at every place, size and roll.

Four passes narrow it down, each more exact than the last. The first picks places for each object. There, the
object's own sieve picks the likely centres, and their templates pick the exact window. The operators themselves
then answer at the peaks.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gbf_recognition.levels import zoom_levels
from gbf_recognition.operator import Operator, vectors
from gbf_recognition.patterns import ROLL_STEP, cut_patterns, rolled
from gbf_recognition.peaks import Peak, group_hits
from gbf_recognition.places import QUARTERS, PlaceFinder, Places, merge_centres
from gbf_recognition.sieve import make_sieve
from gbf_recognition.templates import Templates, make_templates
from gbf_recognition.tones import own_tones
from turnsight_imaging.arrays import Array
from turnsight_imaging.pyramid import Pyramid

# Each of these trades time for the chance that a faint or half-hidden object gets through: the rank of an
# object's sieve, the share of places that it lets through, and how many centres it picks at each.
_RANK, _SHARE_OF_PLACES, _CENTRES_A_PLACE = 96, 0.6, 8
# The centres are dealt into this many hands, and only each hand's best is ranked.
_HANDS = 96
# Places are scored in batches of this size, which stay in the processor's cache.
_BATCH = 24
# What a recognition value of 1 adds to a peak's score.
_VALUE_WEIGHT = 1.5


class Scanner:
    """Applies operators that share a filter to whole pictures."""

    def __init__(self, operators: Sequence[Operator], max_roll: float) -> None:
        self._operators, self._filter, background = operators, operators[0].filter, operators[0].background
        rolls, counts = _rolls(max_roll), [len(each.patterns) for each in operators]
        # Every centre at every roll has a row in these, and in the templates.
        self._owners = np.repeat(np.arange(len(operators)), np.multiply(counts, len(rolls)))
        self._centres = np.concatenate([np.tile(np.arange(count), len(rolls)) for count in counts])
        self._rolls = np.concatenate([rolls.repeat(count) for count in counts])
        self._circles = np.concatenate([np.tile(each.circles, (len(rolls), 1)) for each in operators])

        templates, merged, self._sieves = [], [], []
        for operator in operators:
            centres, own = _at_every_roll(operator, rolls, is_full_turn=max_roll >= np.pi)
            templates.append(own)
            sieve = make_sieve(own, centres, self._filter, background, _RANK)
            self._sieves.append(sieve.over_quarters(self._filter.cells))
            merged.append(merge_centres(centres, background, len(operators), len(self._owners)))
        self._templates = Templates.joined(templates)
        tones = np.array([own_tones(each) for each in operators])
        self._places = PlaceFinder(merged, tones, self._filter, background, len(rolls))

    def scan(
        self, picture: Pyramid, min_radius_px: float, max_radius_px: float, least: int, each: int = 0
    ) -> list[Peak]:
        """The promising peaks at radii in a range: the `least` best in any case, and `each` for every operator."""
        levels = list(zoom_levels(picture, self._filter, min_radius_px, max_radius_px))
        if not levels:
            return []
        scores, hits, seen = self._hits(self._places.find(levels, each > 0), each > 0)
        part, turn = self._circles[hits], np.exp(1j * self._rolls[hits])
        radii = seen[:, 2] / part[:, 2]
        middles = seen[:, 0] + 1j * seen[:, 1] - radii * turn * (part[:, 0] + 1j * part[:, 1])
        scores[radii > max(1.2 * max_radius_px, levels[0].radius)] -= np.ptp(scores)
        groups = group_hits(scores, self._owners[hits], middles, radii, least, each)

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

    def _hits(self, places: Places, for_each: bool) -> tuple[Array, Array, Array]:
        """The scores, the rolled centres and the circles of the likeliest centres at the likeliest places."""
        likely, rough = self._likely_centres(places, for_each)
        kept, side, batches = np.argsort(-rough)[: math.ceil(_SHARE_OF_PLACES * len(rough))], self._filter.cells, []
        for batch in np.array_split(kept, math.ceil(len(kept) / _BATCH)):
            blocks = places.blocks[batch]
            windows = np.stack([blocks[:, y : y + side, x : x + side] for x, y in QUARTERS.tolist()], 1)
            batches.append(self._templates.scores(windows.reshape(len(batch), 4, -1), likely[batch]))
        scores = np.concatenate(batches) + places.priors[kept, None, None]
        seen = places.circles[kept[:, None], scores.argmax(-1)]
        return scores.max(-1).ravel(), likely[kept].ravel(), seen.reshape(-1, 3)

    def _likely_centres(self, places: Places, for_each: bool) -> tuple[Array, Array]:
        """The rolled centres (N, K) that suit each place, and about how well (N,) beside its rivals."""
        blocks = places.blocks.reshape(len(places.blocks), -1)
        likely, rough = np.empty((len(blocks), _CENTRES_A_PLACE), np.intp), places.priors.copy()
        operators = np.arange(len(self._sieves) + 1)
        spans, firsts = pairwise(np.searchsorted(places.owners, operators)), np.searchsorted(self._owners, operators)
        for sieve, (start, end), first in zip(self._sieves, spans, firsts, strict=False):
            if start < end:
                scores = sieve.scores(blocks[start:end])
                likely[start:end] = first + _leaders(scores, _CENTRES_A_PLACE)
                rough[start:end] += scores.max(0)
                if for_each:
                    rough[start:end] -= np.median(rough[start:end])
        return likely, rough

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


def _at_every_roll(operator: Operator, rolls: Array, is_full_turn: bool) -> tuple[Array, Templates]:
    """An operator's centres with their covers, and their templates. Half of a full turn gives the rest."""
    upright = np.concatenate([operator.patterns, operator.covers[..., None]], -1, dtype=np.float32)
    worked_out = rolls[: len(rolls) // 2] if is_full_turn else rolls
    centres = np.concatenate([rolled(upright, roll, operator.filter.harmonics) for roll in worked_out])
    templates = make_templates(centres, operator.filter, operator.background)
    if not is_full_turn:
        return centres, templates
    both = Templates.joined([templates, templates.half_turned(operator.filter.cells)])
    return np.concatenate([centres, centres[:, ::-1, ::-1]]), both


def _leaders(scores: Array, count: int) -> Array:
    """(N, count): for each column of scores (M, N), rows that are among its best. A full sort would cost more."""
    if len(scores) < 2 * _HANDS:
        return np.argsort(scores.T)[:, np.maximum(np.arange(-count, 0), -len(scores))]
    rounds, spare = divmod(len(scores), _HANDS)
    bests = scores[: rounds * _HANDS].reshape(rounds, _HANDS, -1).max(0)
    np.maximum(bests[:spare], scores[rounds * _HANDS :], out=bests[:spare])
    hands = np.argpartition(np.ascontiguousarray(bests.T), -count, axis=1)[:, -count:]
    rows = hands[..., None] + _HANDS * np.arange(rounds + 1)
    rows = np.where(rows < len(scores), rows, hands[..., None])
    leading = scores[rows, np.arange(len(rows))[:, None, None]].argmax(-1)
    return np.asarray(hands + _HANDS * leading)
