"""Patterns: filtered windows of a fixed size, with the object inside.

A stack of patterns is (N, cells, cells, channels). A window is a row of x, y, radius and roll: the
circle around the object in pixels, and its clockwise turn in radians.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gbf_recognition.clutter import clutter_scenes
from gbf_recognition.filters import Filter
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.pictures import as_bgr, as_grey
from turnsight_imaging.pyramid import Pyramid

FILL = 1.0
"""The share of a pattern's side that the object's circle spans."""

ZOOM_STEP = 1.2
"""The ratio between the sizes that the scan tries. Patterns are learned over the zooms in between."""

ROLL_STEP = np.radians(20)
"""The most between the rolls that the scan tries. Patterns are learned over the rolls in between."""

# Standard deviations of the log gain: overall, of each colour, and from one side of the object to the other.
_GAIN, _TINT, _SIDE_LIGHT = 0.3, 0.06, 0.2


def pixels_a_radius(filter_: Filter) -> float:
    """The radius of the object's circle, in the pixels that the filter acts on."""
    return filter_.cells * filter_.cell_px * FILL / 2


def cut_patterns(picture: Pyramid, windows: Array, filter_: Filter) -> Array:
    """The patterns in windows (N, 4) of a picture, turned upright."""
    steps = windows[:, 2] / pixels_a_radius(filter_)
    patches = [picture.sample(pixels, step) for pixels, step in zip(_pixels(windows, filter_), steps, strict=True)]
    return _filtered(np.concatenate(patches), filter_)


def vary(
    cut_out: Pyramid, circle: Array, copies: int, filter_: Filter, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Patterns of one view under random shift, zoom, roll, light and background.

    Args:
        cut_out: The view, with the object's cover as a last channel.
        circle: x, y and radius of what the patterns show, in its pixels.
        copies: How many patterns to make.
        filter_: The filter step.
        rng: The source of chance.

    Returns:
        The patterns, and the share (cells, cells) of each cell that the object covered.
    """
    step = circle[2] / pixels_a_radius(filter_)
    spread = rng.uniform(-0.5, 0.5, (copies, 4))
    shifted = circle[:2] + spread[:, :2] * step * filter_.cell_px
    pixels = _pixels(
        np.column_stack([shifted, circle[2] * ZOOM_STEP ** spread[:, 2], ROLL_STEP * spread[:, 3]]), filter_
    )
    side = pixels.shape[-1]
    *colours, cover = cv2.split(cut_out.sample(pixels.swapaxes(0, 1).reshape(2, -1, side), step))
    convert = as_bgr if filter_.colour else as_grey
    planes = np.array(cv2.split(convert(cv2.merge(colours)))).reshape(-1, copies, side, side)

    ramp = np.linspace(-0.5, 0.5, side, dtype=np.float32)
    exposure, across, down = rng.standard_normal((3, copies, 1, 1), np.float32)
    tint = _TINT * rng.standard_normal((len(planes), copies, 1, 1), np.float32)
    gain = np.exp(_GAIN * exposure + tint + _SIDE_LIGHT * across * ramp) * np.exp(_SIDE_LIGHT * down * ramp[:, None])
    lit = cv2.merge([cv2.convertScaleAbs(plane.reshape(-1, side)) for plane in planes * gain])
    squares = _clutter_squares(side)
    behind = convert(squares[rng.integers(len(squares), size=copies)].reshape(-1, side, 3))
    cover = cover / np.float32(255)
    patterns = _filtered(cv2.blendLinear(lit, behind, cover, 1 - cover), filter_)
    share = cv2.resize(
        cover.reshape(copies, side, side).mean(0), (filter_.cells + 2,) * 2, interpolation=cv2.INTER_AREA
    )
    return patterns, share[1:-1, 1:-1]


def rolled(patterns: Array, roll: float, harmonics: Sequence[int] = ()) -> Array:
    """The patterns that the same objects would give if turned clockwise by `roll` radians."""
    count, cells, _, channels = patterns.shape
    spin = np.eye(channels, dtype=np.float32)
    for pair, harmonic in enumerate(harmonics):
        cos, sin = np.cos(harmonic * roll), np.sin(harmonic * roll)
        spin[2 * pair : 2 * pair + 2, 2 * pair : 2 * pair + 2] = [[cos, sin], [-sin, cos]]
    return np.asarray(_mixing(cells, roll) @ patterns.reshape(count, -1, channels) @ spin).reshape(patterns.shape)


@lru_cache(maxsize=64)
def _mixing(cells: int, roll: float) -> Array:
    """(cells², cells²): what turns a square grid."""
    turn = cv2.getRotationMatrix2D(((cells - 1) / 2,) * 2, -np.degrees(roll), 1)
    impulses = np.eye(cells * cells, dtype=np.float32).reshape(-1, cells, cells)
    flags = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
    return np.array([cv2.warpAffine(each, turn, (cells, cells), **flags).ravel() for each in impulses]).T


def _pixels(windows: Array, filter_: Filter) -> Array:
    """(N, 2, side, side): where each window's samples lie, with a margin of one cell for the filter."""
    side = (filter_.cells + 2) * filter_.cell_px
    line = (np.arange(side, dtype=np.float32) - (side - 1) / 2) / pixels_a_radius(filter_)
    x, y, radius, roll = windows.astype(np.float32).T[..., None, None]
    cos, sin = radius * np.cos(roll), radius * np.sin(roll)
    return np.stack([(x + cos * line) - sin * line[:, None], (y + sin * line) + cos * line[:, None]], axis=1)


def _filtered(column: Image, filter_: Filter) -> Array:
    """The patterns of square patches that are stacked into one tall picture."""
    cells = filter_.apply(column)
    return cells.reshape(-1, filter_.cells + 2, *cells.shape[1:])[:, 1:-1, 1:-1]


@cache
def _clutter_squares(side: int) -> Array:
    scenes = (sliding_window_view(scene, (side, side, 3))[:: side // 2, :: side // 2] for scene in clutter_scenes())
    return np.concatenate([squares.reshape(-1, side, side, 3) for squares in scenes])
