"""Palettes: which colours an object shows, wherever they lie.

A spatial pattern fails between views a quarter turn apart, but the colours carry over. They tell
`classify` which object it is looking at.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.pictures import GREY_FROM_BGR, as_bgr, as_grey
from turnsight_imaging.segmentation import has_plain_backdrop, segment
from view_bubbles.centring import CentredView

_SHADES, _HUES, _GRAINS = 6, 24, 3
_COLOUR_BINS, _GREY_SHADES, _GREY_GRAINS = _SHADES * _HUES**2 * _GRAINS, 24, 8
BINS = _COLOUR_BINS + _GREY_SHADES * _GREY_GRAINS
"""A palette is a histogram of colours, followed by one of grey levels. Both tell plain pixels from busy ones."""

# The object is sampled at about this many pixels across.
_ACROSS_PX = 72
_MOST_PIXELS = 1200
# Counts are raised to this power, so that a small patch of a rare colour is heard.
_POWER = 0.35
_DARK, _HALF_CHROMA, _HALF_BUSY = 12, 0.3, 0.35
# Before a busy backdrop, pixels this many radii from the middle are as likely the object as not.
_EVEN_ODDS_RADII = 0.6
# The lights that are tried, as log gains of blue, green and red, and what each unit of them squared costs.
_EXPOSURES = 0.18 * np.arange(-2, 3)
_TINTS = 0.1 * np.insert(
    np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)]), 1, 0, 1
)
_LIGHTS = (_EXPOSURES[:, None, None] + _TINTS).reshape(-1, 3)
_COSTS = (0.3 * _EXPOSURES[:, None] ** 2 + 2 * np.square(_TINTS).sum(1)).ravel()
_MOST_PALETTES = 24


def learn_palettes(views: Sequence[CentredView]) -> Array:
    """(P, BINS): the palettes of some of the views."""
    palettes = []
    for view in views[:: len(views) // _MOST_PALETTES + 1]:
        step = 2 * view.radius_px / _ACROSS_PX
        colours, grains = _samples(as_bgr(np.ascontiguousarray(view.image[..., :-1]).squeeze()), step)
        weights = (_subsampled(view.image[..., -1], step) > 127).ravel()
        parts = [_histograms(colours, grains, weights, np.zeros((1, 3)), colour)[0] for colour in (True, False)]
        palettes.append(np.concatenate([parts[0] * (view.image.shape[2] == 4), parts[1]]))
    return np.array(palettes, np.float16)


def palette_likeness(picture: Image, framing: Array, palettes: Array, in_colour: bool) -> Array:
    """(P,): how well each of the palettes (BINS, P) fits a picture of one object, from 0 to 1.

    `framing` tells where objects were in the taught pictures, for when the backdrop is too busy to cut away.
    """
    height, width = picture.shape[:2]
    side = (width + height) / 2
    step = 2 * framing[2] * side / _ACROSS_PX
    colours, grains = _samples(as_bgr(picture), step)
    weights = _subsampled(segment(picture).view(np.uint8), step) if has_plain_backdrop(picture) else np.zeros(1)
    if not weights.any():
        x, y = np.meshgrid(
            *(_subsampled(np.arange(n, dtype=np.float32)[None] - (n - 1) / 2, step)[0] for n in (width, height))
        )
        weights = _foreground(colours, np.hypot(x / side - framing[0], y / side - framing[1]).ravel() / framing[2])
    used = np.flatnonzero(weights.ravel() > 0.05 * weights.max())
    used = used[:: len(used) // _MOST_PIXELS + 1]
    seen = _histograms(colours[used], grains[used], weights.ravel()[used], _LIGHTS, in_colour)
    filled = np.flatnonzero(seen.any(0))
    return np.asarray((seen[:, filled] @ palettes[filled + _COLOUR_BINS * (not in_colour)] - _COSTS[:, None]).max(0))


def _subsampled(image: Image, step: float) -> Image:
    size = [max(round(length / max(step, 1)), 1) for length in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST))


def _samples(image: Image, step: float) -> tuple[Array, Array]:
    """The colours (N, 3) on a grid of pixels, and how busy (N,) the picture is around each, from 0 to 1."""
    small = _subsampled(image, step)
    grey = as_grey(small)
    busy = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) / (grey + np.float32(30))
    return small.reshape(-1, 3).astype(np.float32), (busy / (busy + _HALF_BUSY)).ravel()


def _foreground(colours: Array, reach: Array) -> Array:
    """How likely each pixel is to show the object, from its distance in radii and from the colours farther out."""
    prior = 1 / (1 + (reach / _EVEN_ODDS_RADII) ** 4)
    bins = _bins(colours.T, np.zeros(1), True)
    inner, outer = (np.bincount(bins, each)[bins] / each.sum() for each in (prior**3, (1 - prior) ** 6 + 1e-9))
    return np.asarray(prior**1.5 * inner / (prior * inner + 3 * (1 - prior) * outer))


def _bins(colours: Array, grains: Array, in_colour: bool) -> Array:
    """The bins (..., N) of colours (3, ..., N)."""

    def cut(share: Array, count: int) -> Array:
        return np.clip((share * count).astype(np.int32), 0, count - 1)

    blue, green, red = colours + _DARK
    total = blue + green + red
    shade = np.log(total / 70) / np.float32(np.log(810 / 70))
    if not in_colour:
        return np.asarray(cut(shade, _GREY_SHADES) * _GREY_GRAINS + cut(grains, _GREY_GRAINS))
    a, b = 1.22 * (red - green), 0.71 * (red + green - 2 * blue)
    scale = 0.5 / np.sqrt(a * a + b * b + np.square(_HALF_CHROMA * total))
    hue = cut(a * scale + 0.5, _HUES) * _HUES + cut(b * scale + 0.5, _HUES)
    return np.asarray((hue * _SHADES + cut(shade, _SHADES)) * _GRAINS + cut(grains, _GRAINS))


def _histograms(colours: Array, grains: Array, weights: Array, lights: Array, in_colour: bool) -> Array:
    """(lights, bins): the colours' histogram under each light, as a unit vector."""
    if not in_colour:
        colours = np.repeat(colours @ GREY_FROM_BGR[:, None], 3, axis=1)
    count = _COLOUR_BINS if in_colour else BINS - _COLOUR_BINS
    lit = np.minimum(colours.T[:, None] * np.exp(lights.T, dtype=np.float32)[..., None], 255)
    bins = _bins(lit, grains, in_colour) + count * np.arange(len(lights))[:, None]
    counts: Array = np.bincount(bins.ravel(), np.tile(weights, len(lights)), count * len(lights)).astype(np.float32)
    filled = np.flatnonzero(counts > 0)
    counts[filled] **= _POWER
    counts = counts.reshape(len(lights), count)
    return np.asarray(counts / (np.sqrt(np.einsum("lb,lb->l", counts, counts))[:, None] + 1e-9))
