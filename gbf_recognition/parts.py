"""Parts: smaller circles within a view. One of them still answers when the rest of the object is hidden."""

import numpy as np

from gbf_recognition.isodata import cluster_means, isodata
from turnsight_imaging.arrays import Array, Image

_PARTS = 3
# As a share of the whole circle's radius. Smaller parts bear more cover, but look like more other things.
_PART_RADIUS = 0.62
# The parts sit a little outside the middles of their regions, so that each holds a stretch of the outline.
_OUTWARD = 1.1
_SAMPLE_EVERY_PX = 4


def part_circles(cut_out: Image, radius_px: float) -> Array:
    """(parts, 3): x, y and radius of a view's parts, from its middle and in radii of the object's circle."""
    cover = cut_out[::_SAMPLE_EVERY_PX, ::_SAMPLE_EVERY_PX, -1]
    pixels = np.argwhere(cover >= cover.max() / 2)[:, ::-1] * _SAMPLE_EVERY_PX
    places = (pixels - (len(cut_out) - 1) / 2) / radius_px
    middles = cluster_means(places, isodata(places, 0.0, max_clusters=_PARTS))
    return np.column_stack([_OUTWARD * middles, np.full(len(middles), _PART_RADIUS)])
