"""The node that aims the camera, zooms it and turns the turntable."""

from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, JointState
from std_msgs.msg import Header, String
from std_srvs.srv import SetBool, Trigger

from turnsight.action import MoveCamera
from turnsight.cell.motion import Mechanism, Route
from turnsight.cell.robot import Robot
from turnsight.cell.settings import Control
from turnsight.cell.waypoints import Waypoints
from turnsight.cell.zoom import read_zoom
from turnsight.msg import CellState, RecognitionArray
from turnsight.ros.camera_feed import INFO_TOPIC, InfoFeed
from turnsight.ros.conversions import from_recognition, to_camera_info, to_header
from turnsight.ros.diagnostics import OK, WARN, Diagnostics, steady_timer
from turnsight.ros.drive import PATIENCE_S, Drive, Joints
from turnsight.ros.goals import GoalServer, Refusal, refusing
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import in_thread, run
from turnsight.ros.transforms import listen_to_tf
from turnsight.sources.messages import stamp_ns
from turnsight.sources.transform_buffer import decode_pose
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import transform

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Joint states may come at 1 kHz. An unchanged camera_info is sent again only after this long.
_INFO_PERIOD_NS = 15_000_000
# Where an object with no pose is taken to be. A head turns nearly about the lens, so this hardly matters.
_UNKNOWN_DISTANCE_M = 1.0


class CameraControlNode(Node):
    """Moves the arm, the head, the zoom and the turntable, and keeps camera_info true under zoom."""

    SETTINGS = Control

    def __init__(self) -> None:
        super().__init__("camera_control")
        self._settings = settings = Parameters(self, Control).values
        self._zoom = read_zoom(Path(settings.lens).expanduser()) if settings.lens else None
        self._waypoints = Waypoints(Path(settings.waypoints).expanduser())
        self._mechanism: Mechanism | None = None
        self._posture: dict[str, float] = {}
        self._last_info: tuple[float, int] = (np.nan, 0)
        self._tf, self._diagnostics = listen_to_tf(self), Diagnostics(self)
        self._joints = Joints(self, self._send_info)
        self._drive = Drive(self, settings, self._joints, self._announce)
        self._states = self.create_publisher(CellState, "cell_state", LATCHED)
        if self._zoom:
            self._info_publisher = self.create_publisher(CameraInfo, INFO_TOPIC, 10)
        self._infos = InfoFeed(self)
        self.create_subscription(String, "robot_description", self._describe, LATCHED)
        self.create_service(SetBool, "allow_motion", self._allow)
        self.create_service(Trigger, "teach_waypoint", self._teach_waypoint)
        self._server = GoalServer(self, MoveCamera, "move_camera", self._move)
        steady_timer(self, 1.0, self._announce)

    def destroy_node(self) -> None:
        """Stop any motion before going."""
        self._server.close()
        super().destroy_node()

    def _describe(self, urdf: String) -> None:
        self._mechanism, self._posture = Mechanism(Robot(urdf.data), self._settings), {}
        self._announce()

    def _announce(self) -> None:
        if self._mechanism is None:
            self._diagnostics.report("motion", WARN, "No robot_description has come: start robot_state_publisher.")
            return
        parts, reason = self._mechanism.parts, self._drive.stop_reason
        state = CellState(allowed=not reason, stop_reason=reason, free_motion=self._settings.free_motion)
        state.has_arm, state.has_head, state.has_turntable = (part in parts for part in ("arm", "head", "turntable"))
        state.min_focal_px, state.max_focal_px = self._zoom.focal_range_px if self._zoom else (0.0, 0.0)
        try:
            state.waypoint_count = len(self._waypoints.read())
        except Error as error:
            reason = str(error)
        self._diagnostics.report("motion", WARN if reason else OK, reason or "Motion is allowed.")
        self._states.publish(state)

    def _send_info(self, state: JointState) -> None:
        position, stamp = self._joints.positions.get(self._settings.zoom_joint), stamp_ns(state)
        if self._zoom is None or position is None or self._settings.zoom_joint not in state.name:
            return
        if position != self._last_info[0] or not 0 <= stamp - self._last_info[1] < _INFO_PERIOD_NS:
            self._last_info = position, stamp
            header = Header(stamp=state.header.stamp, frame_id=self._settings.camera_frame)
            # Past the calibrated range it is all zeros, which ROS reads as uncalibrated.
            known = self._zoom.covers(position)
            info = to_camera_info(header, self._zoom.camera(position)) if known else CameraInfo(header=header)
            self._info_publisher.publish(info)

    def _allow(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if request.data:
            self._drive.allow()
        else:
            self._drive.forbid("Motion was forbidden.")
        response.success = True
        return response

    def _teach_waypoint(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            if self._mechanism is None or self._server.busy:
                raise Error("The robot is moving, or has no description yet: wait, and call again.")
            self._mechanism.joints("arm")
            if stale := self._joints.stale(self._mechanism.aimers, self._settings.stale_after_s):
                raise Error(f"joint_states has no freshly stamped {stale[0]}: start its driver.")
            number = self._waypoints.add({name: self._joints.positions[name] for name in self._mechanism.aimers})
        except Error as error:
            response.message = str(error)
            return response
        self._announce()
        response.success, response.message = True, f"Waypoint {number} is in {self._waypoints.path}."
        return response

    async def _move(self, goal: Any, result: Any) -> None:
        self._drive.check_permission()
        await self._server.until(lambda: self._mechanism, PATIENCE_S)
        if (mechanism := self._mechanism) is None:
            raise Refusal("NOT_READY", "No robot_description has come: start robot_state_publisher.")
        target, focal_px = np.zeros(3), goal.focal_px
        now = await self._drive.ready(self._server, mechanism)
        if goal.aim in (goal.VIEWPOINT, goal.CENTRE) and goal.object_name:
            target, focal_px = await self._find_object(goal, mechanism, now)
        elif goal.aim in (goal.VIEWPOINT, goal.CENTRE):
            at = goal.target.point
            target = (await self._root_from(goal.target, mechanism) @ (at.x, at.y, at.z, 1))[:3]
        elif goal.aim == goal.TOOL:
            target = await self._root_from(goal.tool, mechanism) @ _checked_pose(goal.tool.pose)
        with refusing("UNREACHABLE"):
            route = self._route(goal, target, focal_px, mechanism, now)
            times_s = mechanism.times(route)
        if not goal.check_only:
            result.ended = to_header(await self._drive.follow(self._server, mechanism, route, times_s), "").stamp

    def _route(self, goal: Any, target: Array, focal_px: float, mechanism: Mechanism, now: dict[str, float]) -> Route:
        """`target` is a point, or for the tool a pose, in the root's frame."""
        # Every viewpoint is solved from the first posture, so that it always gives the same joint positions.
        self._posture = self._posture or {name: now[name] for name in mechanism.aimers}
        if goal.aim == goal.WAYPOINT:
            stops = self._waypoints.way(goal.waypoint, now, mechanism.joints("arm"), mechanism.parts.get("head", []))
        elif goal.aim == goal.VIEWPOINT:
            view = goal.azimuth_deg, goal.elevation_deg, goal.distance_m
            stops = [mechanism.viewing(target, view, now | self._posture)]
        elif goal.aim == goal.TOOL:
            stops = mechanism.reaching(target, now, goal.straight)
        elif goal.aim in (goal.CENTRE, goal.KEEP):
            stops = [mechanism.centring(target, now) if goal.aim == goal.CENTRE else {}]
        else:
            raise Error(f"aim is {goal.aim}: give KEEP, VIEWPOINT, WAYPOINT, CENTRE or TOOL.")
        if goal.turn:
            stops[-1] |= mechanism.turning(goal.turn_deg, now)
        if focal_px:
            (name,) = mechanism.joints("zoom")
            assert self._zoom is not None
            stops[-1] |= {name: self._zoom.position(focal_px)}
        route = [now, *(now | stop for stop in stops)]
        if goal.aim != goal.WAYPOINT and set(stops[-1]) & set(mechanism.parts.get("arm", [])):
            mechanism.check_clearance(route, with_tool=goal.aim != goal.TOOL)
        return route

    async def _root_from(self, stamped: Any, mechanism: Mechanism) -> Pose:
        """The root from a message's frame, as of the latest joint states."""
        root, stamp = mechanism.robot.root, min(self._joints.stamps_ns[name] for name in mechanism.watched)
        with refusing("NO_TARGET"):
            return await in_thread(self, lambda: self._tf.lookup(root, stamped.header.frame_id or root, stamp, 1))

    async def _find_object(self, goal: Any, mechanism: Mechanism, now: dict[str, float]) -> tuple[Array, float]:
        """The middle of the named object in the root's frame, and the focal length to see it with."""
        seen: list[tuple[int, Any]] = []
        since_ns = min(self._joints.stamps_ns[name] for name in mechanism.watched)

        def keep(found: RecognitionArray) -> None:
            if (at_ns := stamp_ns(found)) >= since_ns:
                seen.extend((at_ns, each) for each in found.recognitions if each.name == goal.object_name)

        subscription = self.create_subscription(RecognitionArray, "recognitions", keep, 1)
        try:
            if not await self._server.until(lambda: seen, PATIENCE_S):
                raise Refusal("NO_TARGET", f"No {goal.object_name!r} was recognised: bring it into a calibrated view.")
        finally:
            self.destroy_subscription(subscription)
        with refusing("NO_TARGET"):
            found, (camera, _, frame_from_camera) = from_recognition(seen[0][1]), self._infos.of_result(seen[0][0])
        corner, size = np.reshape(found.box, (2, 2))
        distance_m = _UNKNOWN_DISTANCE_M if found.pose is None else np.linalg.norm(found.pose[:3, 3])
        middle = camera.rays(corner + (size - 1) / 2) * distance_m
        point = transform(middle[None], mechanism.robot.pose(self._settings.camera_frame, now) @ frame_from_camera)[0]
        if not goal.fill or self._zoom is None:
            return point, goal.focal_px
        wanted_px = camera.focal_px * goal.fill / (size / self._zoom.cameras[0].size).max()
        return point, float(np.clip(wanted_px, *self._zoom.focal_range_px))


def _checked_pose(pose: Any) -> Pose:
    try:
        return decode_pose(pose)
    except ValueError:
        raise Refusal("NO_TARGET", "The tool's orientation is no rotation: give a unit quaternion.") from None


def main() -> None:
    """Run the node."""
    run(CameraControlNode)


if __name__ == "__main__":
    main()
