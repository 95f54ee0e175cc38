"""Showing the user the outlines that teaching refused."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from turnsight.sources.picture_files import write_picture
from turnsight_imaging.arrays import Image, Mask
from turnsight_imaging.pictures import as_bgr

_ROWS, _COLUMNS, _WIDTH_PX = 3, 4, 480


def write_contact_sheet(pictures: Sequence[Image], masks: Sequence[Mask]) -> Path:
    """Save some of the pictures with their masks' outlines, where they outlast the program."""
    size, tiles = (_WIDTH_PX, -(-_WIDTH_PX * pictures[0].shape[0] // pictures[0].shape[1])), []
    for index in np.linspace(0, len(pictures) - 1, _ROWS * _COLUMNS).astype(int):
        tile = cv2.resize(as_bgr(pictures[index]), size, interpolation=cv2.INTER_AREA)
        mask = cv2.resize(masks[index].astype(np.uint8), size)
        tile[cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0] = 255, 0, 255
        tiles.append(tile)
    path = Path(tempfile.mkdtemp(prefix="turnsight-"), "outlines.jpg")
    write_picture(path, np.vstack([np.hstack(tiles[row * _COLUMNS :][:_COLUMNS]) for row in range(_ROWS)]))
    return path
