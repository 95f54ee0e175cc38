"""A bag's frames, each with the calibration, the transforms and the joint angles of its moment."""

import logging
import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from turnsight.sources.bag_salvage import Record
from turnsight.sources.bag_storage import Bag, deserialise
from turnsight.sources.frame import Frame, Reading
from turnsight.sources.messages import NS_PER_S, InfoHistory, decode_camera, decode_image, is_rectified, stamp_ns
from turnsight.sources.optical_frame import optical_frame
from turnsight.sources.timeline import Timeline
from turnsight.sources.transform_buffer import TransformBuffer
from turnsight_imaging.arrays import Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

_IMAGE_KINDS = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_INFO, _JOINTS = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/JointState"
_TF_KINDS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_VIDEO_KINDS = ("FFMPEGPacket", "CompressedVideo", "Packet", "H264Packet")
_LATE_NS = NS_PER_S  # How long a frame waits for the camera_info and TF that were logged after it.
_MOST_WAITING_BYTES = 2**28
_KEPT_JOINT_STATES = 5000
_RARE = 1000  # A topic with no more messages than this may be latched, so it is read from the bag's start.
_log = logging.getLogger(__name__)


class Replay:
    """Yields a bag's frames. While a frame is current, `transforms` and `joint_deg` cover its stamp."""

    def __init__(self, path: Path, reading: Reading, with_motion: bool = False) -> None:
        """TF and joint states are read only `with_motion`."""
        self.bag, self._reading = Bag(path), reading
        self.topic = _image_topic(self.bag, reading.topic)
        self._side_topics = _info_topics(self.bag, self.topic)
        if with_motion:
            self._side_topics += [name for name, each in self.bag.topics.items() if each.kind in (*_TF_KINDS, _JOINTS)]
        self.transforms, self._infos = TransformBuffer(), InfoHistory()
        self.joints: dict[str, Timeline[float]] = {}
        self.tf_frames: set[str] = set()
        self._warned: set[str] = set()

    def __len__(self) -> int:
        """The frames in the range of time, if they come at an even rate."""
        share = self._reading.share_of((self.bag.end_ns - self.bag.start_ns) / NS_PER_S)
        return round(share * self.bag.topics[self.topic].count)

    def __iter__(self) -> Iterator[Frame]:
        start_ns = self.bag.start_ns + round(self._reading.start_s * NS_PER_S)
        end_s = self._reading.end_s
        stop_ns = 2**62 if end_s is None else self.bag.start_ns + round(end_s * NS_PER_S)
        lead_in_ns = max(start_ns - 5 * NS_PER_S, self.bag.start_ns)
        rare = [name for name in self._side_topics if self.bag.topics[name].count <= _RARE]
        waiting: deque[Record] = deque()
        for record in chain(
            self.bag.records(rare, 0, lead_in_ns),
            self.bag.records([self.topic, *self._side_topics], lead_in_ns, stop_ns + _LATE_NS),
        ):
            while waiting and (
                record.logged_ns > waiting[0].logged_ns + _LATE_NS
                or len(waiting) * len(waiting[0].data) > _MOST_WAITING_BYTES
            ):
                yield self._frame(waiting.popleft())
            if record.topic != self.topic:
                self._take_in(record)
            elif start_ns <= record.logged_ns < stop_ns:
                waiting.append(record)
        yield from map(self._frame, waiting)

    def joint_deg(self, name: str, at_ns: int) -> float | None:
        """A joint's angle at a time, or None if the bag doesn't cover it."""
        past = self.joints.get(name)
        if past is None or not past.stamps_ns[0] <= at_ns <= past.stamps_ns[-1]:
            return None
        index = bisect_left(past.stamps_ns, at_ns)
        (before_ns, before), (after_ns, after) = (
            (past.stamps_ns[i], past.values[i]) for i in (max(index - 1, 0), index)
        )
        step = math.remainder(after - before, math.tau)
        return math.degrees(after - step * (after_ns - at_ns) / max(after_ns - before_ns, 1))

    def _take_in(self, record: Record) -> None:
        try:
            message = deserialise(record, self.bag.is_ros1)
        except Error as error:
            self.warn_once(str(error))
            return
        if record.kind == _INFO:
            self._infos.add(message)
        elif record.kind == _JOINTS:
            for name, angle in zip(message.name, message.position, strict=False):
                if np.isfinite(angle):
                    past = self.joints.setdefault(name, Timeline())
                    past.add(stamp_ns(message), float(angle))
                    past.drop_oldest(len(past.values) - _KEPT_JOINT_STATES)
        else:
            self.transforms.add(message.transforms, static=record.topic.endswith("_static"))
            if len(self.tf_frames) < _RARE:
                self.tf_frames.update(link.child_frame_id.lstrip("/") for link in message.transforms)

    def _frame(self, record: Record) -> Frame:
        frame = Frame("", 0.0, partial(_picture, record, self.bag.is_ros1))
        try:
            message = deserialise(record, self.bag.is_ros1)
            at_ns, frame = stamp_ns(message), replace(frame, frame_id=message.header.frame_id)
        except Error:
            at_ns = 0  # It fails again, under its name, when its picture is read.
        (camera, frame_id), at_ns = self._camera(at_ns, frame.frame_id), at_ns or record.logged_ns
        name = f"{at_ns // NS_PER_S}.{at_ns % NS_PER_S:09d}"
        return replace(frame, name=name, stamp=at_ns / NS_PER_S, stamp_ns=at_ns, camera=camera, frame_id=frame_id)

    def _camera(self, at_ns: int, frame_id: str) -> tuple[Camera | None, str]:
        """The calibration in force, and the frame in `transforms` that its camera has."""
        if (info := self._infos.in_force(at_ns)) is None:
            return None, frame_id
        rectified = is_rectified(self.topic)
        try:
            camera = decode_camera(info, rectified)
            named, named_from_camera = optical_frame(frame_id, info, rectified)
        except Error as error:
            self.warn_once(str(error))
            return None, frame_id
        if not named or np.allclose(named_from_camera, np.eye(4)):
            return camera, named
        self.transforms.fix(named, f"{named}_rectified", named_from_camera)
        return camera, f"{named}_rectified"

    def warn_once(self, text: str) -> None:
        """Log a problem that many frames may share."""
        if text not in self._warned:
            self._warned.add(text)
            _log.warning("%s: %s", self.bag.path, text)


def _picture(record: Record, ros1: bool) -> Image:
    return decode_image(deserialise(record, ros1))


def _image_topic(bag: Bag, wanted: str | None) -> str:
    """The topic that was asked for, or else the only camera's."""
    filled = {name: topic for name, topic in sorted(bag.topics.items()) if topic.count}
    images = [name for name, topic in filled.items() if topic.kind in _IMAGE_KINDS]
    named = [name for name in filled if wanted and name.strip("/").removesuffix("/compressed") == wanted.strip("/")]
    named = [name for name in filled if wanted and name.strip("/") == wanted.strip("/")] or named
    if named and named[0] in images:
        return named[0]
    videos = [name for name in named or filled if filled[name].kind.rpartition("/")[2] in _VIDEO_KINDS]
    if videos and (named or not images):
        raise Error(
            f"{videos[0]} is video-coded ({filled[videos[0]].kind}), which is not supported: "
            "republish it as raw or compressed images with image_transport, and record those."
        )
    if not images:
        held = ", ".join(f"{name} ({topic.kind})" for name, topic in sorted(bag.topics.items()))
        raise Error(f"The bag holds no images, only {held}: record a camera's image topic.")
    if wanted:
        raise Error(f"The bag has no images on {wanted}: give --topic as one of {', '.join(images)}.")
    cameras = [name for name in images if not any(word in name.lower() for word in ("depth", "debug"))] or images
    cameras = [name for name in cameras if not (name.endswith("/compressed") and name.rpartition("/")[0] in cameras)]
    if len(cameras) > 1:
        raise Error(f"The bag has several image topics: give --topic as one of {', '.join(cameras)}.")
    return cameras[0]


def _info_topics(bag: Bag, image_topic: str) -> list[str]:
    """The camera_info beside the image topic, or else the only one, if no other camera could own it."""
    infos = [name for name, topic in bag.topics.items() if topic.kind == _INFO and topic.count]
    image_topics = [name for name, topic in bag.topics.items() if topic.kind in _IMAGE_KINDS]

    def namespace(topic: str) -> str:
        return topic.removesuffix("/compressed").rpartition("/")[0].strip("/")

    beside = [name for name in infos if namespace(name) == namespace(image_topic)]
    unclaimed = [name for name in infos if namespace(name) not in map(namespace, image_topics)]
    return beside[:1] or (unclaimed if len(infos) == 1 else [])
