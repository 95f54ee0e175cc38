"""Hearing any camera driver: raw or compressed, reliable or best-effort, early or late."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs import msg as sensor
from std_msgs.msg import Header

from turnsight.ros.matched_subscription import MatchedSubscription
from turnsight.sources.messages import InfoHistory, decode_camera, decode_image, is_rectified, stamp_ns
from turnsight.sources.optical_frame import optical_frame
from turnsight_imaging.arrays import Image, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

IMAGE_TOPIC, INFO_TOPIC = "camera/image_raw", "camera/camera_info"
_INFO_LAG_S = 1.0
"""How long an image waits for its camera_info. A driver that has stopped sending them costs this once."""
_KEPT_STAMPS, _VOTING_STAMPS = 300, 9


@dataclass(frozen=True, eq=False)
class Shot:
    """One decoded frame. If `camera` is None, `no_camera_reason` gives the cause and the cure.

    Attributes:
        frame_from_camera: Where `camera` is in the header's frame. Only a rectified stereo camera is not at its origin.
    """

    header: Header
    image: Image
    camera: Camera | None
    no_camera_reason: str = ""
    frame_from_camera: Pose = field(default_factory=lambda: np.eye(4))

    @property
    def stamp_ns(self) -> int:
        """When it was exposed."""
        return stamp_ns(self)


class InfoFeed:
    """Keeps a camera's calibrations. Any thread may read them."""

    def __init__(self, node: Node, rectified: bool | None = None) -> None:
        """With `rectified` None, the image topic's name tells."""
        self.topic, self._node = node.resolve_topic_name(INFO_TOPIC), node
        self._rectified = is_rectified(node.resolve_topic_name(IMAGE_TOPIC)) if rectified is None else rectified
        self._infos, self._arrived = InfoHistory(), threading.Condition()
        self._image_stamps_ns: deque[int] = deque(maxlen=_KEPT_STAMPS)
        self._has_given_up = False
        # Some drivers send camera_info once, as they start, which is before any look at them could match it.
        anything = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._early = node.create_subscription(sensor.CameraInfo, INFO_TOPIC, self._keep, anything)
        MatchedSubscription(node, [self.topic], [sensor.CameraInfo], self._keep_matched, depth=10)

    def note_image(self, image_ns: int) -> None:
        """Learn whether the driver stamps a camera_info like each image."""
        with self._arrived:
            self._image_stamps_ns.append(image_ns)

    def of_image(self, image_ns: int, frame_id: str) -> tuple[Camera, str, Pose]:
        """An image's camera, its frame, and frame from camera. It may wait for them, and raises `Error` without."""
        with self._arrived:
            self._wait_for(image_ns)
            return self._decode(image_ns, frame_id, self._rectified)

    def of_result(self, image_ns: int) -> tuple[Camera, str, Pose]:
        """The same with no wait, for a node that hears what others have found in an image, and not the image."""
        with self._arrived:
            try:
                return self._decode(image_ns, "", self._rectified)
            except Error:
                # No result comes from a lens that can't be read, such as a fisheye, unless its images are rectified.
                return self._decode(image_ns, "", True)

    def _decode(self, image_ns: int, frame_id: str, rectified: bool) -> tuple[Camera, str, Pose]:
        if (info := self._infos.in_force(image_ns)) is None:
            raise Error(f"No camera_info has come on {self.topic}: remap that to the camera's.")
        return decode_camera(info, rectified), *optical_frame(frame_id, info, rectified)

    def _wait_for(self, image_ns: int) -> None:
        """Wait for the first camera_info, or for this image's own if the driver sends one with each."""
        stamps_ns = self._infos.stamps_ns
        if not stamps_ns:
            self._wait(lambda: bool(stamps_ns))
        elif image_ns not in stamps_ns and self._comes_in_pairs():
            self._wait(lambda: stamps_ns[-1] >= image_ns)
            if image_ns not in stamps_ns and stamps_ns[-1] in self._image_stamps_ns and self._infos.is_changing:
                raise Error(f"The lens is changing, and the frame's own camera_info hasn't come on {self.topic}.")

    def _wait(self, has_come: Callable[[], bool]) -> None:
        self._has_given_up = self._has_given_up or not self._arrived.wait_for(has_come, _INFO_LAG_S)

    def _comes_in_pairs(self) -> bool:
        """Whether most of the images that camera_info has caught up with have their own. One mishap changes nothing."""
        stamps_ns = self._infos.stamps_ns
        settled = [each for each in self._image_stamps_ns if stamps_ns[0] <= each <= stamps_ns[-1]][-_VOTING_STAMPS:]
        return 2 * len(set(settled) & set(stamps_ns)) > len(set(settled))

    def _keep_matched(self, info: sensor.CameraInfo) -> None:
        self._node.destroy_subscription(self._early)
        self._keep(info)

    def _keep(self, info: sensor.CameraInfo) -> None:
        with self._arrived:
            self._infos.add(info)
            self._has_given_up = False
            self._arrived.notify_all()


class CameraFeed:
    """Hands each image message to a callback, and on request decodes one and pairs it with its calibration."""

    def __init__(self, node: Node, on_image: Callable[[Any], None], rectified: bool | None = None) -> None:
        """With `rectified` None, the image topic's name tells."""
        self.topic, self._infos = node.resolve_topic_name(IMAGE_TOPIC), InfoFeed(node, rectified)
        self._node, self._on_image = node, on_image
        self._images: MatchedSubscription | None = None

    def start(self) -> None:
        """Subscribe to the images."""
        if self._images is None:
            topics, kinds = [self.topic, f"{self.topic}/compressed"], [sensor.Image, sensor.CompressedImage]
            self._images = MatchedSubscription(self._node, topics, kinds, self._receive, depth=1)

    def stop(self) -> None:
        """Unsubscribe from the images, which spares their transport."""
        if self._images is not None:
            self._images.destroy()
        self._images = None

    def decode(self, message: Any) -> Shot:
        """Call this from a worker thread: it may wait for camera_info. An unreadable image raises `Error`."""
        image = decode_image(message)
        try:
            camera, frame_id, frame_from_camera = self._infos.of_image(stamp_ns(message), message.header.frame_id)
            camera.check_size(image.shape[1], image.shape[0])
            if not frame_id:
                raise Error("The image and its camera_info have an empty frame_id: have the driver name its frame.")
        except Error as error:
            return Shot(message.header, image, None, str(error))
        return Shot(Header(stamp=message.header.stamp, frame_id=frame_id), image, camera, "", frame_from_camera)

    def _receive(self, message: Any) -> None:
        self._infos.note_image(stamp_ns(message))
        self._on_image(message)
