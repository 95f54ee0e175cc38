"""The rough estimate: which bubbles' centres a picture of one object resembles.

This is the global move of graph matching, in which the graph stays rigid. The picture is sampled on
rings, so that a roll is a circular shift and one Fourier transform tries every roll.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.rigid import unit
from view_bubbles.representation import Representation

_RINGS, _SPOKES, _HARMONICS = 12, 48, 14
# The framing may be off by these shares of its radius, and by these factors.
_SHIFTS = np.array([complex(x, y) for x in range(-2, 3) for y in range(-2, 3)]) * 0.05
_ZOOMS = np.array([0.94, 1.0, 1.06])
_ROLLS = (np.arange(_SPOKES) + _SPOKES // 2) % _SPOKES * (2 * np.pi / _SPOKES) - np.pi
_RADII = (np.arange(_RINGS) + 0.5) / _RINGS
_SAMPLES = (_RADII[:, None] * np.exp(1j * _ROLLS)).ravel()
_WAVES = np.exp(1j * np.outer(_ROLLS, np.arange(_HARMONICS)))
_SYNTHESIS = np.hstack([_WAVES.real, -_WAVES.imag]).astype(np.float32)
# What a half turn from the taught roll costs in correlation. It only breaks near ties.
_ROLL_COST = 0.02


@dataclass(frozen=True, eq=False)
class _Templates:
    """The circle that frames the object in all its pictures, and each view's rings (harmonics, V, rings) in it."""

    middle: complex
    radius: float
    spectra: Array


def rough_estimate(representation: Representation, picture: Pyramid, max_roll: float) -> tuple[Array, Array]:
    """Place every bubble's centre view in a grey picture that is framed about as the taught ones were.

    Returns:
        Each view's correlation (V,), and its window (V, 4): x, y and radius in pixels, and roll.
    """
    templates = _templates(representation)
    height, width = picture.image.shape
    side = (width + height) / 2
    middles = (
        np.tile(templates.middle + templates.radius * _SHIFTS, len(_ZOOMS)) * side + complex(width - 1, height - 1) / 2
    )
    zooms = _ZOOMS.repeat(len(_SHIFTS)) * side
    pixels = middles[:, None] + (zooms * templates.radius)[:, None] * _SAMPLES
    seen = _spectra(picture.sample(np.array([pixels.real, pixels.imag]), 0.8 * templates.radius * side / _RINGS))

    products = templates.spectra.conj() @ seen.swapaxes(1, 2)
    allowed = np.flatnonzero(np.abs(_ROLLS) <= max_roll + np.pi / _SPOKES)
    parts = np.concatenate([products.real, products.imag]).reshape(2 * _HARMONICS, -1)
    scores = _SYNTHESIS[allowed] @ parts
    scores -= (_ROLL_COST * np.abs(_ROLLS[allowed, None]) / np.pi).astype(np.float32)
    scores = scores.reshape(len(allowed), -1, len(middles))
    views, tried = np.arange(scores.shape[1]), scores.max(0).argmax(1)
    rolls = _ROLLS[allowed][scores[:, views, tried].argmax(0)]

    framings = np.array([view.framing for view in representation.views])
    places = middles[tried] + zooms[tried] * np.exp(1j * rolls) * (framings[:, :2] @ [1, 1j] - templates.middle)
    return scores[:, views, tried].max(0), np.column_stack(
        [places.real, places.imag, zooms[tried] * framings[:, 2], rolls]
    )


@lru_cache(maxsize=256)
def _templates(representation: Representation) -> _Templates:
    framings = np.array([view.framing for view in representation.views])
    places, radii = framings[:, :2] @ [1, 1j], framings[:, 2]
    middle = complex(*np.median(framings[:, :2], axis=0))
    radius = float(np.quantile(np.abs(places - middle) + radii, 0.7))
    rings = []
    for view, place, own in zip(representation.views, places, radii, strict=True):
        samples = (middle + radius * _SAMPLES - place) / own
        pixels = view.pixels(np.array([samples.real, samples.imag]))[:, None]
        colours = view.pyramid.sample(pixels, 0.8 * view.radius_px * radius / own / _RINGS)[..., :-1]
        rings.append(colours[0, :, 0] if representation.channels == 1 else cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY)[0])
    return _Templates(middle, radius, _spectra(np.array(rings)))


def _spectra(samples: Array) -> Array:
    """(harmonics, N, rings) of samples (N, rings · spokes), with no mean and a length of 1 over the disc's area."""
    rings = samples.reshape(-1, _RINGS, _SPOKES).astype(np.float32)
    rings -= (rings.mean(-1) @ _RADII / _RADII.sum()).astype(np.float32)[:, None, None]
    parts = (rings.reshape(-1, _SPOKES) @ _SYNTHESIS).reshape(-1, _RINGS, 2 * _HARMONICS) * np.sqrt(
        _RADII, dtype=np.float32
    )[:, None]
    parts[..., 0] *= 0.5**0.5
    parts = unit(parts.reshape(len(parts), -1)).reshape(parts.shape)
    return np.ascontiguousarray((parts[..., :_HARMONICS] + 1j * parts[..., _HARMONICS:]).transpose(2, 0, 1))
