"""Tone odds: how much likelier a cell's colour is on an object than elsewhere in this picture.

A distance between colours grows without bound where the object is hidden. The odds are bounded, and they
also know that pink says more than grey does in a grey workshop.
"""

import numpy as np

from gbf_recognition.filters import Filter
from gbf_recognition.operator import Operator
from turnsight_imaging.arrays import Array

# Brightness and two hues are each cut into this many bins, from -1 to 1. The third hue follows from those two.
_BINS, _MOST_TONES = 20, 3
# How far other light moves a tone, in bins. Less tells more colours apart, and minds the light more.
_SPREAD = 1.4
_APART = np.arange(_BINS, dtype=np.float32) - np.arange(_BINS, dtype=np.float32)[:, None]
_BLUR = np.exp(-0.5 * (_APART / _SPREAD) ** 2) * (np.abs(_APART) < 4 * _SPREAD)
# This share of an object may be hidden or glint, and then has any tone at all.
_HIDDEN = 0.25
_MOST_ODDS, _RAREST = 30.0, 2e-5


def tone_bins(cells: Array, filter_: Filter) -> Array:
    """(...): the bin that each of the cells (..., channels) falls in."""
    bins, first = np.zeros(cells.shape[:-1], np.int32), cells.shape[-1] - filter_.tones
    for tone in range(first, first + min(filter_.tones, _MOST_TONES)):
        bins = _BINS * bins + ((cells[..., tone] + 1) * (_BINS / 2 - 1e-3)).astype(np.int32)
    return bins


def own_tones(operator: Operator) -> Array:
    """(bins,): the share of an object's cells in each bin, under any light."""
    bins = tone_bins(operator.patterns.astype(np.float32).clip(-1, 1), operator.filter)
    return _shares(bins.ravel(), operator.covers.astype(np.float32).ravel() ** 8 + 1e-9, operator.filter)


def log_odds(own: Array, bins: Array, filter_: Filter) -> Array:
    """(objects, bins): what each bin says for objects with their `own` tones, in a picture that has these bins (N,)."""
    ratios = own * ((1 - _HIDDEN) / (_shares(bins, None, filter_) + _RAREST))
    return np.asarray(np.log(_HIDDEN + np.minimum(ratios, _MOST_ODDS)))


def _shares(bins: Array, weights: Array | None, filter_: Filter) -> Array:
    tones = min(filter_.tones, _MOST_TONES)
    counts = np.bincount(bins, weights, _BINS**tones).astype(np.float32)
    for _ in range(tones):
        counts = (counts.reshape(_BINS, -1).T @ _BLUR).ravel()
    return np.asarray(counts / counts.sum())
