"""The node that keeps the objects in MoveIt's planning scene."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose
from moveit_msgs.msg import CollisionObject
from rclpy.node import Node
from rclpy.time import Time
from shape_msgs import msg as shapes

from turnsight.grasping.scene import Item, SceneKeeper, light_mesh
from turnsight.model.shape import Mesh
from turnsight.msg import ObjectGraspsArray
from turnsight.ros.backlog import Backlog
from turnsight.ros.conversions import to_pose, to_xyz
from turnsight.ros.diagnostics import OK, WARN, Diagnostics, steady_timer
from turnsight.ros.model_folder import ModelFolder
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import limit_threads, run
from turnsight.ros.settings import Storage
from turnsight.ros.transforms import listen_to_tf
from turnsight.settings import setting
from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight.sources.transform_buffer import decode_pose
from turnsight_imaging.arrays import Array
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse

# MoveIt queues ten messages, and drops the oldest unread. At this pace it may be busy for a second and lose none.
_PERIOD_S = 0.1


@dataclass(frozen=True)
class PlanningScene(Storage):
    """What MoveIt is told."""

    tool_frame: str = setting(str, "tool_point", "An object around this frame is held. Empty: none ever is.")
    grasp_count: int = setting(int, 5, "How many of an object's best grasps become subframes.", 0, 1000)


class PlanningSceneNode(Node):
    """Sends each object to MoveIt as a light mesh with its grasps as subframes, then its moves, then its removal."""

    SETTINGS = PlanningScene

    def __init__(self) -> None:
        super().__init__("planning_scene")
        self._settings = settings = Parameters(self, PlanningScene).values
        limit_threads(settings.threads)
        self._folder, self._keeper, self._listeners = ModelFolder(settings.models), SceneKeeper(settings.grasp_count), 0
        self._tf, self._diagnostics = listen_to_tf(self), Diagnostics(self)
        self._publisher = self.create_publisher(CollisionObject, "collision_object", 100)
        self._found, self._items = ObjectGraspsArray(), list[Item]()
        backlog = Backlog(self, self._on_grasps, lambda error: self._diagnostics.report("scene", WARN, str(error)))
        self.create_subscription(ObjectGraspsArray, "grasps", backlog.add, 1)
        self._timer = steady_timer(self, _PERIOD_S, self._send_one)

    def _on_grasps(self, found: ObjectGraspsArray) -> None:
        tool = self._tool(found.header.frame_id, stamp_ns(found))
        self._diagnostics.report("scene", OK, "Keeping the scene.")
        self._folder.refresh()
        self._found, self._items = found, [item for each in found.objects if (item := self._item(each))]
        self._keeper.update(stamp_ns(found) / NS_PER_S, self._items, tool, most=0)

    def _send_one(self) -> None:
        """It goes by where the tool is now, since a pick goes on between frames."""
        listeners, self._listeners = self._listeners, self._publisher.get_subscription_count()
        if self._listeners > listeners:
            self._keeper.forget()
        header = self._found.header
        now_ns = self._tf.latest_ns(header.frame_id, self._settings.tool_frame) or stamp_ns(self._found)
        try:
            tool = self._tool(header.frame_id, now_ns)
        except Error:  # no grasps have come, or the next ones will report it
            return
        for operation, item in self._keeper.update(now_ns / NS_PER_S, self._items, tool, most=1):
            self._publisher.publish(_to_collision_object(header, operation, item))
            self._timer.reset()  # or a late tick would be followed by an early one

    def _tool(self, frame_id: str, at_ns: int) -> Array | None:
        tool_frame = self._settings.tool_frame
        return self._tf.lookup(frame_id, tool_frame, at_ns)[:3, 3] if tool_frame else None

    def _item(self, found: Any) -> Item | None:
        model, pose = self._folder.models.get(found.name), decode_pose(found.pose)
        if model is None or model.mesh is None:
            return None
        grasps = inverse(pose) @ np.reshape([decode_pose(each.pose) for each in found.grasps], (-1, 4, 4))
        return Item(
            f"{found.name}_{found.id}",
            found.name,
            model.mesh,
            pose,
            grasps,
            Time.from_msg(found.seen).nanoseconds / NS_PER_S,
        )


def _to_collision_object(header: Any, operation: str, item: Item) -> CollisionObject:
    message = CollisionObject(header=header, id=item.key, pose=to_pose(item.pose))
    message.operation, message.type.key = getattr(CollisionObject, operation), item.name
    if operation == "ADD":
        message.meshes, message.mesh_poses = [_to_mesh(item.mesh)], [Pose()]
        message.subframe_names = [f"grasp_{number}" for number in range(len(item.grasps))]
        message.subframe_poses = [to_pose(grasp) for grasp in item.grasps]
    return message


@lru_cache(maxsize=64)
def _to_mesh(mesh: Mesh) -> shapes.Mesh:
    light = light_mesh(mesh)
    triangles = [shapes.MeshTriangle(vertex_indices=face) for face in light.faces.astype(np.uint32)]
    return shapes.Mesh(triangles=triangles, vertices=[to_xyz(Point, vertex) for vertex in light.vertices])


def main() -> None:
    """Run the node."""
    run(PlanningSceneNode)


if __name__ == "__main__":
    main()
