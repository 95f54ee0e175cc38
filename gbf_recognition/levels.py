"""A picture's cells at each zoom of the scan."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from gbf_recognition.filters import Filter
from gbf_recognition.patterns import ZOOM_STEP, pixels_a_radius
from gbf_recognition.tones import tone_bins
from turnsight_imaging.arrays import Array
from turnsight_imaging.pyramid import Pyramid

# How far a window may hang over the frame's edge, in cells.
_OVERHANG = 2
_USUAL_RADIUS_PX = 40


@dataclass(frozen=True, eq=False)
class Level:
    """The picture at one zoom.

    Attributes:
        cells: (rows, columns, channels): the filtered picture.
        bins: (rows, columns): the bins of their tones.
        origin: The pixel at the middle of the first window.
        stride: The pixels from one window to the next, in x and y.
        radius: The radius in pixels of the circle that a window holds.
    """

    cells: Array
    bins: Array
    origin: Array
    stride: Array
    radius: float

    @property
    def prior(self) -> float:
        """What a hit here adds to its score. Small windows are many, so more of them score high by chance."""
        return min(max(math.log(self.radius / _USUAL_RADIUS_PX), -1), 1)


def zoom_levels(picture: Pyramid, filter_: Filter, min_radius_px: float, max_radius_px: float) -> Iterator[Level]:
    """The levels whose windows hold circles in a range of radii, as far as such windows fit the picture."""
    margin = _OVERHANG * filter_.cell_px
    count = max(round(math.log(max(max_radius_px / min_radius_px, 1), ZOOM_STEP)), 1)
    for radius in min_radius_px * ZOOM_STEP ** (np.arange(count) + 0.5):
        step = radius / pixels_a_radius(filter_)
        source, scale = picture.level_for(step)
        size = np.round(np.array(source.shape[1::-1]) / (step * scale)).astype(int)
        if size.min() + 2 * margin < (filter_.cells + 2) * filter_.cell_px:
            return
        shrunk = cv2.copyMakeBorder(cv2.resize(source, size.tolist()), *[margin] * 4, cv2.BORDER_REPLICATE)
        steps = np.array(source.shape[1::-1]) / size
        origin = ((filter_.cells * filter_.cell_px / 2 - margin) * steps - 0.5) / scale
        cells = filter_.apply(shrunk)
        yield Level(cells, tone_bins(cells, filter_), origin, filter_.cell_px * steps / scale, radius)


def all_windows(cells: Array, side: int) -> Array:
    """(rows, columns, side, side · channels): every window of a contiguous grid of cells, with nothing copied."""
    rows, columns = cells.shape[:2]
    shape = rows - side + 1, columns - side + 1, side, side * cells[0, 0].size
    return as_strided(cells, shape, (*cells.strides[:2], cells.strides[0], cells.itemsize), writeable=False)
