"""From the views that a user brings to segmented shots with poses."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from turnsight.contact_sheet import write_contact_sheet
from turnsight.settings import MOST_VIEWS
from turnsight_imaging.arrays import Image, Mask, Pose
from turnsight_imaging.camera import Camera, as_camera
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_bgr, as_picture
from turnsight_imaging.progress import Progress, reporting
from turnsight_imaging.rigid import inverse
from turnsight_imaging.segmentation import segment
from turnsight_imaging.view import View
from view_bubbles.centring import Shot, shot_from_angles
from view_bubbles.hull import bounding_sphere
from view_bubbles.tangency import mend_poses

# An object that covers fewer pixels than this has no look to learn.
_FEWEST_PIXELS = 30
# The hull bears a few wrong masks. With more of the outlines' tangents astray than this, the model would be wrong.
_MOST_ASTRAY = 0.3


def prepare_shots(views: Sequence[View], camera: Camera | None, progress: Progress) -> tuple[list[Shot], bool]:
    """Check and segment views. Also tells whether they are metric: all calibrated, and with poses."""
    if not 0 < len(views) <= MOST_VIEWS:
        raise Error(f"There are {len(views)} views to teach from: give from 1 to {MOST_VIEWS}.")
    if not all(isinstance(view, View) for view in views):
        raise Error("The source holds something other than views: give a path, or turnsight.View objects.")
    metric = all(view.pose is not None for view in views)
    shots = []
    for index, view in enumerate(reporting(views, "Segmenting", progress)):
        try:
            image = as_picture(view.image)
            mask = _mask(view, image)
            shots.append(_calibrated(view, image, mask, camera) if metric else _labelled(view, image, mask))
        except Error as error:
            raise Error(f"{view.label or f'View {index}'}: {error}") from None
    if any(shot.image.ndim == 3 for shot in shots):
        shots = [replace(shot, image=as_bgr(shot.image)) for shot in shots]
    return _agreeing(shots) if metric else shots, metric


def _agreeing(shots: list[Shot]) -> list[Shot]:
    """The shots, with their poses refined against their outlines. Those that fit no one object are refused."""
    shots, astray = mend_poses(shots, *bounding_sphere(shots))
    if astray > _MOST_ASTRAY:
        shown = write_contact_sheet([shot.image for shot in shots], [shot.mask for shot in shots])
        raise Error(
            f"The object's outlines disagree from view to view (see {shown}): keep it still before a backdrop of "
            "another colour, and check that each pose is camera from object, in metres."
        )
    return shots


def _mask(view: View, image: Image) -> Mask:
    mask = segment(image) if view.mask is None else np.asarray(view.mask) > 0
    if mask.shape != image.shape[:2]:
        raise Error(f"The mask's shape is {mask.shape}, but the picture's is {image.shape[:2]}: give one that fits.")
    if np.count_nonzero(mask) < _FEWEST_PIXELS:
        raise Error("No object stands out in the picture: use a plain backdrop of another colour, or give a mask.")
    return mask


def _labelled(view: View, image: Image, mask: Mask) -> Shot:
    if view.azimuth_deg is None or not math.isfinite(view.azimuth_deg):
        raise Error("The view has no azimuth: give every view its angle, or every view a camera and a pose.")
    if not -90 <= view.elevation_deg <= 90:
        raise Error(f"The elevation is {view.elevation_deg}: give degrees from -90 to 90.")
    return shot_from_angles(image, mask, view.azimuth_deg, view.elevation_deg)


def _calibrated(view: View, image: Image, mask: Mask, fallback: Camera | None) -> Shot:
    camera = as_camera(view.camera) or fallback
    if camera is None:
        raise Error("The view has a pose but no calibration: give a camera.")
    camera.check_size(*mask.shape[::-1])
    pose = _checked_pose(np.asarray(view.pose, float))
    table = None if view.table_z_m is None else inverse(pose)[2] - (0, 0, 0, view.table_z_m)
    return Shot(image, mask, camera, pose, table)


def _checked_pose(pose: Pose) -> Pose:
    if pose.shape == (4, 4) and np.isfinite(pose).all():
        left, stretches, right = np.linalg.svd(pose[:3, :3])
        if np.allclose(stretches, 1, atol=0.01) and np.linalg.det(pose[:3, :3]) > 0:
            return np.block([[left @ right, pose[:3, 3:]], [np.eye(4)[3:]]])
    raise Error("The pose is not a rigid 4x4 matrix: give camera from object, in metres.")
