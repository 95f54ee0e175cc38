"""The views of one object, from any kind of source."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from turnsight.sources import bop, folders, mesh
from turnsight.sources.files import naming
from turnsight.sources.frame import Reading, check_view_count
from turnsight_imaging.arrays import Array
from turnsight_imaging.camera import Camera, as_camera
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.segmentation import resized_mask
from turnsight_imaging.view import View

_KEPT_SIDE_PX = 2048  # Larger views are shrunk as they are read. Models hold far less detail than this.
_STAGE = "Reading views"


def read_views(
    path: Path | str,
    camera: Camera | Array | None = None,
    progress: Progress = silent,
    reading: Reading | None = None,
) -> list[View]:
    """The views in a folder of photographs, a `views.csv` or a BOP scene.

    `camera` serves the views that have no calibration of their own. A view has a mask only if
    the source gives one.
    """
    path, camera = Path(path).expanduser(), as_camera(camera)
    with naming(path):
        path.stat()
        views = [_shrunk(_calibrated(view, camera)) for view in _views(path, reading or Reading(), progress)]
    return _at_one_size(views)


def _views(path: Path, reading: Reading, progress: Progress) -> Iterable[View]:
    if path.suffix.lower() in mesh.MESH_SUFFIXES and path.is_file():
        return mesh.mesh_views(path, progress)
    if bop.is_scene(path):
        shots = bop.shots_in(path, reading.object_id)
        check_view_count(len(shots))
        return (shot.read() for shot in reporting(shots, _STAGE, progress))
    if path.is_dir():
        photographs = folders.photographs_in(path, reading.step_deg)
    elif path.suffix.lower() == ".csv":
        photographs = folders.photographs_listed(path)
    else:
        raise Error("One such file can't teach an object: give a folder of views, or a BOP scene.")
    check_view_count(len(photographs))
    return (photograph.read() for photograph in reporting(photographs, _STAGE, progress))


def _calibrated(view: View, camera: Camera | None) -> View:
    if camera is None or view.camera is not None:
        return view
    with naming(view.label):
        camera.check_size(view.image.shape[1], view.image.shape[0])
    return replace(view, camera=camera)


def _shrunk(view: View) -> View:
    scale = _KEPT_SIDE_PX / max(view.image.shape[:2])
    return view if scale >= 1 else _resized(view, *(max(round(side * scale), 1) for side in view.image.shape[1::-1]))


def _at_one_size(views: list[View]) -> list[View]:
    """Bring uncalibrated views that differ only in resolution to the median one, so the object keeps its size."""
    sizes = np.array([view.image.shape[1::-1] for view in views])
    width, height = sizes[np.argsort(sizes[:, 0])[(len(sizes) - 1) // 2]].tolist()
    one_shape = np.allclose(sizes[:, 0] / sizes[:, 1], width / height, rtol=0.01)
    if not one_shape or any(view.camera is not None for view in views):
        return views
    return [view if view.image.shape[1] == width else _resized(view, width, height) for view in views]


def _resized(view: View, width: int, height: int) -> View:
    camera = as_camera(view.camera)
    if camera is not None:
        x, y = width / view.image.shape[1], height / view.image.shape[0]
        stretch = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        camera = Camera(stretch @ camera.matrix, camera.distortion, (width, height))
    method = cv2.INTER_AREA if width < view.image.shape[1] else cv2.INTER_CUBIC
    mask = None if view.mask is None else resized_mask(view.mask, width, height)
    return replace(view, image=cv2.resize(view.image, (width, height), interpolation=method), mask=mask, camera=camera)
