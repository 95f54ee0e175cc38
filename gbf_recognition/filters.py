"""Pauli's filter step: from a picture to a grid of cells, each with a few channels."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image

_CELL_PX = 3
# An edge of this slope, in grey levels a pixel, counts half. Lower sees faint edges, and noise too.
_HALF_EDGE = 6.0
# A colour this far from grey counts half. Lower tells pale colours apart, and minds the light's tint.
_HALF_CHROMA = 0.2
# Brightness changes with the light, so it counts for less than colour does.
_BRIGHTNESS_WEIGHT = 0.3
# Added to each channel, so that the colour of near-black noise reads as grey.
_DARK = 10
_OPPONENTS = np.array([[1, 1, 1], [0, -1.22, 1.22], [-1.41, 0.71, 0.71]], np.float32)


@dataclass(frozen=True)
class Filter:
    """One way to describe a picture.

    Attributes:
        name: What a model file calls it.
        apply: Takes a picture to (rows, columns, channels) float32 cells.
        cell_px: A cell's side.
        cells: A pattern's side, in cells.
        colour: Whether it takes BGR pictures. If not, it takes grey ones.
        tones: How many channels, at the end, tell a surface's own colour or brightness.
        harmonics: The first channels are pairs of cosine and sine, of these multiples of an edge's angle.
    """

    name: str
    apply: Callable[[Image], Array]
    cell_px: int
    cells: int
    colour: bool = False
    tones: int = 1
    harmonics: tuple[int, ...] = ()


def _raw_grey(picture: Image) -> Array:
    return np.asarray(picture[..., None] / np.float32(255))


def _band_pass(picture: Image) -> Array:
    grey = _raw_grey(picture)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 2.0))[..., None]


def _edges_and_tones(picture: Image) -> Array:
    """Edge direction (2θ and 4θ) and strength, whatever the contrast's sign; brightness; and hue if in colour."""
    rows, columns = picture.shape[0] // _CELL_PX, picture.shape[1] // _CELL_PX
    planes = cv2.split(picture)
    xx, yy, xy = np.zeros((3, *picture.shape[:2]), np.float32)
    for plane in planes:
        dx, dy = (slope.astype(np.float32) for slope in cv2.spatialGradient(plane))
        cv2.accumulateSquare(dx, xx)
        cv2.accumulateSquare(dy, yy)
        cv2.accumulateProduct(dx, dy, xy)
    maps = np.empty((5, *picture.shape[:2]), np.float32)
    cos2, sin2, cos4, sin4, strength = maps
    np.add(xx, yy, out=strength)
    scale = 1 / (strength + len(planes) * (8 * _HALF_EDGE) ** 2)
    np.multiply(xx - yy, scale, out=cos2)
    np.multiply(2 * xy, scale, out=sin2)
    strength *= scale
    scale = 1 / (strength + 0.05)
    np.multiply((cos2 - sin2) * (cos2 + sin2), scale, out=cos4)
    np.multiply(cos2 * sin2, 2 * scale, out=sin4)

    middles = np.s_[_CELL_PX // 2 : rows * _CELL_PX : _CELL_PX, _CELL_PX // 2 : columns * _CELL_PX : _CELL_PX]
    channels = [cv2.GaussianBlur(each, (5, 5), 1.25)[middles] for each in maps]
    means = np.array([cv2.blur(plane, (_CELL_PX, _CELL_PX))[middles] for plane in planes], np.float32) + _DARK
    channels.append(_BRIGHTNESS_WEIGHT * np.log(means.mean(0) / 110))
    if len(planes) == 3:
        total, red_green, yellow_blue = (_OPPONENTS @ means.reshape(3, -1)).reshape(means.shape)
        hue = np.array([red_green, yellow_blue, _HALF_CHROMA * total])
        channels.extend(hue / np.sqrt(np.square(hue).sum(0)))
    return np.stack(channels, axis=-1)


RAW_GREY = Filter("raw grey", _raw_grey, cell_px=1, cells=15)
"""The paper's own patterns."""

BAND_PASS = Filter("band-pass", _band_pass, cell_px=1, cells=15, tones=0)
"""A difference of Gaussians, which the paper suggests."""

GREY_EDGES = Filter("grey edges", _edges_and_tones, _CELL_PX, cells=10, harmonics=(2, 4))
"""The default for grey pictures."""

COLOUR_EDGES = Filter("colour edges", _edges_and_tones, _CELL_PX, cells=10, colour=True, tones=4, harmonics=(2, 4))
"""The default for colour pictures."""

FILTERS = {each.name: each for each in (RAW_GREY, BAND_PASS, GREY_EDGES, COLOUR_EDGES)}
