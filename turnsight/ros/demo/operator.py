"""What a person at a simulated cell does, through its ROS interfaces alone."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionClient
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from turnsight.action import MoveCamera, Sample
from turnsight.msg import ObjectPoseArray, RecognitionArray
from turnsight.ros.camera_feed import IMAGE_TOPIC, INFO_TOPIC
from turnsight.ros.client import Client
from turnsight.ros.demo.private_cell import Nodes
from turnsight.ros.running import pursue
from turnsight.sim.world import BENCH
from turnsight.sources.messages import decode_camera, decode_image, stamp_ns
from turnsight.sources.transform_buffer import TransformBuffer, decode_pose
from turnsight.srv import ArrangeScene
from turnsight_imaging import arrays
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, silent

Named = tuple[str, arrays.Pose]

_PATIENCE_S = 120.0
_KEPT_FRAMES = 120
_BENCH_MIDDLE_M = 0.04


@dataclass(frozen=True, eq=False)
class Sight:
    """One frame, and what the pose node said of it, in the camera's frame."""

    stamp_ns: int
    image: arrays.Image
    camera: Camera
    camera_from_bench: arrays.Pose
    found: list[Named]


class Unreachable(Error):
    """The arm refused a target, and did not move."""


class Operator(Client):
    """A client that also arranges the scene, moves the camera and watches."""

    def __init__(self, namespace: str, nodes: Nodes) -> None:
        super().__init__(namespace, _PATIENCE_S)
        self.arranged_ns = 0
        self.nodes, node = nodes, self.node
        self._mover, self._sampler = ActionClient(node, MoveCamera, "move_camera"), ActionClient(node, Sample, "sample")
        self._arranger = node.create_client(ArrangeScene, "simulator/arrange")
        self._images: deque[Image] = deque(maxlen=_KEPT_FRAMES)
        self._answers: deque[ObjectPoseArray] = deque(maxlen=1)
        self._scans_ns: deque[int] = deque(maxlen=_KEPT_FRAMES)
        self._infos: deque[CameraInfo] = deque(maxlen=_KEPT_FRAMES)
        self._tf = TransformBuffer(memory_s=120)
        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "tf_static", lambda links: self._tf.add(links.transforms, True), latched)

    def start_watching(self) -> None:
        """Listen to the camera and the poses from now on."""
        listen = self.node.create_subscription
        listen(TFMessage, "tf", lambda links: self._tf.add(links.transforms), 100)
        listen(Image, IMAGE_TOPIC, lambda image: self._images.append(image), 10)
        listen(CameraInfo, INFO_TOPIC, lambda info: self._infos.append(info), 10)
        listen(ObjectPoseArray, "poses", lambda poses: self._answers.append(poses), 1)
        listen(RecognitionArray, "recognitions", lambda found: self._scans_ns.append(stamp_ns(found)), 10)

    def until[Value](self, condition: Callable[[], Value | None], what: str) -> Value:
        """Wait until the condition gives something true."""
        deadline = time.monotonic() + _PATIENCE_S
        while not (value := condition()):
            self.nodes.check()
            if time.monotonic() > deadline:
                raise Error(f"{what} did not come in {_PATIENCE_S:.0f} s: read the nodes' logs.")
            time.sleep(0.01)
        return value

    def ask(self, service: Any, request: Any) -> Any:
        """Call a service."""
        self.until(service.service_is_ready, service.srv_name)
        future = service.call_async(request)
        self.until(future.done, f"The answer of {service.srv_name}")
        return future.result()

    def learner_is_up(self) -> bool:
        """Whether it can be called."""
        return bool(self._teacher.server_is_ready())

    def arrange(self, turntable: str = "", bench: Sequence[str] = (), **more: Any) -> list[Named]:
        """Replace the objects, and return their true poses."""
        answer = self.ask(self._arranger, ArrangeScene.Request(turntable=turntable, bench=list(bench), **more))
        if not answer.success:
            raise Error(answer.message)
        self.arranged_ns = Time.from_msg(answer.stamp).nanoseconds
        return list(zip(answer.names, map(decode_pose, answer.poses), strict=True))

    def record_empty_cell(self, progress: Progress) -> None:
        """Have the sampler record the cell as it is."""
        if (result := self.pursue(self._sampler, Sample.Goal(empty_cell=True), progress)).error_code:
            raise Error(result.message)

    def look_at_bench(
        self, view: tuple[float, float, float], focal_px: float, meanwhile: Callable[[], None] = lambda: None
    ) -> int:
        """Move to (azimuth_deg, elevation_deg, distance_m), and return the stamp of the motion's end."""
        goal = MoveCamera.Goal(aim=MoveCamera.Goal.VIEWPOINT, focal_px=focal_px)
        goal.azimuth_deg, goal.elevation_deg, goal.distance_m = view
        goal.target.header.frame_id, goal.target.point.z = BENCH, _BENCH_MIDDLE_M
        return self.move(goal, meanwhile)

    def move(self, goal: Any, meanwhile: Callable[[], None] = lambda: None) -> int:
        """Send a `MoveCamera` goal, and return the stamp of the motion's end."""
        if (result := self.pursue(self._mover, goal, silent, meanwhile)).error_code:
            raise (Unreachable if result.error_code == result.UNREACHABLE else Error)(result.message)
        return int(Time.from_msg(result.ended).nanoseconds)

    def sight_after_scans(self, since_ns: int, scans: int) -> Sight:
        """The first sight after the recogniser has scanned so many frames exposed since a time."""
        self.until(lambda: sum(stamp >= since_ns for stamp in list(self._scans_ns)) >= scans, "A recognition")
        scanned_ns = stamp_ns(self.until(lambda: self._images and self._images[-1], "A frame"))
        return self.until(lambda: self.sight(scanned_ns), "A pose message")

    def sight(self, after_ns: int = -1) -> Sight | None:
        """The latest frame that the pose node has answered, if it is later than a time."""
        if not self._answers or (stamp := stamp_ns(poses := self._answers[-1])) <= after_ns:
            return None
        image, info = (
            next((m for m in list(kept) if stamp_ns(m) == stamp), None) for kept in (self._images, self._infos)
        )
        if image is None or info is None:
            return None
        found = [(each.name, decode_pose(each.pose.pose)) for each in poses.objects]
        camera_from_bench = self._tf.lookup(poses.header.frame_id, BENCH, stamp, _PATIENCE_S)
        return Sight(stamp, decode_image(image), decode_camera(info, False), camera_from_bench, found)

    def pursue(
        self, client: ActionClient, goal: Any, progress: Progress = silent, meanwhile: Callable[[], None] = lambda: None
    ) -> Any:
        """Send any goal, and return its result."""

        def check() -> None:
            self.nodes.check()
            meanwhile()

        self.until(client.server_is_ready, "An action server")
        return pursue(client, goal, progress, check)
