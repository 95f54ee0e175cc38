"""The rough estimate: which bubbles' centres a picture of one object resembles.

This is the global move of graph matching, in which the graph stays rigid. The picture is sampled on
rings, so that a roll is a circular shift and one Fourier transform tries every roll.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.rigid import unit
from view_bubbles.representation import Representation, remembered

_RINGS, _SPOKES, _HARMONICS = 12, 48, 14
# The framing may be off by these shares of its radius, and by these factors.
_SHIFTS = np.array([complex(x, y) for x in range(-2, 3) for y in range(-2, 3)]) * 0.05
_ZOOMS = np.array([0.94, 1.0, 1.06])
# Every view is tried at nine shifts, and so many of the best at every shift and zoom.
_SHORTLIST = 48
_FIRST_TRIED = len(_SHIFTS) + np.array([2, 6, 8, 10, 12, 14, 16, 18, 22])
_ROLLS = (np.arange(_SPOKES) + _SPOKES // 2) % _SPOKES * (2 * np.pi / _SPOKES) - np.pi
_RADII = (np.arange(_RINGS) + 0.5) / _RINGS
_SAMPLES = (_RADII[:, None] * np.exp(1j * _ROLLS)).ravel()
_WAVES = np.exp(1j * np.outer(_ROLLS, np.arange(_HARMONICS)))
_SYNTHESIS = np.hstack([_WAVES.real, -_WAVES.imag]).astype(np.float32)
# What a half turn from the taught roll costs in correlation. It only breaks near ties.
_ROLL_COST = 0.02


@dataclass(frozen=True, eq=False)
class _Templates:
    """The circle that frames the object, each view's own circle, and each view's rings (harmonics, V, rings)."""

    middle: complex
    radius: float
    places: Array
    radii: Array
    spectra: Array


def rough_estimate(representation: Representation, picture: Pyramid, max_roll: float) -> tuple[Array, Array, Array]:
    """Place the likeliest bubbles' centre views in a grey picture that is framed about as the taught ones were.

    Returns:
        Their indices (N,), their correlations (N,), and their windows (N, 4): x, y and radius in pixels, and roll.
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

    allowed = np.flatnonzero(np.abs(_ROLLS) <= max_roll + np.pi / _SPOKES)
    views = np.arange(len(representation.views))
    if len(views) > _SHORTLIST:
        views = np.argsort(_correlate(templates.spectra, seen[:, _FIRST_TRIED], allowed).max((0, 2)))[-_SHORTLIST:]
    scores, rows = _correlate(templates.spectra[:, views], seen, allowed), np.arange(len(views))
    tried = scores.max(0).argmax(1)
    rolls = _ROLLS[allowed][scores[:, rows, tried].argmax(0)]
    places = middles[tried] + zooms[tried] * np.exp(1j * rolls) * (templates.places[views] - templates.middle)
    windows = np.column_stack([places.real, places.imag, zooms[tried] * templates.radii[views], rolls])
    return views, scores[:, rows, tried].max(0), windows


def _correlate(taught: Array, seen: Array, rolls: Array) -> Array:
    """(rolls, V, W): the correlations of V views with W windows, given as spectra, at some of the rolls."""
    products = taught.conj() @ seen.swapaxes(1, 2)
    scores = _SYNTHESIS[rolls] @ np.concatenate([products.real, products.imag]).reshape(2 * _HARMONICS, -1)
    scores -= (_ROLL_COST * np.abs(_ROLLS[rolls, None]) / np.pi).astype(np.float32)
    return np.asarray(scores).reshape(len(rolls), *products.shape[1:])


@remembered(1)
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
    return _Templates(middle, radius, places, radii, _spectra(np.array(rings)))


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
