"""An operator for filters that give one vector to each patch of a window.

Each typical pattern is a small GBF network of its own: a Gaussian for each of its patches, and a combination factor
for each. An occluded patch then costs its own share, where one Gaussian over the whole window would fall to nothing.

A pattern is learned against its counterexample: the same silhouette, filled with one colour. Anything of about the
right shape would otherwise do.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbf_recognition.isodata import cluster_means, k_means
from turnsight_imaging.arrays import Array
from turnsight_imaging.compiled import compiled
from turnsight_imaging.rigid import unit

CELLS = 8
"""Patches along a window's side."""

# The Gaussians' σ², for vectors of length 1. Narrow ones let a few patches find a place. Wide ones hear every patch.
_SEARCH_VARIANCE, _CHECK_VARIANCE = 0.4, 4.0
# A search shares so many Gaussians among all patterns. More tell views apart better, and cost time.
_WORDS = 1024
_LEAST_COVER = 0.25
# A search favours patterns with more patches, by this power of their number, since a few match by chance.
_AREA_POWER = 0.2
# Whole numbers stand for values of 1 and for weights of 1, so that their products' sums fit 16 bits.
_VALUE_STEPS, _WEIGHT_STEPS = 127, 230


@dataclass(frozen=True, eq=False)
class PatchOperator:
    """T typical patterns of K = CELLS² patches, with vectors of D entries.

    Attributes:
        mean: (D,): the object's mean vector. What is left without it tells the object's parts apart.
        centres: (T, K, D) int8: what tells each patch from its counterexample's, at a length of 127.
        weights: (T, K): the combination factors. They are 0 beside the object.
        words: (M, D): typical vectors, which stand for the patches in a search.
        labels: (T, K): each patch's word.
    """

    mean: Array
    centres: Array
    weights: Array
    words: Array
    labels: Array

    def patch_values(self, pattern: int, window: Array) -> Array:
        """(K,): one pattern's Gaussians for a window's vectors (CELLS, CELLS, D): 1 at the centre, 0 if unrelated."""
        seen = unit(window.reshape(CELLS**2, -1) - self.mean)
        values = _gaussians(np.einsum("kd,kd->k", seen, self.centres[pattern]) / _VALUE_STEPS, _CHECK_VARIANCE)
        unrelated = np.exp(-1 / _CHECK_VARIANCE)
        return np.asarray((values - unrelated) / (1 - unrelated))

    def word_values(self, vectors: Array, among_parts: bool) -> Array:
        """(M, rows, columns): the words' Gaussians for vectors (rows, columns, D).

        `among_parts` leaves out what all of the object's patches share, for a picture that is known to show it.
        """
        flat = vectors.reshape(-1, len(self.mean)) - among_parts * self.mean
        return _gaussians(self._unit_words[among_parts] @ unit(flat).T, _SEARCH_VARIANCE).reshape(
            -1, *vectors.shape[:2]
        )

    def slide(self, values: Array, patterns: Array, strides: Array, margin: int) -> list[Array]:
        """The responses of some patterns, in windows around every place of a map.

        Args:
            values: (M, rows, columns): `word_values`, less what clutter would give.
            patterns: (P,): which patterns.
            strides: The windows' sizes, as the distances between their cells on the map.
            margin: So many places along each edge of the map are no window's middle.

        Returns:
            For each stride, the responses (P, rows - 2 margin, columns - 2 margin), in units of `RESPONSE_UNIT`.
        """
        line = np.rint(np.outer(strides, np.arange(CELLS) - (CELLS - 1) / 2)).astype(int)
        pad = max(line.max() - margin, 0)
        rows, columns = values.shape[1:]
        table = np.zeros((len(values), rows + 2 * pad + 1, columns + pad), np.int8)
        table[:, pad : pad + rows, pad:] = values * np.float32(_VALUE_STEPS)
        width, inner = columns + pad, rows - 2 * margin
        flat, labels, weights = table.reshape(len(table), -1), self.labels[patterns], self._search_weights[patterns]
        offsets = ((line[:, :, None] + pad + margin) * width + line[:, None] + pad + margin).reshape(len(line), -1)
        sums = (
            _sum_shifted(flat, labels, weights, each, inner * width - pad - 2 * margin, inner * width)
            for each in offsets
        )
        return [each.reshape(len(patterns), inner, width)[..., : columns - 2 * margin] for each in sums]

    @cached_property
    def _unit_words(self) -> tuple[Array, Array]:
        return unit(self.words.astype(np.float32)), unit(self.words - self.mean)

    @cached_property
    def _search_weights(self) -> Array:
        areas = np.count_nonzero(self.weights, axis=1, keepdims=True)
        return np.asarray(
            np.rint(self.weights * (areas / areas.max(initial=1)) ** _AREA_POWER * _WEIGHT_STEPS), np.int16
        )


RESPONSE_UNIT = 1 / (_VALUE_STEPS * _WEIGHT_STEPS)


def learn_patch_operator(windows: Array, counterexamples: Array, covers: Array) -> PatchOperator:
    """Learn from the vectors (T, K, D) of windows and counterexamples, and the object's share (T, K) of each patch."""
    on_object = covers >= _LEAST_COVER * covers.max(1, keepdims=True)
    vectors = windows[on_object]
    mean = vectors.mean(0)
    directions = unit(vectors - mean)
    first = np.random.default_rng(0).permutation(len(vectors))[:_WORDS]
    centres, labels = np.zeros(windows.shape, np.int8), np.zeros(covers.shape, np.int16)
    plain = unit(counterexamples[on_object] - mean)
    centres[on_object] = np.rint(unit(directions - plain * (directions * plain).sum(1, keepdims=True)) * _VALUE_STEPS)
    labels[on_object] = k_means(directions, directions[first])
    weights = on_object * (covers + np.float32(1e-6))
    words = cluster_means(vectors, labels[on_object]).astype(np.float16)
    return PatchOperator(mean, centres, weights / weights.sum(1, keepdims=True), words, labels)


def _gaussians(cosines: Array, variance: float) -> Array:
    """Pauli's equation 3, for vectors of length 1. It works in place."""
    cosines -= 1
    cosines /= variance
    return np.asarray(np.exp(cosines, out=cosines))


@compiled
def _sum_shifted(table: Array, labels: Array, weights: Array, offsets: Array, count: int, length: int) -> Array:
    """(P, length): for each pattern, the weighted sum of its words' rows, each shifted by its cell's offset."""
    sums = np.zeros((len(labels), length), np.int16)
    for pattern in range(len(labels)):
        total, cells = sums[pattern], np.flatnonzero(weights[pattern])
        # Four rows at once spare most of the passes over the total.
        for first in range(0, len(cells), 4):
            last = len(cells) - 1
            a, b = cells[first], cells[min(first + 1, last)]
            c, d = cells[min(first + 2, last)], cells[min(first + 3, last)]
            row_a, weight_a = table[labels[pattern, a], offsets[a] :], weights[pattern, a]
            row_b, weight_b = table[labels[pattern, b], offsets[b] :], np.int16(weights[pattern, b] * (b > a))
            row_c, weight_c = table[labels[pattern, c], offsets[c] :], np.int16(weights[pattern, c] * (c > b))
            row_d, weight_d = table[labels[pattern, d], offsets[d] :], np.int16(weights[pattern, d] * (d > c))
            for at in range(count):
                total[at] += weight_a * row_a[at] + weight_b * row_b[at] + weight_c * row_c[at] + weight_d * row_d[at]
    return sums
