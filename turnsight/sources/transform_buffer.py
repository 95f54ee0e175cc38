"""Looking up transforms in TF's messages, for bags and nodes alike."""

import threading
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight.sources.timeline import Timeline
from turnsight_imaging.arrays import Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse, rigid, rotation_about


def decode_pose(message: Any) -> Pose:
    """The 4x4 transform in a geometry_msgs Pose or Transform."""
    is_pose = hasattr(message, "position")
    t, q = (message.position, message.orientation) if is_pose else (message.translation, message.rotation)
    return rigid(Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(), [t.x, t.y, t.z])


class TransformBuffer:
    """The recent past of a TF tree. It interpolates, and never extrapolates. Any thread may use it."""

    def __init__(self, memory_s: float = 10.0) -> None:
        self._memory_ns = memory_s * NS_PER_S
        self._parents: dict[str, str] = {}
        self._static: dict[str, Pose] = {}
        self._moving: dict[str, Timeline[Any]] = {}
        self._changed = threading.Condition()

    def add(self, links: Sequence[Any], static: bool = False) -> None:
        """Take in TransformStamped messages. Like tf2, it ignores one whose quaternion is no rotation."""
        with self._changed:
            for link in links:
                q = link.transform.rotation
                if abs(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w - 1) < 0.01:
                    self._add(link, static)
            self._changed.notify_all()

    def lookup(self, target: str, source: str, at_ns: int, wait_s: float = 0.0) -> Pose:
        """Target from source at a time, waiting for TF to catch up. Raises `Error` if it doesn't."""
        target, source = target.lstrip("/"), source.lstrip("/")
        with self._changed:
            self._changed.wait_for(lambda: self._problem(target, source, at_ns) is None, wait_s)
            if problem := self._problem(target, source, at_ns):
                raise Error(problem)
            up, down = self._branches(target, source)
            return np.asarray(inverse(self._compose(up, at_ns)) @ self._compose(down, at_ns))

    def latest_ns(self, target: str, source: str) -> int | None:
        """The last time that all the moving links between two frames have reached. None if there are none."""
        with self._changed:
            up, down = self._branches(target.lstrip("/"), source.lstrip("/"))
            return min((self._moving[each].stamps_ns[-1] for each in up + down if each in self._moving), default=None)

    def fix(self, parent: str, child: str, parent_from_child: Pose) -> None:
        """Add a static link that no message gives."""
        with self._changed:
            self._parents[child], self._static[child] = parent, parent_from_child

    def _add(self, link: Any, static: bool) -> None:
        child, parent, stamp = link.child_frame_id.lstrip("/"), link.header.frame_id.lstrip("/"), stamp_ns(link)
        if self._parents.get(child) != parent:
            self._moving.pop(child, None)
            # Each tracked object is a new frame, so the ones that have gone must not pile up.
            for gone in [name for name, past in self._moving.items() if past.stamps_ns[-1] < stamp - self._memory_ns]:
                del self._moving[gone], self._parents[gone]
            self._parents[child] = parent
        if static:
            self._moving.pop(child, None)
            self._static[child] = decode_pose(link.transform)
            return
        self._static.pop(child, None)
        past = self._moving.setdefault(child, Timeline())
        past.add(stamp, link.transform)
        past.drop_oldest(bisect_left(past.stamps_ns, stamp - self._memory_ns))

    def _branches(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames from each up to their common ancestor, which is left out."""
        up, down = self._ancestry(target), self._ancestry(source)
        return [frame for frame in up if frame not in down], [frame for frame in down if frame not in up]

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while (parent := self._parents.get(frames[-1])) is not None and parent not in frames:
            frames.append(parent)
        return frames

    def _problem(self, target: str, source: str, at_ns: int) -> str | None:
        if not (target and source) and target != source:
            return f"An empty frame_id has no place beside {target or source!r}: have its publisher name the frame."
        up, down = self._branches(target, source)
        if any(frame not in self._parents for frame in up + down):
            return f"TF doesn't join {source!r} to {target!r}: check the names, and publish the links between them."
        for frame in up + down:
            if (past := self._moving.get(frame)) and not past.stamps_ns[0] <= at_ns <= past.stamps_ns[-1]:
                return f"TF has no {frame!r} at the image's stamp: check that it is published, by the camera's clock."
        return None

    def _compose(self, frames: list[str], at_ns: int) -> Pose:
        pose = np.eye(4)
        for frame in frames:
            pose = self._link(frame, at_ns) @ pose
        return pose

    def _link(self, child: str, at_ns: int) -> Pose:
        if child in self._static:
            return self._static[child]
        past = self._moving[child]
        index = bisect_left(past.stamps_ns, at_ns)
        end_ns, after = past.stamps_ns[index], decode_pose(past.values[index])
        if end_ns == at_ns:
            return after
        start_ns, before = past.stamps_ns[index - 1], decode_pose(past.values[index - 1])
        share = (at_ns - start_ns) / (end_ns - start_ns)
        turn = Rotation.from_matrix(before[:3, :3].T @ after[:3, :3]).as_rotvec()
        return rigid(before[:3, :3] @ rotation_about(share * turn), (1 - share) * before[:3, 3] + share * after[:3, 3])
