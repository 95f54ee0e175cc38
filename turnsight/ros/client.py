"""A small client for a running cell. It needs no node or executor of the caller's.

Example:
    >>> with Client() as cell:  # doctest: +SKIP
    ...     cell.teach("duck")
    ...     print(cell.find("duck").pose)
"""

import queue
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from turnsight.action import Teach
from turnsight.msg import ModelInfo, ObjectPose, ObjectPoseArray
from turnsight.ros.running import pursue, wait_for
from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight.sources.transform_buffer import decode_pose
from turnsight.srv import ListModels, LoadModel, RemoveModel
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one frame.

    Attributes:
        pose: `frame_id` from object, in metres.
        covariance: 6x6, in `frame_id`'s axes.
        stamp: The image's, in seconds.
    """

    name: str
    id: int
    score: float
    pose: Pose
    covariance: Array
    frame_id: str
    stamp: float


class TeachingError(Error):
    """Teaching failed. `result.error_code` is one of `Teach.Result`'s, and `result.recording` holds the views."""

    def __init__(self, result: Teach.Result) -> None:
        super().__init__(result.message)
        self.result = result


class Client:
    """Teaches, manages models and reads poses. Each call blocks, and raises `turnsight.Error` if it fails."""

    def __init__(self, namespace: str = "", timeout_s: float = 10.0) -> None:
        """`timeout_s` is how long to wait for a node to appear, or to answer."""
        self._timeout_s, self._open = timeout_s, True
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = node = rclpy.create_node("turnsight_client", namespace=namespace, context=self._context)
        self._teacher = ActionClient(node, Teach, "teach")
        services = {ListModels: "list_models", LoadModel: "load_model", RemoveModel: "remove_model"}
        self._services = {kind: node.create_client(kind, name) for kind, name in services.items()}
        self._arrivals: queue.SimpleQueue[ObjectPoseArray] | None = None
        self._poses = node.create_subscription(ObjectPoseArray, "poses", self._on_poses, 10)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leave the ROS graph."""
        if self._open:
            self._open = False
            self._thread.join()
            self._teacher.destroy()
            self.node.destroy_node()
            rclpy.shutdown(context=self._context)

    def teach(
        self,
        name: str,
        sources: Iterable[str | Path] | str | Path = (),
        negatives: Iterable[str | Path] | str | Path = (),
        overwrite: bool = False,
        progress: Progress = silent,
    ) -> Teach.Result:
        """Teach from recorded views or, with none, from the object on the turntable. Ctrl-C cancels it."""
        if not self._teacher.wait_for_server(self._timeout_s):
            raise self._absent("learner")
        goal = Teach.Goal(name=name, sources=_absolute(sources), negatives=_absolute(negatives), overwrite=overwrite)
        result = pursue(self._teacher, goal, progress)
        if result.error_code != Teach.Result.NONE:
            raise TeachingError(result)
        return result

    def list_models(self) -> list[ModelInfo]:
        """The models in use."""
        return list(self._call(ListModels).models)

    def load_model(self, path: str | Path, overwrite: bool = False) -> ModelInfo:
        """Put a model file to use."""
        return self._call(LoadModel, path=_absolute(path)[0], overwrite=overwrite).model

    def remove_model(self, name: str) -> None:
        """Stop using a model."""
        self._call(RemoveModel, name=name)

    def poses(self, timeout_s: float | None = None) -> list[Sighting]:
        """The objects in the next frame, best first. It never answers with a message from before the call."""
        for sightings in self._watch(timeout_s):
            return sightings
        raise self._absent("pose node, or its camera,")

    def find(self, name: str, timeout_s: float | None = None) -> Sighting:
        """Wait until an object has a pose."""
        for sightings in self._watch(timeout_s):
            if found := next((each for each in sightings if each.name == name), None):
                return found
        raise Error(f"{name!r} got no pose in time: check that it is in view, and read /diagnostics.")

    def _watch(self, timeout_s: float | None) -> Iterator[list[Sighting]]:
        deadline = time.monotonic() + (self._timeout_s if timeout_s is None else timeout_s)
        self._arrivals = arrivals = queue.SimpleQueue[ObjectPoseArray]()
        try:
            while (left := deadline - time.monotonic()) > 0:
                poses = arrivals.get(timeout=left)
                yield [_sighting(poses, each) for each in poses.objects]
        except queue.Empty:
            return
        finally:
            self._arrivals = None

    def _on_poses(self, poses: ObjectPoseArray) -> None:
        if (arrivals := self._arrivals) is not None:
            arrivals.put(poses)

    def _call(self, kind: Any, **fields: Any) -> Any:
        service = self._services[kind]
        if not service.wait_for_service(self._timeout_s):
            raise self._absent("learner")
        future = service.call_async(kind.Request(**fields))
        if not wait_for(future, self._timeout_s):
            raise self._absent("learner")
        if not getattr(future.result(), "success", True):
            raise Error(future.result().message)
        return future.result()

    def _absent(self, who: str) -> Error:
        return Error(f"The {who} doesn't answer in {self.node.get_namespace()}: start it, or give its namespace.")

    def _spin(self) -> None:
        while self._open:
            self._executor.spin_once(timeout_sec=0.1)


def _absolute(paths: Iterable[str | Path] | str | Path) -> list[str]:
    """The learner has another working directory."""
    return [str(Path(each).expanduser().absolute()) for each in ([paths] if isinstance(paths, str | Path) else paths)]


def _sighting(poses: ObjectPoseArray, placed: ObjectPose) -> Sighting:
    pose, covariance = decode_pose(placed.pose.pose), placed.pose.covariance.reshape(6, 6)
    stamp = stamp_ns(poses) / NS_PER_S
    return Sighting(placed.name, placed.id, placed.score, pose, covariance, poses.header.frame_id, stamp)
