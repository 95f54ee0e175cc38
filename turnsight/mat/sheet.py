"""The mat's design: a ring of markers around a fine chequer, which shows up any plain colour in front of it.

Its frame has the origin in the middle, x to the right and y up the page, and z out of the paper.
"""

import io
from functools import cache
from typing import Any

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.errors import Error

PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
BAR_MM = 150.0
SQUARE_MM = 4
_TILE_MM, _MARKER_CELL_MM = 24, 3  # A marker's six cells, and a white one on each side.
_COLUMNS, _ROWS = 8, 10
SIZE_MM = _COLUMNS * _TILE_MM, _ROWS * _TILE_MM
_TILES = [(x, y) for y in range(_ROWS) for x in range(_COLUMNS) if x in (0, _COLUMNS - 1) or y in (0, _ROWS - 1)]


def dictionary() -> Any:
    """The markers' codes."""
    if not hasattr(cv2, "aruco"):
        raise Error("This OpenCV has no ArUco module, which the mat needs: install OpenCV 4.7 or later.")
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)


@cache
def pattern() -> Image:
    """The print, at one pixel for each millimetre."""
    y, x = np.indices(SIZE_MM[::-1]) // SQUARE_MM
    picture: Image = ((x + y) % 2 * 255).astype(np.uint8)
    for number, (column, row) in enumerate(_TILES):
        bits = np.unpackbits(dictionary().bytesList[number].ravel()[:2]).reshape(4, 4)
        cells = np.pad(np.pad(bits * 255, 1), 1, constant_values=255)
        tile = picture[row * _TILE_MM : (row + 1) * _TILE_MM, column * _TILE_MM : (column + 1) * _TILE_MM]
        tile[:] = cells.repeat(_MARKER_CELL_MM, 0).repeat(_MARKER_CELL_MM, 1)
    return picture


def marker_centres_m(scale: float) -> Array:
    """(N, 3), by the markers' numbers, on a print of `scale` times the intended size."""
    across, down = ((np.array(_TILES) + 0.5) * _TILE_MM - np.array(SIZE_MM) / 2).T
    return np.asarray(np.c_[across, -down, np.zeros(len(down))] * scale / 1000)


def pdf(paper: str) -> bytes:
    """The page to print, with its scale bar."""
    from matplotlib.figure import Figure
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    (width, height), (half_x, half_y) = PAPERS_MM[paper], np.array(SIZE_MM) / 2
    figure = Figure((width / 25.4, height / 25.4))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-width / 2, width / 2), ylim=(-height / 2, height / 2))
    axes.axis("off")
    # One path of many rectangles prints with no seams between them.
    rows, ends = np.nonzero(np.diff(np.pad(pattern() == 0, ((0, 0), (1, 1))).astype(int)))
    left, right, top = ends[::2] - half_x, ends[1::2] - half_x, half_y - rows[::2]
    corners = np.array([(left, top), (right, top), (right, top - 1), (left, top - 1)]).transpose(2, 0, 1)
    axes.add_patch(PathPatch(Path.make_compound_path_from_polys(corners), facecolor="black", linewidth=0))
    axes.errorbar(0, -half_y - 4, xerr=BAR_MM / 2, color="black", linewidth=0.6, capsize=4, capthick=0.4)
    advice = f"Print at actual size. If this bar is not {BAR_MM:g} mm long, give its length with --bar-mm."
    axes.text(0, -half_y - 9, advice, ha="center", size=8)
    axes.text(0, half_y + 4, "Turnsight mat. Keep it flat, and stand the object in the middle.", ha="center", size=8)
    data = io.BytesIO()
    figure.savefig(data, format="pdf", metadata={"CreationDate": None})
    return data.getvalue()
