"""Detections drawn on their picture."""

import colorsys
import zlib
from collections.abc import Iterable

import cv2
import numpy as np

from turnsight.recognition.detection import Detection
from turnsight_imaging.arrays import Array, Image, Pose
from turnsight_imaging.camera import Camera, as_camera
from turnsight_imaging.pictures import as_bgr, as_picture
from turnsight_imaging.rigid import transform

Colour = tuple[int, int, int]
AXIS_COLOURS: tuple[Colour, ...] = ((40, 40, 230), (40, 200, 40), (240, 110, 30))
"""x, y and z in BGR: red, green and blue, as in RViz."""

_FAR_PX = 10**6  # OpenCV takes only 32-bit coordinates.


def annotate(image: Image, detections: Iterable[Detection], camera: Camera | Array | None = None) -> Image:
    """A BGR copy of the picture with each detection's box, name and score, and its axes if it has a pose."""
    canvas, camera = as_bgr(as_picture(image)).copy(), as_camera(camera)
    for found in reversed(list(detections)):
        number = "" if found.id is None else f" #{found.id}"
        draw_box(canvas, found.box, f"{found.name}{number} {found.score:.2f}", colour_of(found.name))
        if found.pose is not None and camera is not None:
            draw_axes(canvas, found.pose, camera, 0.5 * max(found.box[2:]) * found.pose[2, 3] / camera.focal_px)
    return canvas


def colour_of(name: str) -> Colour:
    """A light BGR colour that a name keeps from run to run."""
    red, green, blue = colorsys.hsv_to_rgb(zlib.crc32(name.encode(errors="replace")) % 360 / 360, 0.65, 255)
    return round(blue), round(green), round(red)


def draw_box(canvas: Image, box: Iterable[float], label: str, colour: Colour) -> None:
    """Draw a box (x, y, width, height), with a label that stays inside the picture."""
    x, y, width, height = (int(np.clip(round(value), -_FAR_PX, _FAR_PX)) for value in box)
    line = _line_width(canvas)
    cv2.rectangle(canvas, (x, y), (x + width - 1, y + height - 1), colour, line)
    if not label:
        return
    font, scale, stroke = cv2.FONT_HERSHEY_SIMPLEX, 0.22 * max(line, 2), max(line // 2, 1)
    (text_width, text_height), descent = cv2.getTextSize(label, font, scale, stroke)
    left, bottom = max(min(x, canvas.shape[1] - text_width - 4), 0), max(y, text_height + descent + 2)
    cv2.rectangle(canvas, (left, bottom - text_height - descent - 2), (left + text_width + 4, bottom), colour, -1)
    cv2.putText(canvas, label, (left + 2, bottom - descent), font, scale, (0, 0, 0), stroke, cv2.LINE_AA)


def draw_axes(canvas: Image, camera_from_object: Pose, camera: Camera, length_m: float, line_px: int = 0) -> None:
    """Draw the object's origin and axes."""
    points = transform(np.vstack([np.zeros(3), np.eye(3) * length_m]), camera_from_object)
    if points[:, 2].min() <= 0:
        return
    origin, *tips = map(tuple, camera.project(points).clip(-_FAR_PX, _FAR_PX).round().astype(int).tolist())
    line = line_px or _line_width(canvas)
    for axis in np.argsort(-points[1:, 2]):
        cv2.line(canvas, origin, tips[axis], (255, 255, 255), line + 2, cv2.LINE_AA)
        cv2.line(canvas, origin, tips[axis], AXIS_COLOURS[axis], line, cv2.LINE_AA)


def _line_width(canvas: Image) -> int:
    return int(max(round(max(canvas.shape[:2]) / 400), 1))
