"""Inverse kinematics: joint positions that put a link at a pose, or point a camera at a place."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import least_squares

from turnsight.cell.robot import Joint, Positions, Robot
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import unit

# Residuals are metres, or radians times this lever. A solution must bring them all within the tolerance.
_LEVER_M = 0.3
_TOLERANCE_M = 1e-4
# First a firm pull to the posture settles which solution is taken, then a faint one leaves it exact.
_PULLS = (0.03, 1e-4)
_MARGIN = 1e-3


def reach(robot: Robot, link: str, pose: Pose, joints: Sequence[str], posture: Positions) -> dict[str, float]:
    """Positions of `joints` that put the link at a pose in the root's frame, as near to `posture` as can be.

    The search starts only from the posture, so the arm never swings over to another configuration.
    """
    weights = np.array([_LEVER_M] * 3 + [1])
    return _solve(robot, link, joints, posture, lambda now: ((now - pose)[:3] * weights).ravel())


def point_at(robot: Robot, camera: str, point: Array, joints: Sequence[str], posture: Positions) -> dict[str, float]:
    """Positions of `joints` that bring a point in the root's frame onto the camera's optical axis."""
    return _solve(robot, camera, joints, posture, lambda now: _LEVER_M * (now[:3, 2] - unit(point - now[:3, 3])))


def nearest_turn(joint: Joint, angle: float, now: float) -> float:
    """The position within the joint's limits that equals the angle but for whole turns, and is nearest to `now`."""
    nearest = now + math.remainder(angle - now, math.tau)
    allowed = [turn for turn in (nearest, nearest - math.tau, nearest + math.tau) if joint.lower <= turn <= joint.upper]
    if not allowed:
        raise Error(f"{joint.name} can't turn to {math.degrees(angle):.0f} degrees: stay within its limits.")
    return allowed[0]


def _solve(
    robot: Robot, link: str, joints: Sequence[str], posture: Positions, miss: Callable[[Pose], Array]
) -> dict[str, float]:
    lower = np.array([robot.joints[name].lower for name in joints]) + _MARGIN
    upper = np.array([robot.joints[name].upper for name in joints]) - _MARGIN
    values = rest = np.clip([posture[name] for name in joints], lower, upper)

    def residuals(trial: Array, pull: float) -> Array:
        pose = robot.pose(link, {**posture, **dict(zip(joints, trial, strict=True))})
        return np.concatenate([miss(pose), pull * (trial - rest)])

    for pull in _PULLS:
        values = least_squares(residuals, values, bounds=(lower, upper), args=(pull,), max_nfev=60, gtol=1e-10).x
    if np.abs(residuals(values, 0)).max() > _TOLERANCE_M:
        raise Error("The target is out of reach within the joints' limits: choose another, or move the robot nearer.")
    return dict(zip(joints, values.tolist(), strict=True))
