"""How well a picture bears a fitted graph out, vertex by vertex."""

import numpy as np

from turnsight_imaging.arrays import Array
from view_bubbles.comparison import Appearance, Comparison, dot
from view_bubbles.jet_space import SPACE

# Jets with less energy than this, in squared grey levels for each coordinate, are as good as flat.
_FLAT = 8.0
# How far a vertex's colour may stray from the taught one: in its shares of each channel, and in log brightness.
_HUE_SPREAD, _BRIGHTNESS_SPREAD = 0.1, 0.5
# The same for the brightness of the whole object, and the share of its tint that is put down to the light.
_EXPOSURE_SPREAD, _FORGIVEN_TINT = 1.5, 0.5
# Likeness is raised to these powers. Any edge at all passes for an outline, so that must fit better.
_TEXTURE_POWER, _OUTLINE_POWER = 1.5, 2
# A misfit of this size counts half where the object should be plain. It weighs little, since shadows fall there.
_STRAY, _STRAY_WEIGHT = 30.0, 0.3
# Other light can make a fold's dark side the bright one. A reversed edge counts this much.
_REVERSED = 0.7
# Every graph is taken to have this share of vertices that disagree, so that a few can't make a high score.
_DOUBT = 0.4
# The mean weight of a graph that is all detail, which scores 1 where it all agrees.
_FULL = 0.8
# The score is this power of the share that agrees, which puts the best of clutter at about 0.4.
_SCORE_POWER = 0.6
_DARK = 15


def agreement(appearance: Appearance, comparison: Comparison) -> tuple[Array, Array]:
    """How alike (B, N) each vertex is in pattern and colour, from 0 to 1, and how much (B, N) each has to tell.

    A flat patch that should be flat tells nothing. One that has an edge too many, or too few, tells a lot.
    """
    behind = np.clip(appearance.backdrop[:, :, -1] / SPACE.mean_scale, 0, 0.95)
    taught = appearance.texture[:, :, -1] / SPACE.mean_scale / (1 - behind)
    found = (comparison.seen[:, :, -1] / SPACE.mean_scale - behind * comparison.backdrop) / (1 - behind)

    edge = appearance.backdrop[:, :, :-1]
    inner = appearance.texture + taught[:, :, None] * appearance.backdrop
    seen, explained, inner = (SPACE.sharpening @ jets for jets in (comparison.seen, comparison.explained, inner))
    seen_energy, inner_energy = _mean_product(seen, seen), _mean_product(inner, inner)
    likeness = 2 * _mean_product(seen, explained) / (seen_energy + _mean_product(explained, explained) + _FLAT)
    likeness = np.clip(likeness, 0, 1)
    reversed_ = -_REVERSED * _mean_product(seen, inner) / np.sqrt((seen_energy + _FLAT) * (inner_energy + _FLAT))

    outline = np.minimum(dot(edge, edge)[:, 0] / 2, 1)
    texture = (1 - outline) * inner_energy / (inner_energy + _FLAT)
    stray = _STRAY_WEIGHT * (1 - outline - texture) * comparison.misfit / (comparison.misfit + _STRAY)
    weights = outline + texture + stray + 1e-6
    support = outline * likeness**_OUTLINE_POWER + texture * np.maximum(likeness, reversed_) ** _TEXTURE_POWER
    return support / weights * _colour_likeness(taught, found, 1 - behind, appearance.trust), weights * appearance.trust


def score(matches: Array, weights: Array) -> Array:
    """(...): the scores of graphs (..., N), from 0 to 1."""
    share = (matches * weights).mean(-1) / (weights.mean(-1) + _DOUBT)
    return np.asarray(np.minimum(share * (1 + _DOUBT / _FULL), 1) ** _SCORE_POWER)


def _mean_product(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("bcfn,bcfn->bn", a, b) / (a.shape[1] * a.shape[2]))


def _colour_likeness(taught: Array, found: Array, cover: Array, trust: Array) -> Array:
    """(B, N): how alike the object's own colours (B, channels, N) are, but for one change of light."""
    taught, found = np.maximum(taught, 0) + _DARK, np.maximum(found, 0) + _DARK
    taught_sum, found_sum = taught.sum(1, keepdims=True), found.sum(1, keepdims=True)
    hue, brightness = (found / found_sum - taught / taught_sum) / _HUE_SPREAD, np.log(found_sum / taught_sum)

    share = trust[:, None] * cover**3 / (1 + np.square(hue).sum(1, keepdims=True))
    share /= share.sum(-1, keepdims=True) + 1e-9
    tint, exposure = ((each * share).sum(-1, keepdims=True) for each in (hue, brightness))
    squared = np.square(hue - _FORGIVEN_TINT * tint).sum(1, keepdims=True)
    squared += np.square((brightness - exposure) / _BRIGHTNESS_SPREAD) + np.square(exposure / _EXPOSURE_SPREAD)
    return np.asarray(1 / np.sqrt(1 + np.square(squared * cover)))[:, 0]
