"""Sieves: many templates at once, as two small matrix products."""

from dataclasses import dataclass

import numpy as np

from gbf_recognition.background import Background, deviations
from gbf_recognition.filters import Filter
from gbf_recognition.templates import Templates, extended
from turnsight_imaging.arrays import Array

# A sieve is fitted to this many made-up windows: faded centres, with this share of clutter's deviations added.
_EXAMPLES, _CLUTTER_SHARE = 512, 0.8
# Real windows are sharper than those by up to this factor, and their object's log odds rise by up to this.
_SHARPEST, _MOST_ODDS = 1.6, 4.0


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

    def over_quarters(self, side: int) -> "Sieve":
        """The sieve that takes a block of side + 1 cells, and scores the mean of the four windows in it."""
        basis = np.pad(self.basis.reshape(side, side, -1), ((1, 1), (1, 1), (0, 0)))
        means = (basis[1:, 1:] + basis[1:, :-1] + basis[:-1, 1:] + basis[:-1, :-1]) / 4
        return Sieve(means.reshape(-1, self.basis.shape[1]), self.templates)


def make_sieve(templates: Templates, centres: Array, filter_: Filter, background: Background, rank: int) -> Sieve:
    """The sieve of a given rank that best keeps the scores of the centres' templates."""
    if len(centres) <= rank:
        return Sieve(templates.entries.T.astype(np.float32), np.vstack([np.diag(templates.scales), templates.biases]))
    rng = np.random.default_rng(0)
    examples = _examples(centres, filter_, background, rng)
    typical = examples.mean(0)
    probes = examples - typical
    some = rng.permutation(len(centres))[:_EXAMPLES]
    fitted = templates.entries[some] * templates.scales[some, None]
    # The leading right singular vectors of probes @ fitted.T, by subspace iteration.
    mixing = rng.standard_normal((len(fitted), rank), np.float32)
    for _ in range(2):
        mixing = np.linalg.qr(fitted @ (probes.T @ (probes @ (fitted.T @ mixing))))[0]
    basis = fitted.T @ mixing
    restore = np.linalg.pinv(probes @ basis, 1e-5) @ probes
    reduced = np.vstack([restore, typical - typical @ basis @ restore]) @ templates.entries.T.astype(np.float32)
    reduced *= templates.scales
    reduced[-1] += templates.biases
    return Sieve(basis, reduced)


def _examples(centres: Array, filter_: Filter, background: Background, rng: np.random.Generator) -> Array:
    chosen = centres[np.resize(rng.permutation(len(centres)), _EXAMPLES)]
    clutter = deviations(background, _EXAMPLES).reshape(*chosen.shape[:3], -1)
    clearness, sharpness, rarity = rng.random((3, _EXAMPLES, 1, 1), np.float32)
    cells = background.mean + clearness[..., None] * (chosen[..., :-1] - background.mean) + _CLUTTER_SHARE * clutter
    blotches = clutter[::-1, ..., -1] / clutter[..., -1].std()
    windows = extended(cells, filter_, _MOST_ODDS * rarity * chosen[..., -1] + blotches - 1)
    windows[..., -2] *= _SHARPEST ** (1.5 * sharpness - 0.5)
    return windows.reshape(_EXAMPLES, -1)
