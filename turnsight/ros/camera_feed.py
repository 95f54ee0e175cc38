"""Hearing any camera driver: raw or compressed, reliable or best-effort, early or late."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs import msg as sensor
from std_msgs.msg import Header

from turnsight.ros.diagnostics import steady_timer
from turnsight.sources.messages import InfoHistory, decode_camera, decode_image, is_rectified, stamp_ns
from turnsight_imaging.arrays import Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

IMAGE_TOPIC, INFO_TOPIC = "camera/image_raw", "camera/camera_info"
_LOOK_PERIOD_S = 0.1
_INFO_LAG_S = 0.1
"""How long an image waits for its camera_info, from a driver that has been stamping the two alike."""


@dataclass(frozen=True, eq=False)
class Shot:
    """One decoded frame. If `camera` is None, `no_camera_reason` gives the cause and the cure."""

    header: Header
    image: Image
    camera: Camera | None
    no_camera_reason: str = ""

    @property
    def stamp_ns(self) -> int:
        """When it was exposed."""
        return stamp_ns(self)


class MatchedSubscription:
    """A subscription that follows its publishers' type and QoS, on the first of some topics that has any.

    A reliable subscriber hears nothing from a best-effort driver. A best-effort one loses most of a reliable
    driver's large frames. So neither can be the default.
    """

    def __init__(
        self, node: Node, topics: list[str], kinds: list[type], callback: Callable[[Any], None], depth: int
    ) -> None:
        self._node, self._topics, self._callback, self._depth = node, topics, callback, depth
        self._kinds = {f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}": kind for kind in kinds}
        self._match: tuple[str, str, bool, bool] | None = None
        self._subscription = None
        self._timer = steady_timer(node, _LOOK_PERIOD_S, self._look)

    def destroy(self) -> None:
        """Stop listening."""
        self._node.destroy_timer(self._timer)
        self._unsubscribe()

    def _look(self) -> None:
        for topic in self._topics:
            found = [each for each in self._node.get_publishers_info_by_topic(topic) if each.topic_type in self._kinds]
            if found:
                reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in found)
                latched = all(each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in found)
                self._subscribe(topic, found[0].topic_type, reliable, latched)
                return

    def _subscribe(self, topic: str, kind: str, reliable: bool, latched: bool) -> None:
        if self._match == (topic, kind, reliable, latched):
            return
        self._unsubscribe()
        self._match = (topic, kind, reliable, latched)
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        # A mismatch lasts only until the next look, so rclpy's warning about it would mislead.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = self._node.create_subscription(
            self._kinds[kind], topic, self._callback, qos, event_callbacks=quiet
        )

    def _unsubscribe(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = None


class CameraFeed:
    """Hands each image message to a callback, and on request decodes one and pairs it with its calibration."""

    def __init__(self, node: Node, on_image: Callable[[Any], None], rectified: bool | None = None) -> None:
        """With `rectified` None, the image topic's name tells."""
        self.topic, self._info_topic = node.resolve_topic_name(IMAGE_TOPIC), node.resolve_topic_name(INFO_TOPIC)
        self._node, self._on_image = node, on_image
        self._rectified = is_rectified(self.topic) if rectified is None else rectified
        self._infos, self._info_arrived = InfoHistory(), threading.Condition()
        self._expects_pairs = True
        self._images: MatchedSubscription | None = None
        # Some drivers send camera_info once, as they start, which is before any look at them could match it.
        anything = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._early = node.create_subscription(sensor.CameraInfo, INFO_TOPIC, self._keep_info, anything)
        MatchedSubscription(node, [self._info_topic], [sensor.CameraInfo], self._keep_matched_info, depth=10)

    def start(self) -> None:
        """Subscribe to the images."""
        if self._images is None:
            topics, kinds = [self.topic, f"{self.topic}/compressed"], [sensor.Image, sensor.CompressedImage]
            self._images = MatchedSubscription(self._node, topics, kinds, self._on_image, depth=1)

    def stop(self) -> None:
        """Unsubscribe from the images, which spares their transport."""
        if self._images is not None:
            self._images.destroy()
        self._images = None

    def decode(self, message: Any) -> Shot:
        """Call this from a worker thread: it may wait for camera_info. An unreadable image raises `Error`."""
        image, info = decode_image(message), self._info_for(stamp_ns(message))
        try:
            if info is None:
                raise Error(f"No camera_info has come on {self._info_topic}: remap that to the camera's.")
            camera = decode_camera(info, self._rectified)
            camera.check_size(image.shape[1], image.shape[0])
        except Error as error:
            return Shot(message.header, image, None, str(error))
        return Shot(message.header, image, camera)

    def _keep_matched_info(self, info: sensor.CameraInfo) -> None:
        self._node.destroy_subscription(self._early)
        self._keep_info(info)

    def _keep_info(self, info: sensor.CameraInfo) -> None:
        with self._info_arrived:
            self._infos.add(info)
            self._info_arrived.notify_all()

    def _info_for(self, stamp: int) -> sensor.CameraInfo | None:
        def is_paired() -> bool:
            info = self._infos.in_force(stamp)
            return info is not None and stamp_ns(info) == stamp

        with self._info_arrived:
            self._expects_pairs = self._info_arrived.wait_for(is_paired, _INFO_LAG_S if self._expects_pairs else 0)
            return self._infos.in_force(stamp)
