"""Views of an object on the mat, from photographs or video: sharp, with no hand in them, and in metres."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from turnsight.contact_sheet import write_contact_sheet
from turnsight.mat import sheet
from turnsight.mat.cutting import Cut, cut_from_mat
from turnsight.mat.locating import Calibration, Sighting, calibrate, locate, sight
from turnsight.sources.calibration import camera_resized
from turnsight.sources.files import naming
from turnsight.sources.frame import Reading
from turnsight.sources.frames import read_frames
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.consensus import Sight, common_volume
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_grey
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.rigid import rigid, viewpoint
from turnsight_imaging.segmentation import window_around, working_copy
from turnsight_imaging.view import View

_CALIBRATING_FRAMES, _MOST_FRAMES = 40, 600  # More frames than these cost time, and add nothing.
_PATCH_DEG = 8  # Of the frames from one patch of directions, only the sharpest is kept.
_LEAST_SHARPNESS = 0.6  # As a share of the median.
_LEAST_VIEWS = 12
_MOST_STRAY, _MOST_MISSING = 0.2, 0.15  # Shares of the agreed silhouette, by which a view's mask may differ from it.
_log = logging.getLogger(__name__)


def shows_mat(path: Path, reading: Reading) -> bool:
    """Whether the mat is seen in any of a few frames."""
    return hasattr(cv2, "aruco") and any(sight(picture) for _, picture in _pictures(path, reading, 6, None))


def calibrate_from(path: Path, reading: Reading, progress: Progress = silent) -> Calibration:
    """The camera that took a source's pictures of the mat."""
    pictures = _pictures(path, reading, _CALIBRATING_FRAMES, None, "Calibrating", progress)
    with naming(path):
        return calibrate(filter(None, (sight(picture) for _, picture in pictures)), reading.bar_mm / sheet.BAR_MM)


def mat_views(path: Path, camera: Camera | None, reading: Reading, progress: Progress) -> list[View]:
    """Calibrated views with masks, without distortion. The origin is the middle of the object's box, and z is up."""
    camera, scale = camera or calibrate_from(path, reading, progress).camera, reading.bar_mm / sheet.BAR_MM
    views = _sharp_views(_pictures(path, reading, _MOST_FRAMES, camera, "Finding the mat", progress), camera, scale)
    _check_count(views)
    cuts = [cut_from_mat(*_placed(view), scale) for view in reporting(views, "Cutting out the object", progress)]
    views, points = _agreeing(views, cuts)
    _check_count(views)
    for advice in _coverage_advice(views):
        _log.warning("%s: %s", path, advice)
    points[:, 2] = points[:, 2].clip(0)
    mat_from_object = rigid(np.eye(3), (points.min(0) + points.max(0)) / 2)
    return [replace(view, pose=_placed(view)[2] @ mat_from_object, table_z_m=-mat_from_object[2, 3]) for view in views]


def _placed(view: View) -> tuple[Image, Camera, Array]:
    assert isinstance(view.camera, Camera) and view.pose is not None
    return view.image, view.camera, view.pose


def _pictures(
    path: Path, reading: Reading, most: int, camera: Camera | None, stage: str = "", progress: Progress = silent
) -> Iterator[tuple[str, Image]]:
    """Evenly chosen pictures with their labels, all lying the same way: a phone that looks down guesses which is up."""
    frames, size = read_frames(path, reading), camera and camera.size
    every = -(-frames.total // most) or 1
    for done, frame in enumerate(islice(frames, 0, None, every)):
        progress(stage, done * every, frames.total)
        picture = frame.image
        size = size or picture.shape[1::-1]
        yield (
            frame.place(path),
            cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE) if picture.shape[:2] == size != size[::-1] else picture,
        )


def _sharp_views(pictures: Iterator[tuple[str, Image]], camera: Camera, scale: float) -> list[View]:
    best: dict[tuple[int, int], tuple[float, View]] = {}
    for label, picture in pictures:
        with naming(label):
            camera.check_size(picture.shape[1], picture.shape[0])
        if (sighting := sight(picture)) is None or (pose := locate(sighting, camera, scale)) is None:
            continue
        (azimuth, elevation), small = viewpoint(pose), working_copy(picture)
        row = round(elevation / _PATCH_DEG)
        patch = row, int(azimuth * np.cos(np.radians(row * _PATCH_DEG)) / _PATCH_DEG)
        sharpness = _sharpness(small, sighting)
        if sharpness > best.get(patch, (0, None))[0]:
            lens = camera_resized(camera, picture.shape[1::-1], small.shape[1::-1])
            best[patch] = sharpness, View(small, camera=lens, pose=pose, label=label)
    least = _LEAST_SHARPNESS * np.median([sharpness for sharpness, _ in best.values()] or [0])
    return [_undistorted(view) for sharpness, view in best.values() if sharpness >= least]


def _sharpness(picture: Image, sighting: Sighting) -> float:
    """The steepness of the mat's edges in the direction where they are most blurred, as a share of their contrast."""
    x, y, width, height = cv2.boundingRect((sighting.pixels * picture.shape[1] / sighting.size[0]).astype(np.float32))
    mat = as_grey(picture[max(y, 0) : y + height + 2, max(x, 0) : x + width + 2])
    pairs = (
        (mat[:, 1:], mat[:, :-1], 1),
        (mat[1:], mat[:-1], 1),
        (mat[1:, 1:], mat[:-1, :-1], 2),
        (mat[1:, :-1], mat[:-1, 1:], 2),
    )
    steepness = min(np.quantile(cv2.absdiff(a, b)[::3, ::3], 0.98) / squared**0.5 for a, b, squared in pairs)
    return float(steepness / (np.ptp(np.quantile(mat[::3, ::3], [0.05, 0.95])) + 1))


def _undistorted(view: View) -> View:
    picture, camera, _ = _placed(view)
    if not camera.distortion.any():
        return view
    size = picture.shape[1], picture.shape[0]
    maps = cv2.initUndistortRectifyMap(camera.matrix, camera.distortion, None, camera.matrix, size, cv2.CV_16SC2)
    straight = cv2.remap(picture, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return replace(view, image=straight, camera=Camera(camera.matrix, size=size))


def _agreeing(views: list[View], cuts: list[Cut]) -> tuple[list[View], Array]:
    """The views whose masks show the object that they all agree on and nothing else, and that object's surface."""
    filled = [(view, cut, window_around(cut.mask, 40)) for view, cut in zip(views, cuts, strict=True) if cut.mask.any()]
    sights = [Sight.through(*_placed(view)[1:], cut.mask[window], window) for view, cut, window in filled]
    points, step_m = common_volume(sights) if len(sights) >= _LEAST_VIEWS else (np.zeros((0, 3)), 0.0)
    points = points[points[:, 2] > -step_m]
    if not len(points) or points[:, 2].max() < 0.002:
        raise Error("No object stands out from the mat: stand one in the middle, and keep it still on the paper.")
    kept, doubted = [], len(views) - len(filled)
    for view, cut, _ in filled:
        whole = Sight(*_placed(view)[1:], cut.mask)
        reach_px = whole.reach_px(points, step_m)
        outer = whole.covered(points, 2 * reach_px)
        inner = cv2.erode(outer.view(np.uint8), np.ones((3, 3)), iterations=4 * reach_px).view(bool)
        if (inner & ~cut.mask).sum() > _MOST_MISSING * outer.sum():
            doubted += 1
        elif ((cut.mask | cut.hidden) & ~outer).sum() <= _MOST_STRAY * outer.sum():  # Otherwise, a hand.
            kept.append(replace(view, mask=(cut.mask & outer) | inner))
    if doubted > len(views) / 4 or len(kept) < 0.6 * len(views):
        shown = write_contact_sheet([view.image for view in views], [cut.mask for cut in cuts])
        raise Error(
            f"The object's outlines disagree from view to view (see {shown}): "
            "use a plain table of another colour, look down on it more steeply, and keep it still on the mat."
        )
    return kept, points


def _check_count(views: list[View]) -> None:
    if len(views) < _LEAST_VIEWS:
        raise Error(
            f"Only {len(views)} views from different sides are sharp and show the mat with no hand on it, and "
            f"{_LEAST_VIEWS} are needed: go all round the object, more slowly, with the whole mat in the frame."
        )


def _coverage_advice(views: list[View]) -> Iterator[str]:
    azimuths, elevations = np.array(sorted(viewpoint(_placed(view)[2]) for view in views)).T
    if (gap_deg := np.diff(azimuths, append=azimuths[0] + 360).max()) > 50:
        yield f"The views leave out {gap_deg:.0f} degrees of the turn, where it won't be found: add some from there."
    if np.ptp(elevations) < 15:
        yield (
            f"All views look down at about {np.median(elevations):.0f} degrees, so it will be found only from near "
            "that height: add a turn from 20 degrees higher or lower."
        )
