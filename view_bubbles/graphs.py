"""Grid graphs: where a view's vertices lie at each level of detail."""

import cv2
import numpy as np

from turnsight_imaging.arrays import Array
from view_bubbles.centring import REACH, CentredView

SPACING_PX = 4
"""The distance between vertices, in the pixels that the wavelets act on."""

FIELD_CELLS = 32
"""Depths and tracks are kept on a grid of this many cells a side."""

# A vertex belongs to the graph if the object covers this much of its surroundings, out of 255.
_LEAST_COVER = 24


def step_radii(cells: int) -> float:
    """The side of a wavelet's pixel, in radii, for a graph of this many cells a side."""
    return 2 * REACH / (cells * SPACING_PX)


def resampled(field: Array, cells: int) -> Array:
    """A field (cells, cells, ...) over a centred view, on another grid."""
    method = cv2.INTER_AREA if cells < len(field) else cv2.INTER_LINEAR
    flat = field.reshape(*field.shape[:2], -1)
    return np.asarray(cv2.resize(flat, (cells, cells), interpolation=method).reshape(cells, cells, *field.shape[2:]))


def on_object(view: CentredView, cells: int) -> Array:
    """(cells, cells) booleans: the cells that hold a vertex. They cover the object and its outline."""
    cover = resampled(view.pyramid.level_for(len(view.image) / cells / 4)[0][..., -1], cells)
    return np.asarray(cv2.GaussianBlur(cover, (3, 3), 0.5) > _LEAST_COVER)


def local_frames(field: Array, vertices: Array) -> Array:
    """(..., 3, N): a field (cells, cells, ...) at flat cell indices, and its change over a pixel in x and in y."""
    cells = len(field)
    flat = field.reshape(cells * cells, *field.shape[2:])
    row, column = np.divmod(vertices, cells)
    frames = [flat[vertices]]
    for place, stride in (column, 1), (row, cells):
        ahead, behind = place < cells - 1, place > 0
        change = flat[vertices + stride * ahead] - flat[vertices - stride * behind]
        frames.append((change.T / (SPACING_PX * (1.0 * ahead + behind))).T)
    return np.ascontiguousarray(np.moveaxis(np.array(frames, np.float32), (0, 1), (-2, -1)))


def patch_from_picture(frames: Array) -> tuple[Array, Array]:
    """What takes a shift in the picture to one along each patch's axes (B, 2, 2, N), and how long they are (B,).

    `frames` is (B, 2, 3, N). A patch that is seen edge-on, or from behind, gets a bounded inverse.
    """
    (a, b), (c, d) = np.moveaxis(frames[:, :, 1:], 0, 2)
    area = a * d - b * c
    typical = np.abs(area).mean(-1, keepdims=True) + 1e-6
    return np.moveaxis(np.array([[d, -b], [-c, a]]) / np.maximum(area, 0.3 * typical), 2, 0), np.sqrt(typical[:, 0])
