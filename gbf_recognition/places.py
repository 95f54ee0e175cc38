"""The scan's first pass: where in a picture each object is worth a closer look.

A place is a block of two by two windows. It is scored on cells pooled two by two, against a few merged centres.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gbf_recognition.background import Background, halved
from gbf_recognition.filters import Filter
from gbf_recognition.isodata import cluster_means, k_means
from gbf_recognition.levels import Level, all_windows
from gbf_recognition.sieve import make_sieve
from gbf_recognition.templates import ODDS_WEIGHT, extended, make_templates
from gbf_recognition.tones import log_odds
from turnsight_imaging.arrays import Array

QUARTERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
"""The x and y of a place's four windows, in cells."""

# Each of these trades time for the chance that a faint or half-hidden object gets through. The merged centres of
# all the objects together number this many times the root of their rolled centres.
_RANK, _MERGED_A_ROOT, _FEWEST_MERGED = 64, 9, 12
# So many places pass, or so many for each object where each must be found.
_PLACES, _PLACES_EACH = 300, 250
# More pass, as the root of the excess, where a picture has more places than 640x480 does, or more is sought.
_USUAL_PLACES, _USUAL_OBJECTS, _USUAL_ROLLS = 40_000, 10, 6
# In a picture full of objects, more places score this, and up to so many pass.
_STRONG_SCORE, _MOST_PLACES = -1.0, 1200
# This share of the places goes to the objects in equal parts, since the first pass underrates some.
_OWN_SHARE = 0.6
# Beside a better place, a place loses this many times the difference. Less spends more places on each object.
_CROWDING = 8
# An object's tones are sought under a Gaussian whose σ is this share of the window.
_TONE_REACH = 0.24
# A merged centre is the mean of about this many.
_MERGED_FROM = 4
# Windows are scored in batches of this size, which stay in the processor's cache.
_BATCH = 512


@dataclass(frozen=True, eq=False)
class Places:
    """N places, in the order of their objects.

    Attributes:
        owners: (N,): which object each is for.
        circles: (N, 4, 3): x, y and radius of what its four windows hold.
        blocks: (N, cells + 1, cells + 1, channels + 2): the `extended` cells of those windows.
        priors: (N,): what its level adds to a score.
    """

    owners: Array
    circles: Array
    blocks: Array
    priors: Array


def merge_centres(centres: Array, background: Background, objects: int, all_centres: int) -> Array:
    """An object's share of the merged centres, from its own (M, cells, cells, channels + 1)."""
    count, side = max(round(_MERGED_A_ROOT * math.sqrt(all_centres) / objects), _FEWEST_MERGED), centres.shape[1] // 2
    some = centres[np.random.default_rng(0).permutation(len(centres))[: _MERGED_FROM * count]]
    pooled = some[:, : 2 * side, : 2 * side].reshape(len(some), side, 2, side, 2, -1).mean((2, 4))
    shapes = background.halved.whiten(pooled[..., :-1])
    merged = cluster_means(pooled, k_means(shapes, shapes[:count]))
    return np.asarray(merged[np.arange(count) % len(merged)])


class PlaceFinder:
    """Finds the places of objects, each of which has its merged centres and its own tones."""

    def __init__(
        self, merged: Sequence[Array], tones: Array, filter_: Filter, background: Background, rolls: int
    ) -> None:
        self._tones, self._filter, centres = tones, filter_, np.concatenate(merged)
        self._variety = max(len(merged) / _USUAL_OBJECTS * max(rolls / _USUAL_ROLLS, 1), 1)
        templates = make_templates(centres, filter_, background.halved, odds_weight=0)
        self._sieve = make_sieve(templates, centres, filter_, background.halved, _RANK)

    def find(self, levels: Sequence[Level], for_each: bool) -> Places:
        """The best places of all, or the best `for_each` object."""
        odds = log_odds(self._tones, np.concatenate([level.bins.ravel() for level in levels]), self._filter)
        maps = [self._scores(level, odds) for level in levels]
        scores = np.hstack([each.reshape(len(odds), -1) for each in maps])
        excess = max(scores.shape[1] / _USUAL_PLACES, 1) * (1 if for_each else self._variety)
        owners, places = _best(scores, math.sqrt(excess), for_each)

        side, count = self._filter.cells + 1, len(places)
        cells = np.empty((count, side, side * levels[0].cells.shape[2]), np.float32)
        bins, circles = np.empty((count, side, side), np.intp), np.empty((count, 4, 3))
        starts = np.cumsum([0, *(each[0].size for each in maps)])
        homes = np.searchsorted(starts, places, "right") - 1
        for at, level in enumerate(levels):
            own = np.flatnonzero(homes == at)
            y, x = 2 * np.array(np.divmod(places[own] - starts[at], maps[at].shape[2]))
            cells[own], bins[own] = (all_windows(each, side)[y, x] for each in (level.cells, level.bins))
            circles[own, :, :2] = level.origin + level.stride * (np.column_stack([x, y])[:, None] + QUARTERS)
            circles[own, :, 2] = level.radius
        said = odds.take(bins + odds.shape[1] * owners[:, None, None])
        blocks = extended(cells.reshape(count, side, side, -1), self._filter, said)
        return Places(owners, circles, blocks, np.array([level.prior for level in levels])[homes])

    def _scores(self, level: Level, odds: Array) -> Array:
        """(objects, rows, columns): each place's score."""
        side, objects = self._filter.cells // 2, len(odds)
        rows, columns = (np.array(level.bins.shape) - self._filter.cells + 1) // 2
        windows = all_windows(extended(halved(level.cells), self._filter), side)[:rows, :columns]
        step = _BATCH // columns + 1
        batches = (windows[top : top + step].reshape(-1, windows[0, 0].size) for top in range(0, rows, step))
        shapes = np.hstack([self._sieve.scores(batch).reshape(objects, -1, len(batch)).max(1) for batch in batches])

        # The objects' maps lie one below another, and are filtered as one picture.
        said = odds.take(level.bins[1::2, 1::2], axis=1)
        flat = cv2.GaussianBlur(said.reshape(-1, said.shape[2]), (side | 1,) * 2, _TONE_REACH * side)
        inside = np.s_[:, side // 2 : side // 2 + rows, side // 2 : side // 2 + columns]
        scores = np.full(said.shape, -np.inf, np.float32)
        scores[inside] = (
            shapes.reshape(-1, rows, columns) + ODDS_WEIGHT * flat.reshape(said.shape)[inside] + level.prior
        )
        nearby = cv2.dilate(scores.reshape(flat.shape), np.ones((3, 3), np.uint8)).reshape(said.shape)
        return np.asarray(scores[inside] - _CROWDING * (nearby[inside] - scores[inside]))


def _best(scores: Array, growth: float, for_each: bool) -> tuple[Array, Array]:
    """The rows and columns of the best scores (objects, places), in the order of the rows."""
    most = min(round(growth * (_PLACES_EACH if for_each else _MOST_PLACES)), scores.shape[1])
    leading = np.sort(np.partition(scores, -most)[:, -most:])
    bars = leading[:, :1]
    if not for_each:
        ranked, count = np.sort(leading, None)[-most:], min(round(growth * _PLACES), most)
        own = max(round(_OWN_SHARE * count / len(scores)), 1)
        bars = np.minimum(np.clip(_STRONG_SCORE, ranked[0], ranked[-count]), leading[:, [-own]])
    owners, places = np.divmod(np.flatnonzero(scores >= bars), scores.shape[1])
    # In a blank picture every place ties.
    few = np.arange(len(owners)) - np.searchsorted(owners, owners) < most
    return owners[few], places[few]
