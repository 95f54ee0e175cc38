"""Templates: centres as linear functions of a window, whose scores are about the log odds of the object.

A score adds three things. The log of the centre's Gaussian over that of clutter is linear in the pattern. So is the
distance between the edges on the object, once each cell carries their squared length. And so are the odds of the
object's tones, once each cell carries those.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gbf_recognition.background import Background, precision
from gbf_recognition.filters import Filter
from turnsight_imaging.arrays import Array

ODDS_WEIGHT = 1.6
"""How much the tones count. More finds plain objects of rare colours, and minds a tinted light."""

# The Gaussians count for less than their word, since real clutter has heavier tails than generated clutter.
_GAUSSIAN_WEIGHT = 0.6
# The edges' distance is what keeps print and gratings from passing for everything.
_EDGE_WEIGHT = 15.0
# These make the scores of different centres comparable. A mean over variations blurs texture, which then never
# fits exactly. A striking shape is hard for clutter to match, but the odds count a striking colour again.
_TEXTURE_CREDIT, _SHAPE_CREDIT, _TONE_DEBIT = 8.0, 0.2, 0.26
# About the best in a picture of clutter. Scores count from here.
_CLUTTER_SCORE = 12.0
# The odds are kept in this unit, so that their weights are as large as the others when they are rounded.
_ODDS_UNIT = 1 / 16
_BYTE = 127


@dataclass(frozen=True, eq=False)
class Templates:
    """M centres as linear functions of windows of `extended` cells.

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

    def half_turned(self, cells: int) -> "Templates":
        """The same, upside down. Edges have no sign, and clutter is alike either way up, so only the cells move."""
        flipped = self.entries.reshape(len(self.entries), cells * cells, -1)[:, ::-1]
        return Templates(flipped.reshape(self.entries.shape), self.scales, self.biases)

    @classmethod
    def joined(cls, parts: Sequence["Templates"]) -> "Templates":
        """Several sets, one after another."""
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))


def extended(cells: Array, filter_: Filter, odds: Array | float = 0.0) -> Array:
    """Cells (..., channels) with two more channels: the squared length of their edges, and their tones' log odds."""
    channels = cells.shape[-1]
    wider = np.empty((*cells.shape[:-1], channels + 2), np.float32)
    wider[..., :channels], wider[..., -1] = cells, _ODDS_UNIT * odds
    is_edge = (np.arange(channels) < channels - filter_.tones).astype(np.float32)
    wider[..., -2] = (np.square(cells).reshape(-1, channels) @ is_edge).reshape(cells.shape[:-1])
    return wider


def make_templates(
    centres: Array, filter_: Filter, background: Background, odds_weight: float = ODDS_WEIGHT
) -> Templates:
    """The templates of typical patterns (M, cells, cells, channels + 1), whose last channel is their cover."""
    centres = centres.reshape(len(centres), -1, centres.shape[-1])
    patterns, covers = np.ascontiguousarray(centres[..., :-1]), centres[..., -1].clip(1e-3, 1)
    shares, edges = covers / covers.sum(1, keepdims=True), patterns.shape[-1] - filter_.tones
    centred = patterns - background.mean
    filters = (centred.reshape(len(centred), -1) @ precision(background)).reshape(centred.shape)
    products = np.ones(covers.shape[1], np.float32) @ (filters * centred)
    lengths = np.sqrt(np.maximum(products.sum(1), 1e-6))

    entries = np.empty((*covers.shape, patterns.shape[-1] + 2), np.float32)
    entries[..., :-2] = filters * (_GAUSSIAN_WEIGHT / lengths[:, None, None])
    entries[..., :edges] += 2 * _EDGE_WEIGHT * shares[..., None] * patterns[..., :edges]
    entries[..., -2] = -_EDGE_WEIGHT * shares
    entries[..., -1] = odds_weight / _ODDS_UNIT * covers**2 / np.square(covers).sum(1, keepdims=True)
    entries = entries.reshape(len(entries), -1)
    steps = np.maximum(entries.max(1), -entries.min(1)) / _BYTE + 1e-9
    entries = np.rint(entries / steps[:, None])

    # The bias follows from what each centre should score on its own pattern. That also undoes most of the rounding.
    strengths = np.einsum("mn,mnc->m", shares, patterns[..., 2 * len(filter_.harmonics) : edges])
    credits = (
        _SHAPE_CREDIT * products[:, :edges].sum(1) - _TONE_DEBIT * odds_weight * products[:, edges:].sum(1)
    ) / lengths
    wanted = _GAUSSIAN_WEIGHT * lengths + credits + _TEXTURE_CREDIT * strengths - _CLUTTER_SCORE
    own = np.einsum("md,md->m", entries, extended(patterns, filter_).reshape(entries.shape))
    return Templates(entries.astype(np.int8), steps, wanted - own * steps)
