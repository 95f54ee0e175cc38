"""How well a picture bears a fitted graph out, vertex by vertex."""

import numpy as np

from turnsight_imaging.arrays import Array
from view_bubbles.comparison import SPACE, Appearance, Comparison, dot

# Jets with less energy than this, in squared grey levels for each coordinate, are as good as flat.
_FLAT = 12.0
# How far a vertex's colour may stray from the taught one: in its shares of each channel, and in log brightness.
_HUE_SPREAD, _BRIGHTNESS_SPREAD = 0.1, 0.5
# The same for the brightness of the whole object, and the share of its tint that is put down to the light.
_EXPOSURE_SPREAD, _FORGIVEN_TINT = 1.5, 0.5
# Likeness is raised to this power, since chance alone gives about a half.
_SHARPNESS = 2
_DARK = 15


def agreement(appearance: Appearance, comparison: Comparison) -> tuple[Array, Array]:
    """How alike (B, N) each vertex is in pattern and colour, from 0 to 1, and how much (B, N) each has to tell.

    A flat patch that should be flat tells little. A missing outline tells a lot.
    """
    seen, explained, edge = (jets[:, :, :-1] for jets in (comparison.seen, comparison.explained, appearance.backdrop))
    coordinates = seen.shape[1] * seen.shape[2]
    energy = (dot(seen, seen) + dot(explained, explained)).sum(1) / coordinates
    likeness = np.clip(2 * dot(seen, explained).sum(1) / coordinates / (energy + _FLAT), 0, 1)
    outline = np.minimum(dot(edge, edge)[:, 0] / 2, 1)
    weights = appearance.trust * np.maximum(outline, energy / (energy + _FLAT))
    return likeness**_SHARPNESS * _colour_likeness(appearance, comparison), weights


def mean_agreement(matches: Array, weights: Array) -> Array:
    """(...): the score of graphs (..., N). One that has next to nothing to tell scores low."""
    return np.asarray((matches * weights).sum(-1) / (weights.sum(-1) + 0.02 * weights.shape[-1]))


def _colour_likeness(appearance: Appearance, comparison: Comparison) -> Array:
    behind = np.clip(appearance.backdrop[:, :, -1] / SPACE.mean_scale, 0, 0.95)
    cover = 1 - behind
    taught = np.maximum(appearance.texture[:, :, -1] / SPACE.mean_scale / cover, 0) + _DARK
    found = np.maximum((comparison.seen[:, :, -1] / SPACE.mean_scale - behind * comparison.backdrop) / cover, 0) + _DARK
    taught_sum, found_sum = taught.sum(1, keepdims=True), found.sum(1, keepdims=True)
    hue, brightness = (found / found_sum - taught / taught_sum) / _HUE_SPREAD, np.log(found_sum / taught_sum)

    share = appearance.trust[:, None] * cover**3 / (1 + np.square(hue).sum(1, keepdims=True))
    share /= share.sum(-1, keepdims=True) + 1e-9
    tint, exposure = ((each * share).sum(-1, keepdims=True) for each in (hue, brightness))
    squared = np.square(hue - _FORGIVEN_TINT * tint).sum(1, keepdims=True)
    squared += np.square((brightness - exposure) / _BRIGHTNESS_SPREAD) + np.square(exposure / _EXPOSURE_SPREAD)
    return np.asarray(1 / (1 + np.square(squared * cover)))[:, 0]
