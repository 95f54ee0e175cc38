"""Calibration files, as ROS and OpenCV save them."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from turnsight.sources.files import naming, read_text, write_atomically
from turnsight_imaging.arrays import Array
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

_CURE = "give the YAML file that ROS's camera_calibration or OpenCV wrote"


def read_calibration(path: Path | str) -> Camera:
    """The camera in a ROS calibration file, an OpenCV `FileStorage` file or a printed `CameraInfo`, in YAML or JSON."""
    import yaml

    path = Path(path).expanduser()
    # OpenCV's first line is not valid YAML. BaseLoader passes over its tags, and builds only text, lists and maps.
    text = re.sub(r"^\s*%YAML.*", "", read_text(path, limit_mb=2)).expandtabs(2)
    with naming(path):
        try:
            entries = next(yaml.load_all(text, yaml.BaseLoader))
            return _camera({re.sub(r"[\W_]", "", key).lower(): value for key, value in entries.items()})
        except (yaml.YAMLError, ArithmeticError, AttributeError, RecursionError, StopIteration, TypeError, ValueError):
            raise Error(f"The file is damaged, or is not a calibration: {_CURE}.") from None


def _camera(entries: dict[str, Any]) -> Camera:
    def first(*names: str) -> Any:
        return next((entries[name] for name in names if name in entries), None)

    matrix = first("cameramatrix", "k", "camk", "intrinsicmatrix", "mtx")
    if matrix is None:
        raise Error(f"The file has no camera_matrix: {_CURE}.")
    if first("distortionmodel") in ("equidistant", "fisheye") or first("fisheyemodel") in ("1", "true"):
        raise Error("The calibration is of the fisheye model: rectify the pictures, or calibrate with plumb_bob.")
    distortion = _numbers(first("distortioncoefficients", "d", "distcoeffs", "distcoeff", "distortion", "dist") or [])
    if not any(distortion[8:]):  # OpenCV pads the rational model with zeros, to 14 numbers.
        distortion = distortion[:8]
    width, height = (int(float(first(f"image{side}", side) or 0)) for side in ("width", "height"))
    return Camera(np.array(_numbers(matrix)), np.array(distortion), (width, height) if width and height else None)


def _numbers(entry: Any) -> list[float]:
    """A matrix's numbers, whether they stand in one list, in rows or under `data`."""
    rows = entry.get("data") if isinstance(entry, dict) else entry
    if not isinstance(rows, list) or len(rows) > 16:
        raise ValueError
    return [float(value) for row in rows for value in (row if isinstance(row, list) else [row])]


def write_calibration(path: Path, camera: Camera, overwrite: bool = True) -> None:
    """Save a camera that knows its size as ROS's camera_calibration does, so that drivers can load it too."""
    import yaml

    def matrix(values: Array) -> dict[str, Any]:
        return {"rows": len(values), "cols": values.shape[1], "data": values.ravel().tolist()}

    distortion, (width, height) = (
        np.pad(camera.distortion, (0, max(5 - len(camera.distortion), 0))),
        camera.size or (0, 0),
    )
    entries = {
        "image_width": width,
        "image_height": height,
        "camera_name": "camera",
        "camera_matrix": matrix(camera.matrix),
        "distortion_model": "plumb_bob" if len(distortion) == 5 else "rational_polynomial",
        "distortion_coefficients": matrix(distortion[None]),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(np.c_[camera.matrix, np.zeros(3)]),
    }
    write_atomically(path, yaml.safe_dump(entries, sort_keys=False, default_flow_style=None).encode(), overwrite)


def camera_resized(camera: Camera, old: tuple[int, ...], new: tuple[int, ...]) -> Camera:
    """The camera whose pictures are this one's, resized from one (width, height) to another."""
    x, y = np.divide(new, old)
    stretch = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
    return Camera(stretch @ camera.matrix, camera.distortion, (new[0], new[1]))
