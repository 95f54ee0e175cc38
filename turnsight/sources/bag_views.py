"""Choosing views to teach from a bag, with their poses from TF or their turns from joint states."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from turnsight.sources.bags import Replay
from turnsight.sources.frame import Frame, Reading, check_view_count
from turnsight_imaging.arrays import Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress
from turnsight_imaging.rigid import look_at, rotation_angle_deg, viewpoint
from turnsight_imaging.view import View

_STILL_DEG = 0.02  # Between two frames. Encoders at rest flicker by less.
_NEW_DEG = 3.0  # A view nearer than this to a kept one adds nothing.
_LEAST_STOPS = 8  # With this many stops the recording was stop-and-go, and the blurred frames between are dropped.


@dataclass(frozen=True, eq=False)
class PlacedFrame:
    """A frame, and where it was taken from. If it is not `metric`, only the pose's turn is known."""

    frame: Frame
    pose: Pose
    metric: bool
    table_z_m: float | None = None

    def read(self) -> View:
        """The view."""
        label = f"the frame at {self.frame.name} s"
        pose = self.pose if self.metric else None
        return View(self.frame.image, None, *viewpoint(self.pose), self.frame.camera, pose, label, self.table_z_m)


class _Novel:
    """Keeps the frames that were taken from a new place."""

    def __init__(self) -> None:
        self.kept: list[PlacedFrame] = []
        self._poses, self._scales = np.zeros((0, 4, 4)), np.zeros(0)

    def offer(self, placed: PlacedFrame) -> None:
        camera = placed.frame.camera
        scale = (camera.focal_px if camera else 1) / max(float(np.linalg.norm(placed.pose[:3, 3])), 1e-9)
        alike = (rotation_angle_deg(self._poses, placed.pose) < _NEW_DEG) & (np.abs(self._scales / scale - 1) < 0.1)
        if not alike.any():
            check_view_count(len(self.kept) + 1)
            self.kept.append(placed)
            self._poses, self._scales = np.r_[self._poses, [placed.pose]], np.r_[self._scales, scale]


def placed_frames(path: Path, reading: Reading, progress: Progress) -> list[PlacedFrame]:
    """One frame from each stop of the turntable and the arm or, if they never stop, one every few degrees."""
    replay, stops, moving = Replay(path, reading, with_motion=True), _Novel(), _Novel()
    last, frames_still = np.zeros((4, 4)), 0
    for done, frame in enumerate(replay):
        progress("Reading the bag", done, len(replay))
        placed = _place(frame, replay, reading)
        if placed is None:
            continue
        frames_still = frames_still + 1 if np.abs(placed.pose - last).max() < np.radians(_STILL_DEG) else 0
        last = placed.pose
        moving.offer(placed)
        if frames_still == 1:  # The first frame of a stop may have been exposed before the motion ended.
            stops.offer(placed)
    if len(moving.kept) < 2:
        raise Error(
            f"Neither TF ({_listed(replay.tf_frames)}) nor the joint states ({_listed(replay.joints)}) show the object "
            f"turning: name its TF frame with --object-frame, or the turntable's joint with --joint."
        )
    return stops.kept if len(stops.kept) >= _LEAST_STOPS else moving.kept


def _place(frame: Frame, replay: Replay, reading: Reading) -> PlacedFrame | None:
    if reading.joint is None and reading.object_frame in replay.tf_frames:
        if not frame.frame_id:
            raise Error("The images have an empty frame_id, so TF can't place them: give --joint, or record again.")
        try:
            pose = replay.transforms.lookup(frame.frame_id, reading.object_frame, frame.stamp_ns)
        except Error:
            return None
        table_z_m = 0.0 if reading.object_frame == "turntable" else None  # Another frame may lie inside the object.
        return PlacedFrame(frame, pose, True, table_z_m) if _looks_at_origin(frame.camera, pose) else None
    joints = [reading.joint] if reading.joint else [name for name in replay.joints if "turntable" in name.lower()]
    joints = joints or list(replay.joints)
    turn_deg = replay.joint_deg(joints[0], frame.stamp_ns) if len(joints) == 1 else None
    # As the object turns anticlockwise, the camera goes the other way round it.
    return None if turn_deg is None else PlacedFrame(frame, look_at(-turn_deg, 0, 1), metric=False)


def _looks_at_origin(camera: Camera | None, pose: Pose) -> bool:
    """False while the arm is on its way, or parked. The origin may lie a little outside, under the object."""
    if camera is None or camera.size is None:
        return True
    return bool(pose[2, 3] > 0 and (np.abs(camera.project(pose[:3, 3]) / camera.size - 0.5) < 0.75).all())


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)[:20]) or "none"
