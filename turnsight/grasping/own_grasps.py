"""Grasps that a user writes down, and their images under the object's symmetries."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from turnsight.grasping.grasps import Grasp, Gripper
from turnsight.model.shape import Symmetries
from turnsight.sources.files import naming, read_text
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import rigid, rotation_about

_TURNS_ABOUT_AN_AXIS = 12


def read_grasps(path: Path | str, gripper: Gripper) -> list[Grasp]:
    """A YAML list of `{position_m: [x, y, z], orientation_xyzw: [x, y, z, w], width_m: w}`, in the object's frame."""
    with naming(path):
        try:
            return [_grasp(entry, gripper) for entry in yaml.safe_load(read_text(Path(path), limit_mb=1)) or []]
        except (yaml.YAMLError, LookupError, RecursionError, TypeError, ValueError):
            raise Error("The file is not a list of position_m, orientation_xyzw and width_m: mend it.") from None


def _grasp(entry: dict[str, object], gripper: Gripper) -> Grasp:
    position, quaternion, width_m = (
        np.array(entry[key], float) for key in ("position_m", "orientation_xyzw", "width_m")
    )
    if not 0 < width_m < gripper.stroke_m or not (np.abs(position) < 2).all():
        raise Error(f"A grasp is not within 2 m and the stroke of {gripper.stroke_m} m: give lengths in metres.")
    pose = rigid(Rotation.from_quat(quaternion.reshape(4)).as_matrix(), position.reshape(3))
    slack_deg = float(np.degrees(np.arctan(gripper.friction)))
    return Grasp(pose, float(width_m), 1.0, slack_deg, float(gripper.opening_m(width_m)), gripper.approach_m)


def with_symmetries(grasps: list[Grasp], symmetries: Symmetries) -> list[Grasp]:
    """The grasps, and each of them wherever else the object has the same shape."""
    motions = np.concatenate([np.eye(4)[None], symmetries.discrete])
    for axis in symmetries.axes:
        turns = rotation_about(np.outer(np.arange(_TURNS_ABOUT_AN_AXIS) * 2 * np.pi / _TURNS_ABOUT_AN_AXIS, axis))
        motions = (rigid(turns, symmetries.centre - turns @ symmetries.centre)[:, None] @ motions).reshape(-1, 4, 4)
    return [replace(grasp, pose=motion @ grasp.pose) for grasp in grasps for motion in motions]
