"""A gripper, a grasp, and the room that they need.

In a grasp's frame the origin is the tool point, midway between the pads. The gripper approaches along z,
and closes along y.
"""

from dataclasses import dataclass

import numpy as np

from turnsight.settings import Settings, setting
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import rigid


@dataclass(frozen=True)
class Gripper(Settings):
    """A parallel-jaw gripper, as three boxes. The defaults are those of a Robotiq 2F-85."""

    stroke_m: float = setting(float, 0.085, "The widest gap between the pads.", 0.001, 1)
    pad_width_m: float = setting(float, 0.022, "A finger's size along x.", 0.001, 1)
    pad_length_m: float = setting(float, 0.02, "The size along z of the fingertip around the tool point.", 0.001, 1)
    finger_thickness_m: float = setting(float, 0.012, "A finger's size along y.", 0.001, 1)
    finger_length_m: float = setting(float, 0.06, "From the palm to the tool point.", 0.001, 1)
    palm_width_m: float = setting(float, 0.13, "The palm's size along y.", 0.001, 1)
    palm_thickness_m: float = setting(float, 0.075, "The palm's size along x.", 0.001, 1)
    friction: float = setting(float, 0.8, "The coefficient of friction between pad and object.", 0.05, 3)
    clearance_m: float = setting(float, 0.01, "The gap that each finger keeps from the object on approach.", 0, 0.1)
    approach_m: float = setting(float, 0.1, "From the pre-grasp to the grasp.", 0, 1)

    def opening_m(self, width_m: Array) -> Array:
        """The gap to approach with, for grasps of these widths."""
        return np.asarray(np.minimum(width_m + 2 * self.clearance_m, self.stroke_m))

    def hits(self, points: Array, opening_m: Array, margin_m: float) -> Array:
        """Whether the gripper, coming from afar, meets any of the points (G, N, 3) in each of G grasps' frames."""
        x, y, z = np.abs(points[..., 0]), np.abs(points[..., 1]), points[..., 2]
        inner = opening_m[:, None] / 2
        fingers = (x < self.pad_width_m / 2 + margin_m) & (z < self.pad_length_m / 2 + margin_m)
        fingers &= (inner < y) & (y < inner + self.finger_thickness_m + margin_m)
        palm = (x < self.palm_thickness_m / 2 + margin_m) & (y < self.palm_width_m / 2 + margin_m)
        return np.asarray((fingers | (palm & (z < margin_m - self.finger_length_m))).any(axis=1))

    def lowest_m(self, poses: Pose, opening_m: Array) -> Array:
        """The least z that the gripper reaches between each pre-grasp and its grasp (G, 4, 4)."""
        x, y, z, origin = poses[:, 2].T
        tips = np.abs(x) * self.pad_width_m / 2 + np.abs(y) * (opening_m / 2 + self.finger_thickness_m)
        palm = np.abs(x) * self.palm_thickness_m / 2 + np.abs(y) * self.palm_width_m / 2
        lowest = np.minimum(z * self.pad_length_m / 2 - tips, -z * self.finger_length_m - palm)
        return np.asarray(origin + lowest - np.maximum(z, 0) * self.approach_m)


@dataclass(frozen=True, eq=False)
class Grasp:
    """One way to take an object.

    Attributes:
        pose: The grasp's frame, in the object's frame or in that of the object's pose.
        width_m: The gap between the pads when they touch.
        score: From 0 to 1.
        slack_deg: How far the object may be turned before a pad leaves its cone of friction.
        opening_m: The gap to approach with.
        approach_m: How far before the grasp the pre-grasp lies.
    """

    pose: Pose
    width_m: float
    score: float
    slack_deg: float
    opening_m: float
    approach_m: float

    @property
    def pre_grasp(self) -> Pose:
        """Where the straight approach begins."""
        return np.asarray(self.pose @ rigid(np.eye(3), (0, 0, -self.approach_m)))
