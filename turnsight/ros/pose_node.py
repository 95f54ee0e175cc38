"""The pose node: camera frames and recognitions in, tracked poses out."""

import math
import time
from collections import deque
from typing import Any

from sensor_msgs.msg import Image
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from turnsight import Detection, Tracker
from turnsight.msg import ObjectPoseArray, RecognitionArray
from turnsight.ros import pose_messages
from turnsight.ros.camera_feed import Shot
from turnsight.ros.conversions import from_recognition, to_header
from turnsight.ros.diagnostics import OK, WARN, steady_timer
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import run
from turnsight.ros.settings import Posing, Watching
from turnsight.ros.transforms import TransformSender, listen_to_tf
from turnsight.ros.watching import WatchingNode, publish_if_heard
from turnsight.settings import Search
from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight_imaging.errors import Error

# A search can take seconds, and more by a simulator's fast clock. Its finds are verified again in the frame at hand.
_SEED_LIFE_NS = 60 * NS_PER_S
_LONGEST_WAIT_S = 10.0


class PoseNode(WatchingNode):
    """Follows each recognised object from frame to frame, at the camera's rate."""

    SETTINGS, CHANGEABLE = Watching, Posing

    def __init__(self) -> None:
        super().__init__("pose")
        self._posing = Parameters(self, Posing, changeable=True)
        self._tracker = Tracker(self.recognizer)
        self._seeds: deque[RecognitionArray] = deque(maxlen=1)
        self._waiting: Any | None = None
        self._last_image_at, self._answered_ns = -math.inf, -1
        self._tf, self._tf_sender = listen_to_tf(self), TransformSender(self)
        self._recognitions = self.create_subscription(RecognitionArray, "recognitions", self._on_recognitions, 1)
        self._poses = self.create_publisher(ObjectPoseArray, "poses", 10)
        self._detections = self.create_publisher(Detection3DArray, "detections_3d", 10)
        self._markers = self.create_publisher(MarkerArray, "markers", 1)
        self._picture = self.create_publisher(Image, "poses_image", 1)
        steady_timer(self, 1.0, self._limit_waiting)
        self.autostart()

    def on_image(self, message: Any) -> None:
        """Track at once, unless the next frame is too far off to start tracks in."""
        previous, self._last_image_at = self._last_image_at, time.monotonic()
        is_slow = (self._last_image_at - previous) * self._posing.values.wait_below_hz > 1
        # If the last frame waited in vain, the recogniser is away or too slow, and tracking must go on without it.
        if is_slow and self._waiting is None and stamp_ns(message) != self._answered_ns:
            self._waiting = message
        else:
            self._waiting = None
            super().on_image(message)

    def _on_recognitions(self, found: RecognitionArray) -> None:
        self._seeds.append(found)
        self._answered_ns = stamp_ns(found)
        if self._waiting is not None and stamp_ns(self._waiting) == self._answered_ns:
            self._stop_waiting()

    def _limit_waiting(self) -> None:
        if self._waiting is not None and time.monotonic() - self._last_image_at > _LONGEST_WAIT_S:
            self._stop_waiting()

    def _stop_waiting(self) -> None:
        super().on_image(self._waiting)
        self._waiting = None

    def process(self, shot: Shot) -> None:
        """Publish the poses in the frame, even if there are none."""
        self.recognizer.search = Search(min_score=self._posing.values.min_score)
        tracked = self._tracker.update(shot.image, shot.camera, shot.stamp_ns / NS_PER_S, self._take_seeds(shot))
        frame, placed = self._in_target_frame(shot, tracked)
        models, prefix = self.folder.models, self.get_namespace().strip("/")
        poses = pose_messages.to_object_poses(to_header(shot.stamp_ns, frame), placed, models, prefix)
        self._poses.publish(poses)
        if self._posing.values.publish_tf and frame:
            self._tf_sender.send(pose_messages.to_links(poses))
        publish_if_heard(self._detections, lambda: pose_messages.to_detections_3d(poses, models))
        publish_if_heard(self._markers, lambda: pose_messages.to_markers(poses, models))
        self.publish_picture(self._picture, shot, tracked)
        self._report(placed)

    def _take_seeds(self, shot: Shot) -> list[Detection]:
        found = self._seeds.pop() if self._seeds else None
        # Recognitions from before a pause or a jump back in time show another scene.
        if found is None or not 0 <= shot.stamp_ns - stamp_ns(found) <= _SEED_LIFE_NS:
            return []
        return [from_recognition(each) for each in found.recognitions if each.name in self.folder.models]

    def _in_target_frame(self, shot: Shot, tracked: list[Detection]) -> tuple[str, list[Detection]]:
        posing, camera_frame = self._posing.values, shot.header.frame_id
        tracked = [pose_messages.moved(each, shot.frame_from_camera) for each in tracked]
        frame = (posing.target_frame or camera_frame).lstrip("/")
        try:
            if frame != camera_frame and any(each.pose is not None for each in tracked):
                target_from_camera = self._tf.lookup(frame, camera_frame, shot.stamp_ns, posing.tf_timeout_s)
                tracked = [pose_messages.moved(each, target_from_camera) for each in tracked]
        except Error as error:
            tracked = [pose_messages.withheld(each, str(error)) for each in tracked]
        return frame, tracked

    def _report(self, placed: list[Detection]) -> None:
        reasons = sorted({f"{each.name}: {each.no_pose_reason}" for each in placed if each.pose is None})
        if not self.count_publishers(self._recognitions.topic_name):
            reasons = [f"Nothing publishes {self._recognitions.topic_name}: start the recogniser."]
        level, message = (WARN, " ".join(reasons)) if reasons else (OK, "Tracking.")
        self.diagnostics.report("poses", level, message, objects=len(placed))


def main() -> None:
    """Run the node."""
    run(PoseNode)


if __name__ == "__main__":
    main()
