"""The demo's picture and animation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from turnsight import Mesh
from turnsight.drawing import colour_of, draw_axes
from turnsight.ros.demo.operator import Sight
from turnsight.sources.files import naming
from turnsight_imaging.arrays import Image
from turnsight_imaging.rigid import transform

_FRAME_MS = 120
_AXES_M = 0.05
_FRACTION_BITS = 4


def drawn(sight: Sight, hulls: Mapping[str, Mesh]) -> Image:
    """The frame, with the taught shape's outline, the axes and the name of each object found."""
    canvas = sight.image.copy()
    for name, pose in sight.found:
        pixels = sight.camera.project(transform(hulls[name].vertices, pose))
        shadow = np.zeros(canvas.shape[:2], np.uint8)
        for triangle in np.rint(pixels * 2**_FRACTION_BITS).astype(np.int32)[hulls[name].faces]:
            cv2.fillConvexPoly(shadow, triangle, 1, shift=_FRACTION_BITS)
        outlines = cv2.findContours(shadow, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_KCOS)[0]
        cv2.polylines(canvas, outlines, True, (255, 255, 255), 2, cv2.LINE_AA)
        draw_axes(canvas, pose, sight.camera, _AXES_M)
        captioned(canvas, name, (int(pixels[:, 0].min()), int(pixels[:, 1].min()) - 24), colour_of(name))
    return canvas


def captioned(canvas: Image, text: str, corner: tuple[int, int] = (0, 0), ground: Sequence[int] = (255,) * 3) -> Image:
    """Write on a picture, and return it."""
    font, (x, y) = cv2.FONT_HERSHEY_SIMPLEX, corner
    cv2.rectangle(canvas, corner, (x + cv2.getTextSize(text, font, 0.5, 1)[0][0] + 10, y + 20), ground, -1)
    cv2.putText(canvas, text, (x + 5, y + 15), font, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    return canvas


def poster(overview: Image, lessons: Sequence[Image], result: Image) -> Image:
    """The cell, a column of teaching views, and a scored frame, side by side."""
    height = len(result)
    columns = [captioned(overview, "The cell"), captioned(result.copy(), "Found among others")]
    if lessons:
        squares = [each[:, (each.shape[1] - len(each)) // 2 :][:, : len(each)] for each in lessons[:3]]
        column = cv2.resize(np.vstack(squares), (height // len(squares), height), interpolation=cv2.INTER_AREA)
        columns.insert(1, captioned(column, "Shown once"))
    return np.hstack([np.pad(each, ((0, 0), (2, 2), (0, 0)), constant_values=255) for each in columns])


def write_animation(path: Path, frames: Sequence[Image]) -> None:
    """A GIF at three quarters of the frames' size."""
    smaller = (cv2.resize(each, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA) for each in frames)
    pictures = [PIL.Image.fromarray(cv2.cvtColor(each, cv2.COLOR_BGR2RGB)) for each in smaller]
    first, *rest = (each.quantize(method=PIL.Image.Quantize.FASTOCTREE) for each in pictures)
    with naming(path):
        first.save(path, save_all=True, append_images=rest, duration=_FRAME_MS, loop=0)
