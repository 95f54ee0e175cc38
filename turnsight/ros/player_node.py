"""The player: a camera that shows a folder, a video or a bag."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from rclpy.duration import Duration
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from turnsight.msg import RecognitionArray
from turnsight.ros.camera_feed import IMAGE_TOPIC, INFO_TOPIC
from turnsight.ros.conversions import to_camera_info, to_header, to_image, to_transform_stamped
from turnsight.ros.diagnostics import steady_timer
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import run
from turnsight.ros.settings import Playing
from turnsight.ros.transforms import TransformSender
from turnsight.sources import Frame, Reading, read_frames
from turnsight.sources.calibration import read_calibration
from turnsight.sources.files import naming
from turnsight.sources.kinds import bag_files
from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight.sources.transform_buffer import TransformBuffer
from turnsight_imaging.arrays import Image as Picture
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

_POLL_S = 0.002
# A subscriber learns of a publisher a moment after the publisher has learned of it.
_SETTLE_S = 0.3
_LAST_DELIVERY = Duration(seconds=5)
_LONGEST_GAP_S = 5.0
_RESEND_AFTER_S = 10.0  # in lockstep, in case the recogniser has restarted


class PlayerNode(Node):
    """Publishes a source's frames with their own stamps, and exits at the end."""

    SETTINGS = Playing

    def __init__(self) -> None:
        super().__init__("player")
        self._playing = playing = Parameters(self, Playing).values
        if not playing.source:
            raise Error("source is empty: give a folder of pictures, a video or a bag.")
        self._camera = read_calibration(Path(playing.calibration).expanduser()) if playing.calibration else None
        self._images = self.create_publisher(Image, IMAGE_TOPIC, 5)
        self._infos = self.create_publisher(CameraInfo, INFO_TOPIC, 5)
        self._clock_topic = self.create_publisher(Clock, "/clock", 1) if playing.publish_clock else None
        self._tf = TransformSender(self)
        self._bag_tf: TransformBuffer | None = None
        self._answered_ns: int | None = None
        if playing.lockstep:
            self.create_subscription(RecognitionArray, "recognitions", self._on_recognitions, 10)
        self._stopping = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._play, daemon=True)
        self._thread.start()
        steady_timer(self, 0.1, self._exit_at_the_end)

    def destroy_node(self) -> None:
        """End the thread before the publishers that it uses."""
        self._stopping.set()
        self._thread.join()
        super().destroy_node()

    def _on_recognitions(self, found: RecognitionArray) -> None:
        self._answered_ns = stamp_ns(found)

    def _exit_at_the_end(self) -> None:
        if not self._thread.is_alive():
            raise self._failure or SystemExit

    def _play(self) -> None:
        try:
            frames = self._read()
            self._wait_until(lambda: self._images.get_subscription_count() >= self._playing.subscribers)
            self._stopping.wait(_SETTLE_S)
            self._play_once(frames)
            while self._playing.loop and not self._stopping.is_set():
                self._play_once(self._read())
            if not self._stopping.is_set():
                self._images.wait_for_all_acked(_LAST_DELIVERY)
                self._stopping.wait(_SETTLE_S)
        except Exception as error:
            self._failure = error

    def _read(self) -> Iterator[Frame]:
        path, reading = Path(self._playing.source).expanduser(), Reading(topic=self._playing.topic or None)
        with naming(path):
            if self._playing.target_frame and bag_files(path):
                from turnsight.sources.bags import Replay  # only bags need its libraries

                replay = Replay(path, reading, with_motion=True)
                self._bag_tf = replay.transforms
                return iter(replay)
        return read_frames(path, reading)

    def _play_once(self, frames: Iterator[Frame]) -> None:
        due, last, rate_hz, sent = time.monotonic(), None, self._playing.rate_hz, 0
        for frame in frames:
            recorded_gap = 0 if last is None else min(max(frame.stamp - last.stamp, 0), _LONGEST_GAP_S)
            # A player that falls behind goes on from there, since a burst would be dropped.
            due, last = max(due + (1 / rate_hz if rate_hz else recorded_gap), time.monotonic()), frame
            try:
                camera, picture = frame.calibration(self._camera), frame.image
            except Error as error:
                self.get_logger().warning(f"Skipped {frame.name}. {error}")
                continue
            if self._stopping.wait(due - time.monotonic()):
                return
            self._send(frame, picture, camera)
            sent += 1
        if not sent:
            raise Error(f"{self._playing.source}: No frame could be read: check the messages above.")

    def _send(self, frame: Frame, picture: Picture, camera: Camera | None) -> None:
        header = to_header(frame.stamp_ns or round(frame.stamp * NS_PER_S), frame.frame_id or self._playing.frame_id)
        image = to_image(header, picture)
        stamp, self._answered_ns = stamp_ns(image), None
        if self._clock_topic is not None:
            self._clock_topic.publish(Clock(clock=header.stamp))
        if self._bag_tf is not None:
            with suppress(Error):  # the pose node reports a missing link
                target = self._playing.target_frame
                target_from_camera = self._bag_tf.lookup(target, header.frame_id, stamp)
                self._tf.send([to_transform_stamped(to_header(stamp, target), header.frame_id, target_from_camera)])
        if camera is not None:
            self._infos.publish(to_camera_info(header, camera))
        self._images.publish(image)
        while self._playing.lockstep and not self._wait_until(lambda: self._answered_ns == stamp, _RESEND_AFTER_S):
            self._images.publish(image)

    def _wait_until(self, condition: Callable[[], bool], timeout_s: float = math.inf) -> bool:
        """False if the time runs out."""
        deadline = time.monotonic() + timeout_s
        while not condition() and not self._stopping.wait(_POLL_S):
            if time.monotonic() > deadline:
                return False
        return True


def main() -> None:
    """Run the node."""
    run(PlayerNode, sends_images=True)


if __name__ == "__main__":
    main()
