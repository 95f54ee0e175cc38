"""Patterns: filtered windows of a fixed size, with the object inside.

A stack of patterns is (N, cells, cells, channels). A window is a row of x, y, radius and roll: the
circle around the object in pixels, and its clockwise turn in radians.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from gbf_recognition.filters import Filter
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.pictures import as_bgr, as_grey
from turnsight_imaging.pyramid import Pyramid

FILL = 0.92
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
    return _filtered(np.array(patches), filter_)


def vary(
    cut_out: Image, radius_px: float, copies: int, scenes: Sequence[Image], filter_: Filter, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Patterns of one view under random shift, zoom, roll, light and background.

    Args:
        cut_out: The view with the object in the middle, and its cover as a last channel.
        radius_px: The radius of the object's circle there.
        copies: How many patterns to make.
        scenes: Pictures that the backgrounds are cut from.
        filter_: The filter step.
        rng: The source of chance.

    Returns:
        The patterns, and the share (cells, cells) of each cell that the object covered.
    """
    step = radius_px / pixels_a_radius(filter_)
    spread = rng.uniform(-0.5, 0.5, (copies, 4))
    shifts = (len(cut_out) - 1) / 2 + spread[:, :2] * step * filter_.cell_px
    windows = np.column_stack([shifts, radius_px * ZOOM_STEP ** spread[:, 2], ROLL_STEP * spread[:, 3]])
    pixels = _pixels(windows, filter_)
    side = pixels.shape[-1]
    drawn = Pyramid(cut_out).sample(pixels.swapaxes(0, 1).reshape(2, -1, side), step)
    cover = drawn[..., -1].reshape(copies, side, side, 1) / np.float32(255)
    convert = as_bgr if filter_.colour else as_grey
    colours = convert(np.ascontiguousarray(drawn[..., :-1]).squeeze()).reshape(copies, side, side, -1)

    ramp = np.linspace(-0.5, 0.5, side)
    light = rng.normal(0, _SIDE_LIGHT, (2, copies, 1, 1, 1))
    gain = np.exp(rng.normal(0, _GAIN, (copies, 1, 1, 1)) + light[0] * ramp[:, None] + light[1] * ramp[:, None, None])
    tint = np.exp(rng.normal(0, _TINT, (copies, 1, 1, colours.shape[-1])))
    lit = np.minimum(colours * gain.astype(np.float32) * tint.astype(np.float32), 255)
    behind = np.array([convert(_random_square(scenes, side, rng)) for _ in range(copies)]).reshape(colours.shape)
    patterns = _filtered((behind + cover * (lit - behind)).astype(np.uint8), filter_)
    share = cv2.resize(cover.mean(0), (filter_.cells + 2,) * 2, interpolation=cv2.INTER_AREA)
    return patterns, share[1:-1, 1:-1]


def rolled(patterns: Array, roll: float, harmonics: Sequence[int] = ()) -> Array:
    """The patterns that the same objects would give if turned clockwise by `roll` radians."""
    count, cells, _, channels = patterns.shape
    turn = cv2.getRotationMatrix2D(((cells - 1) / 2,) * 2, -np.degrees(roll), 1)
    impulses = np.eye(cells * cells, dtype=np.float32).reshape(-1, cells, cells)
    flags = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
    mixing = np.array([cv2.warpAffine(each, turn, (cells, cells), **flags).ravel() for each in impulses]).T
    spin = np.eye(channels, dtype=np.float32)
    for pair, harmonic in enumerate(harmonics):
        cos, sin = np.cos(harmonic * roll), np.sin(harmonic * roll)
        spin[2 * pair : 2 * pair + 2, 2 * pair : 2 * pair + 2] = [[cos, sin], [-sin, cos]]
    return np.asarray(mixing @ patterns.reshape(count, -1, channels) @ spin).reshape(patterns.shape)


def _pixels(windows: Array, filter_: Filter) -> Array:
    """(N, 2, side, side): where each window's samples lie, with a margin of one cell for the filter."""
    side = (filter_.cells + 2) * filter_.cell_px
    line = (np.arange(side, dtype=np.float32) - (side - 1) / 2) / pixels_a_radius(filter_)
    x, y, radius, roll = windows.astype(np.float32).T[..., None, None]
    cos, sin = radius * np.cos(roll), radius * np.sin(roll)
    return np.stack([(x + cos * line) - sin * line[:, None], (y + sin * line) + cos * line[:, None]], axis=1)


def _filtered(patches: Array, filter_: Filter) -> Array:
    cells = filter_.apply(np.concatenate(list(patches)).squeeze())
    return cells.reshape(len(patches), filter_.cells + 2, filter_.cells + 2, -1)[:, 1:-1, 1:-1]


def _random_square(scenes: Sequence[Image], side: int, rng: np.random.Generator) -> Image:
    scene = scenes[int(rng.integers(len(scenes)))]
    top, left = rng.integers(scene.shape[0] - side + 1), rng.integers(scene.shape[1] - side + 1)
    return scene[top : top + side, left : left + side]
