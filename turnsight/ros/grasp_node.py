"""The grasp node: poses in, ranked grasps out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.node import Node

from turnsight import Model
from turnsight.grasping import Grasper, Gripper
from turnsight.grasping.memory import Memory, Remembered, is_in_view
from turnsight.grasping.own_grasps import read_grasps
from turnsight.msg import Grasp, ObjectGrasps, ObjectGraspsArray, ObjectPoseArray
from turnsight.ros.backlog import Backlog
from turnsight.ros.camera_feed import InfoFeed
from turnsight.ros.conversions import to_header, to_pose
from turnsight.ros.diagnostics import OK, WARN, Diagnostics, steady_timer
from turnsight.ros.model_folder import ModelFolder
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import limit_threads, run
from turnsight.ros.settings import Storage, Watching
from turnsight.ros.transforms import listen_to_tf
from turnsight.settings import setting
from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight.sources.transform_buffer import decode_pose
from turnsight.srv import GetGrasps, ReleaseObject
from turnsight_imaging.arrays import Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse, rigid, transform

# A hull may reach a little below the object, where no camera could carve it.
_HULL_SKIRT_M = 0.004


@dataclass(frozen=True)
class Grasping(Storage, Gripper):
    """The gripper, and which grasps are offered."""

    rectified: bool | None = setting(bool, None, Watching.declared()["rectified"].description)
    fixed_frame: str = setting(str, "base_link", "The frame of the grasps. It stands still, with z up.")
    table_frame: str = setting(str, "", "A frame in the table's top. Empty: each object rests on a level surface.")
    max_tilt_deg: float = setting(float, 45.0, "How far an approach may lean from straight down.", 0, 180)
    count: int = setting(int, 20, "The most grasps for one object.", 1, 10_000)
    gone_after_s: float = setting(float, 1.0, "An object is forgotten when its place is seen empty so long.", 0, 3600)


class GraspNode(Node):
    """Remembers where each object is, in view or not, and ranks the grasps that hit neither the table nor another."""

    SETTINGS = Grasping

    def __init__(self) -> None:
        super().__init__("grasp")
        self._settings = settings = Parameters(self, Grasping).values
        limit_threads(settings.threads)
        self._folder, self._grasper = ModelFolder(settings.models), Grasper(gripper=settings)
        self._planned: dict[str, tuple[Model, int]] = {}
        self._memory, self._stamp_ns, self._table = Memory(settings.gone_after_s), 0, np.eye(4)
        self._tf, self._diagnostics = listen_to_tf(self), Diagnostics(self)
        self._infos = InfoFeed(self, settings.rectified)
        backlog = Backlog(self, self._on_poses, lambda error: self._diagnostics.report("objects", WARN, str(error)))
        self.create_subscription(ObjectPoseArray, "poses", backlog.add, 1)
        self._grasps = self.create_publisher(ObjectGraspsArray, "grasps", 1)
        self._poses = self.create_publisher(PoseArray, "grasp_poses", 1)
        self.create_service(GetGrasps, "get_grasps", self._get)
        self.create_service(ReleaseObject, "release_object", self._release)
        steady_timer(self, 0.5, self._plan)

    def _plan(self) -> None:
        """Plan for each model that is new, or whose file of the user's own grasps has changed."""
        self._folder.refresh()
        for name in set(self._planned) - set(self._folder.models):
            del self._planned[name]
            self._grasper.remove(name)
        for name, model in self._folder.models.items():
            path = self._folder.paths[name].with_suffix(".grasps.yaml")
            version = model, path.stat().st_mtime_ns if path.exists() else 0
            if self._planned.get(name) != version:
                self._planned[name] = version
                try:
                    self._grasper.add(model, read_grasps(path, self._settings) if version[1] else ())
                    self._diagnostics.report(name, OK, "Planned.")
                except Error as error:
                    self._grasper.remove(name)
                    self._diagnostics.report(name, WARN, str(error))

    def _on_poses(self, poses: ObjectPoseArray) -> None:
        self._remember(poses)
        self._diagnostics.report("objects", OK, "Watching.", remembered=len(self._memory.objects))
        if self._grasps.get_subscription_count() or self._poses.get_subscription_count():
            found = self._rank("")
            self._grasps.publish(found)
            self._poses.publish(
                PoseArray(header=found.header, poses=[g.pose for each in found.objects for g in each.grasps])
            )

    def _remember(self, poses: ObjectPoseArray) -> None:
        stamp, fixed = stamp_ns(poses), self._settings.fixed_frame
        camera, frame_id, frame_from_camera = self._infos.of_result(stamp)
        frame_from_fixed = self._tf.lookup(frame_id or poses.header.frame_id, fixed, stamp)
        camera_from_fixed = inverse(frame_from_camera) @ frame_from_fixed
        into_fixed = self._tf.lookup(fixed, poses.header.frame_id, stamp)
        self._table = self._tf.lookup(fixed, self._settings.table_frame or fixed, stamp)
        turn, seen = np.kron(np.eye(2), into_fixed[:3, :3]), []
        for each in poses.objects:
            pose, covariance = into_fixed @ decode_pose(each.pose.pose), each.pose.covariance.reshape(6, 6)
            seen.append(Remembered(each.name, each.id, pose, turn @ covariance @ turn.T, stamp / NS_PER_S))

        def in_view(old: Remembered) -> bool:
            model = self._folder.models.get(old.name)
            return model is None or model.mesh is None or is_in_view(model.mesh, camera_from_fixed @ old.pose, camera)

        self._memory.update(stamp / NS_PER_S, seen, {each.name for each in poses.withheld}, in_view)
        self._stamp_ns = stamp

    def _rank(self, name: str) -> ObjectGraspsArray:
        settings, known = self._settings, list(self._memory.objects.values())
        found = ObjectGraspsArray(header=to_header(self._stamp_ns, settings.fixed_frame))
        for each in known:
            if name not in ("", each.name) or each.name not in self._planned:
                continue
            # By the node's clock, so that the age grows when the camera stops.
            age_s = max(self.get_clock().now().nanoseconds, self._stamp_ns) / NS_PER_S - each.seen_s
            entry = ObjectGrasps(name=each.name, id=each.id, pose=to_pose(each.pose), age_s=age_s)
            entry.seen = to_header(round(each.seen_s * NS_PER_S), "").stamp
            if not each.in_doubt:
                ranked = self._grasper.grasps(
                    each, known, self._table_under(each), settings.max_tilt_deg, settings.count
                )
                entry.grasps = [_to_grasp(grasp) for grasp in ranked]
            found.objects.append(entry)
        return found

    def _table_under(self, placed: Remembered) -> Pose:
        mesh = self._planned[placed.name][0].mesh
        if self._settings.table_frame or mesh is None:
            return self._table
        return rigid(np.eye(3), (0, 0, transform(mesh.vertices, placed.pose)[:, 2].min() + _HULL_SKIRT_M))

    def _get(self, request: Any, response: Any) -> Any:
        self._plan()
        response.grasps = self._rank(request.name)
        return response

    def _release(self, request: Any, response: Any) -> Any:
        response.success = request.all or request.id in self._memory.objects
        response.message = "" if response.success else f"No object has the id {request.id}: see the grasps topic."
        self._memory.objects = (
            {} if request.all else {n: it for n, it in self._memory.objects.items() if n != request.id}
        )
        return response


def _to_grasp(grasp: Any) -> Grasp:
    sizes = {"opening_m": grasp.opening_m, "width_m": grasp.width_m, "score": grasp.score}
    return Grasp(pose=to_pose(grasp.pose), pre_grasp=to_pose(grasp.pre_grasp), **sizes)


def main() -> None:
    """Run the node."""
    run(GraspNode)


if __name__ == "__main__":
    main()
