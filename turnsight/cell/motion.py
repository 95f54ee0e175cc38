"""From a wish to a timed path of joint positions, or a refusal. A path begins where the joints are."""

import math
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from turnsight.cell import aiming
from turnsight.cell.robot import Positions, Robot
from turnsight.cell.settings import Control, Frames
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse, look_at, rigid, rotation_about

type Route = list[dict[str, float]]
"""Stops, with straight lines in joint space between them. Each holds every joint."""

PARTS = ("arm", "head", "turntable", "zoom")
# A controller joins two stops with a cubic, whose peak speed is this many times its mean.
_PEAK_OVER_MEAN = 1.5
_SHORTEST_S = 0.1
_CHECKED_STEP = 0.05
# Over this length, a line in joint space strays less than a millimetre from a straight one.
_STRAIGHT_STEP_M = 0.055


def joints_by_part(robot: Robot, frames: Frames) -> dict[str, list[str]]:
    """The joints of each of `PARTS`, which are none where the robot lacks that part."""
    carriers = robot.moving(frames.camera_frame)
    arm = robot.moving(frames.head_frame) if frames.head_frame in robot.links else carriers
    turntable = robot.moving(frames.object_frame)[-1:] if frames.object_frame in robot.links else []
    zoom = [frames.zoom_joint] if frames.zoom_joint in robot.joints else []
    head = [name for name in carriers if name not in arm + zoom]
    return dict(zip(PARTS, (arm, head, turntable, zoom), strict=True))


class Mechanism:
    """The parts of a robot that the settings put under control.

    Attributes:
        parts: The joints of each part that has a controller.
        watched: Every joint whose position matters.
    """

    def __init__(self, robot: Robot, settings: Control) -> None:
        self.robot, self._settings = robot, settings
        joints = joints_by_part(robot, settings)
        self.parts = {part: names for part, names in joints.items() if getattr(settings, f"{part}_controller")}
        self.aimers = self.parts.get("arm", []) + self.parts.get("head", [])
        self.watched = sorted({*robot.moving(settings.camera_frame), *(j for js in self.parts.values() for j in js)})
        for part, names in self.parts.items():
            if not names:
                raise Error(f"The robot description has no joints for the {part}: check the frames in the settings.")
            if unlimited := [name for name in names if not robot.joints[name].velocity > 0]:
                raise Error(f"{unlimited[0]} has no speed limit: give it a <limit velocity=...> in the URDF.")

    def joints(self, part: str) -> list[str]:
        """A part's joints. Raises `Error` if it has no controller."""
        if part not in self.parts:
            raise Error(f"The cell has no {part} to move: set {part}_controller, or ask without it.")
        return self.parts[part]

    def viewing(self, point: Array, view: tuple[float, float, float], posture: Positions) -> dict[str, float]:
        """Positions that show a point from (azimuth_deg, elevation_deg, distance_m), as near to a posture as can be."""
        if not (np.isfinite([*point, *view]).all() and view[2] > 0):
            raise Error("The viewpoint needs finite angles and a positive distance_m: give them.")
        pose = rigid(np.eye(3), point) @ inverse(look_at(*view))
        joints = self._free_arm() + self.parts.get("head", [])
        return aiming.reach(self.robot, self._settings.camera_frame, pose, joints, posture)

    def reaching(self, pose: Pose, now: Positions, straight: bool) -> list[dict[str, float]]:
        """Stops that bring the tool to a pose. If `straight`, they lie close together along a line."""
        arm, tool = self._free_arm(), self._settings.tool_frame
        if not np.isfinite(pose).all():
            raise Error("The tool's pose is not finite: give one that is.")
        start = self.robot.pose(tool, now)
        shift, turn = pose[:3, 3] - start[:3, 3], Rotation.from_matrix(pose[:3, :3] @ start[:3, :3].T).as_rotvec()
        count = 1 + int(np.linalg.norm(shift) / _STRAIGHT_STEP_M) if straight else 1
        stops = [dict(now)]
        for share in np.arange(1, count + 1) / count:
            between = rigid(rotation_about(share * turn) @ start[:3, :3], start[:3, 3] + share * shift)
            stops.append(stops[-1] | aiming.reach(self.robot, tool, between, arm, stops[-1]))
        return stops[1:]

    def _free_arm(self) -> list[str]:
        joints = self.joints("arm")
        if not self._settings.free_motion:
            raise Error("The arm goes only through taught waypoints: ask for one, or set free_motion if all is clear.")
        return joints

    def centring(self, point: Array, now: Positions) -> dict[str, float]:
        """Positions that centre a point: of the head, or with none, of a free arm's wrist."""
        if not np.isfinite(point).all():
            raise Error("The target is not a finite point: give one.")
        uses_wrist = "head" not in self.parts and self._settings.free_motion
        joints = self.joints("arm")[-3:] if uses_wrist else self.joints("head")
        return aiming.point_at(self.robot, self._settings.camera_frame, point, joints, now)

    def turning(self, turn_deg: float, now: Positions) -> dict[str, float]:
        """The turntable's position, the short way round."""
        (name,) = self.joints("turntable")
        if not math.isfinite(turn_deg):
            raise Error("turn_deg is not a finite angle: give one.")
        return {name: aiming.nearest_turn(self.robot.joints[name], math.radians(turn_deg), now[name])}

    def check_clearance(self, route: Route, with_tool: bool) -> None:
        """Refuse a free motion that dips below `min_height_m`, or further below than it starts."""
        elbow = len(self.robot.chain(self.robot.joints[self.joints("arm")[:3][-1]].child))
        sweep = np.concatenate([self._sweep(start, end, with_tool) for start, end in pairwise(route)])
        heights = sweep[:, elbow:, 2].min(axis=1)
        if heights.min() < min(self._settings.min_height_m, heights[0] - 1e-6):
            raise Error(f"The arm would dip to a height of {heights.min():.3f} m, below min_height_m: aim higher.")

    def times(self, route: Route) -> list[float]:
        """The seconds from the start to each later stop. Raises `Error` if one is past a joint's limits."""
        durations = []
        for start, end in pairwise(route):
            moved = [self.robot.joints[name] for name in end if end[name] != start[name]]
            if beyond := [joint.name for joint in moved if not joint.lower <= end[joint.name] <= joint.upper]:
                raise Error(f"{beyond[0]} would pass its limits in the robot description: choose another target.")
            needs = [abs(end[each.name] - start[each.name]) / (each.velocity * self._settings.speed) for each in moved]
            steps_m = np.linalg.norm(np.diff(self._sweep(start, end), axis=0), axis=-1)
            needs.append(steps_m.max() * len(steps_m) / self._settings.max_speed_m_s)
            durations.append(max(_PEAK_OVER_MEAN * max(needs), _SHORTEST_S))
        return list(np.cumsum(durations).tolist())

    def _sweep(self, start: Positions, end: Positions, with_tool: bool = True) -> Array:
        """The origins (steps, links, 3) of the links from the root to the camera, and of the tool, at even steps."""
        camera, tool = self._settings.camera_frame, self._settings.tool_frame
        names = self.robot.moving(camera)
        first, last = np.array([[stop[name] for name in names] for stop in (start, end)])
        rows: Array = np.linspace(first, last, 2 + int(np.abs(last - first).max(initial=0) / _CHECKED_STEP))
        tools = [tool] if with_tool and tool in self.robot.links and {*self.robot.moving(tool)} <= {*names} else []
        stops = [dict(zip(names, row, strict=True)) for row in rows]
        poses = [[*self.robot.poses(camera, stop), *(self.robot.pose(each, stop) for each in tools)] for stop in stops]
        return np.array(poses)[..., :3, 3]
