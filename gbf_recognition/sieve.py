"""Sieves: many centres' Gaussians at once, as matrix products.

The log of a Gaussian, over that of the background, is linear in the pattern. So is the distance between
tones, once each cell also carries its squared tones. A centre thus becomes a template and a bias.
"""

from dataclasses import dataclass

import numpy as np

from gbf_recognition.background import Background, precision
from gbf_recognition.filters import Filter
from gbf_recognition.operator import tone_emphasis
from turnsight_imaging.arrays import Array

# Takes the operator's tone distance to standard deviations of clutter.
_TONE_DEVIATIONS = 10.0
# Scores count from this far above the mean of clutter.
_CLUTTER_DEVIATIONS = 2.0
_BYTE = 127


@dataclass(frozen=True, eq=False)
class Templates:
    """M centres as linear functions of windows of `extended` cells, whose values tell how rare they are in clutter.

    Attributes:
        entries: (M, D) int8, which is quicker to fetch and a quarter of the memory.
        scales: (M,): what one step of a centre's entries is worth.
        biases: (M,).
    """

    entries: Array
    scales: Array
    biases: Array

    def scores(self, windows: Array, centres: Array) -> Array:
        """(N, K, W): the scores of N groups of windows (N, W, D), each for its own centres (N, K)."""
        products = self.entries[centres].astype(np.float32) @ windows.swapaxes(1, 2)
        return np.asarray(products * self.scales[centres, None] + self.biases[centres, None])


@dataclass(frozen=True, eq=False)
class Sieve:
    """Templates in a shared basis of low rank, which scores every one of them at little cost.

    Attributes:
        basis: (D, rank): what takes a window to its few coordinates.
        templates: (rank + 1, M): the centres in those coordinates, and their biases.
    """

    basis: Array
    templates: Array

    def scores(self, windows: Array) -> Array:
        """(M, N): about what the templates give for windows (N, D)."""
        coordinates = np.ones((len(self.templates), len(windows)), np.float32)
        np.matmul(self.basis.T, windows.T, out=coordinates[:-1])
        return np.asarray(self.templates.T @ coordinates)


def extended(cells: Array, filter_: Filter) -> Array:
    """Cells (..., channels) with the sum of their squared tones as one more channel."""
    tones = cells[..., cells.shape[-1] - filter_.tones :]
    return np.concatenate([cells, np.einsum("...t,...t->...", tones, tones)[..., None]], axis=-1)


def make_templates(patterns: Array, covers: Array, filter_: Filter, background: Background) -> Templates:
    """The templates of typical patterns (M, cells, cells, channels) with their covers (M, cells, cells)."""
    count, channels = len(patterns), patterns.shape[-1]
    centred = (patterns - background.mean).reshape(count, -1)
    filters = centred @ precision(background)
    lengths = np.sqrt(np.maximum(np.einsum("md,md->m", filters, centred), 1e-6))
    emphasis = _TONE_DEVIATIONS * tone_emphasis(covers, filter_).reshape(count, covers[0].size, -1)
    tones = patterns.reshape(count, -1, channels)[..., channels - filter_.tones :]

    entries = np.empty((count, covers[0].size, channels + 1), np.float32)
    entries[..., :-1] = (filters / lengths[:, None]).reshape(count, -1, channels)
    entries[..., channels - filter_.tones : -1] += 2 * emphasis * tones
    entries[..., -1] = -emphasis[..., :1].sum(-1)
    entries = entries.reshape(count, -1)
    steps = np.maximum(entries.max(1), -entries.min(1)) / _BYTE + 1e-9
    entries = np.rint(entries / steps[:, None])
    # Each centre scores its own length on its own pattern. That also undoes most of the rounding.
    own = np.einsum("md,md->m", entries, extended(patterns, filter_).reshape(count, -1))
    # A plain object stands out less than a striking one, and must not be crowded out by it.
    shares = lengths**-0.5
    return Templates(entries.astype(np.int8), steps * shares, (lengths - _CLUTTER_DEVIATIONS - own * steps) * shares)


def make_sieve(templates: Templates, examples: Array, rank: int) -> Sieve:
    """The sieve of a given rank that best keeps the templates' scores on windows like `examples` (N, D)."""
    rng, typical = np.random.default_rng(0), examples.mean(0)
    probes = examples - typical
    some = rng.permutation(len(templates.scales))[: len(examples)]
    fitted = templates.entries[some] * templates.scales[some, None]
    # The leading right singular vectors of probes @ fitted.T, by subspace iteration.
    mixing = rng.standard_normal((len(fitted), min(rank, len(fitted))), np.float32)
    for _ in range(2):
        mixing = np.linalg.qr(fitted @ (probes.T @ (probes @ (fitted.T @ mixing))))[0]
    basis = fitted.T @ mixing
    restore = np.linalg.pinv(probes @ basis, 1e-5) @ probes
    readers = np.vstack([restore, typical - typical @ basis @ restore])
    blocks = np.array_split(templates.entries, len(templates.entries) // 4096 + 1)
    reduced = np.hstack([readers @ block.T.astype(np.float32) for block in blocks]) * templates.scales
    reduced[-1] += templates.biases
    return Sieve(basis, reduced)
