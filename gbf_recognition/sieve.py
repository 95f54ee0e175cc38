"""Sieves: many centres' Gaussians at once, as two matrix products.

The log of a Gaussian, over that of the background, is linear in the pattern. So is the distance between
tones, once each cell also carries its squared tones. All the centres share one basis of low rank.
"""

from dataclasses import dataclass

import numpy as np

from gbf_recognition.background import Background, whitening
from gbf_recognition.filters import Filter
from gbf_recognition.operator import tone_emphasis
from turnsight_imaging.arrays import Array

# Takes the operator's tone distance to standard deviations of clutter.
_TONE_DEVIATIONS = 10.0
# Scores count from this far above the mean of clutter.
_CLUTTER_DEVIATIONS = 2.0
# The basis is fitted to no more centres than this.
_MOST_FITTED = 1200


@dataclass(frozen=True, eq=False)
class Sieve:
    """Scores windows against M centres.

    Attributes:
        basis: (D, rank): what takes a window of `extended` cells to its few coordinates.
        templates: (rank, M): the centres in those coordinates.
        biases: (M,).
    """

    basis: Array
    templates: Array
    biases: Array

    def scores(self, windows: Array) -> Array:
        """(N, M): about how many standard deviations above clutter each of the windows (N, D) lies."""
        scores = windows @ self.basis @ self.templates
        scores += self.biases
        return np.asarray(scores)


def extended(cells: Array, filter_: Filter) -> Array:
    """Cells (..., channels) with the sum of their squared tones as one more channel."""
    tones = cells[..., cells.shape[-1] - filter_.tones :]
    return np.concatenate([cells, np.einsum("...t,...t->...", tones, tones)[..., None]], axis=-1)


def make_sieve(patterns: Array, covers: Array, filter_: Filter, background: Background, rank: int) -> Sieve:
    """The sieve of typical patterns (M, cells, cells, channels) with their covers (M, cells, cells)."""
    count, channels = len(patterns), patterns.shape[-1]
    cells = patterns.reshape(count, -1, channels)
    whitened = background.whiten(patterns)
    lengths = np.linalg.norm(whitened, axis=1) + 1e-6
    emphasis = _TONE_DEVIATIONS * tone_emphasis(covers, filter_).reshape(*cells.shape[:2], -1)
    tones = cells[..., channels - filter_.tones :]

    templates = np.zeros((*cells.shape[:2], channels + 1), np.float32)
    templates[..., :-1] = (whitened / lengths[:, None] @ whitening(background)).reshape(cells.shape)
    biases = -(templates[..., :-1] @ background.mean).sum(1) - (emphasis * tones * tones).sum((1, 2))
    templates[..., channels - filter_.tones : -1] += 2 * emphasis * tones
    templates[..., -1] = -emphasis[..., :1].sum(-1)
    # A plain object stands out less than a striking one, and must not be crowded out by it.
    scales = lengths**-0.5
    templates = templates.reshape(count, -1) * scales[:, None]
    biases = (biases - _CLUTTER_DEVIATIONS) * scales
    if count <= rank:
        return Sieve(np.ascontiguousarray(templates.T), np.eye(count, dtype=np.float32), biases)

    # Keep the directions that best reproduce the scores on windows like the centres themselves.
    examples = extended(patterns, filter_).reshape(count, -1)
    typical = examples.mean(0)
    fitted = np.random.default_rng(0).permutation(count)[:_MOST_FITTED]
    probes = examples[fitted] - typical
    responses = probes @ templates[fitted].T
    mixing = np.linalg.eigh(responses.T @ responses)[1][:, -rank:]
    basis = templates[fitted].T @ mixing
    coordinates = probes @ basis
    reduced = np.linalg.lstsq(coordinates, probes, rcond=1e-5)[0] @ templates.T
    return Sieve(basis, reduced, biases + templates @ typical - typical @ basis @ reduced)
