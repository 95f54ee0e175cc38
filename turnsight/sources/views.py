"""The views of one object, from any kind of source."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from turnsight.sources import bop, folders, mesh
from turnsight.sources.calibration import camera_resized
from turnsight.sources.empties import cut_against, cut_against_matching
from turnsight.sources.files import naming
from turnsight.sources.frame import Reading, check_view_count
from turnsight.sources.frames import read_frames
from turnsight.sources.kinds import bag_files, is_video
from turnsight.sources.picture_files import read_picture
from turnsight.sources.video import stepped_frames
from turnsight_imaging.arrays import Array
from turnsight_imaging.camera import Camera, as_camera
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.segmentation import has_plain_backdrop, resized_mask
from turnsight_imaging.view import View

_KEPT_SIDE_PX = 2048  # Larger views are shrunk as they are read. Models hold far less detail than this.


def read_views(
    path: Path | str,
    camera: Camera | Array | None = None,
    progress: Progress = silent,
    reading: Reading | None = None,
) -> list[View]:
    """The views in a folder of photographs, a `views.csv`, a BOP scene, a bag, a video or a mesh file.

    `camera` serves the views that have no calibration of their own. A view has a mask if the
    source gives one, or has pictures of the empty cell. The others have a plain backdrop.
    """
    path, camera, reading = Path(path).expanduser(), as_camera(camera), reading or Reading()
    with naming(path):
        path.stat()
        if path.suffix.lower() in mesh.MESH_SUFFIXES and path.is_file():
            return mesh.mesh_views(path, progress)
        if is_taken_on_mat(path, reading):
            return _mat_views(path, camera, reading, progress)
        unread = _unread_views(path, reading, progress)
        check_view_count(len(unread))
        if isinstance(first := next(iter(unread), None), bop.Shot) and first.entry.bar_mm:
            return _mat_views(path, first.camera, replace(reading, bar_mm=first.entry.bar_mm), progress)
        views = [_shrunk(_calibrated(each.read(), camera)) for each in reporting(unread, "Reading views", progress)]
        return _at_one_size(_separated(views, unread, path, reading, progress))


def is_taken_on_mat(path: Path, reading: Reading) -> bool:
    """Whether a source is a video or a folder of pictures that has no angles, and shows the printed mat."""
    is_folder = path.is_dir() and not bop.is_scene(path) and not bag_files(path)
    if reading.step_deg is not None or not (is_video(path) or (is_folder and folders.lacks_angles(path))):
        return False
    from turnsight.mat.views import shows_mat

    return shows_mat(path, reading)


def _mat_views(path: Path, camera: Camera | None, reading: Reading, progress: Progress) -> list[View]:
    from turnsight.mat.views import mat_views  # only the mat needs its libraries

    return mat_views(path, camera, reading, progress)


class _Unread(Protocol):
    def read(self) -> View: ...


def _unread_views(path: Path, reading: Reading, progress: Progress) -> Sequence[_Unread]:
    if bop.is_scene(path):
        return bop.shots_in(path, reading.object_id)[:: reading.stride]
    if is_video(path) or (bag_files(path) and reading.step_deg):
        return stepped_frames(read_frames(path, reading), reading)
    if bag_files(path):
        from turnsight.sources.bag_views import placed_frames

        return placed_frames(path, reading, progress)[:: reading.stride]
    if path.is_dir():
        return folders.photographs_in(path, reading.step_deg)[:: reading.stride]
    if path.suffix.lower() == ".csv":
        return folders.photographs_listed(path)[:: reading.stride]
    raise Error("One such file can't teach an object: give a folder of views, a BOP scene, a bag, a video or a mesh.")


def _separated(
    views: list[View], unread: Sequence[_Unread], path: Path, reading: Reading, progress: Progress
) -> list[View]:
    """The views, cut against the empty cell if it was recorded. Otherwise their backdrop must be plain."""
    bare = [view for view in views if view.mask is None]
    if not bare:
        return views
    named = [each.entry.empty_path for each in unread if isinstance(each, bop.Shot) and each.entry.empty_path]
    if reading.empty:
        return cut_against_matching(views, Path(reading.empty).expanduser(), reading, progress)
    if len(named) == len(views):
        return cut_against(views, list(map(cache(read_picture), named)), progress)
    if (path / bop.EMPTY).is_dir():
        return cut_against_matching(views, path / bop.EMPTY, reading, progress)
    sample = bare[:: len(bare) // 20 + 1]
    if sum(has_plain_backdrop(view.image) for view in sample) < len(sample) / 4:
        raise Error(
            "The backdrop is not plain, so it would be taught as part of the object: use a plain one, give masks, "
            "or give a picture from the same place without the object, with --empty."
        )
    return views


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
    camera = camera and camera_resized(camera, view.image.shape[1::-1], (width, height))
    method = cv2.INTER_AREA if width < view.image.shape[1] else cv2.INTER_CUBIC
    mask = None if view.mask is None else resized_mask(view.mask, width, height)
    return replace(view, image=cv2.resize(view.image, (width, height), interpolation=method), mask=mask, camera=camera)
