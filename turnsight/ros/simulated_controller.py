"""A stand-in for ros2_control's joint trajectory controller."""

from collections.abc import Callable
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from scipy.interpolate import CubicHermiteSpline, make_interp_spline

from turnsight.cell.robot import Joint
from turnsight.sources.messages import NS_PER_S
from turnsight_imaging.arrays import Array

Result = FollowJointTrajectory.Result


class SimulatedController:
    """Follows a trajectory from where the joints are: cubic if it has velocities, else linear.

    As with the real one, a cancel holds the position, and a new goal ends the running one.
    """

    def __init__(self, node: Node, name: str, joints: list[Joint], targets: dict[str, float]) -> None:
        """It writes its joints' entries of `targets`."""
        self._joints, self._targets = {joint.name: joint for joint in joints}, targets
        self._running: tuple[Any, Future, Callable[[float], Array], float] | None = None
        self._elapsed_s = 0.0
        self.server = ActionServer(
            node,
            FollowJointTrajectory,
            f"{name}/follow_joint_trajectory",
            self._execute,
            goal_callback=lambda goal: GoalResponse.ACCEPT if self._is_valid(goal.trajectory) else GoalResponse.REJECT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def advance(self, seconds: float) -> None:
        """Move the targets on."""
        if self._running is None:
            return
        handle, _, curve, duration_s = self._running
        if handle.is_cancel_requested:
            self._end(handle.canceled, Result())
            return
        self._elapsed_s = min(self._elapsed_s + seconds, duration_s)
        self._targets.update(zip(handle.request.trajectory.joint_names, curve(self._elapsed_s).tolist(), strict=True))
        if self._elapsed_s == duration_s:
            self._end(handle.succeed, Result())

    def _is_valid(self, trajectory: Any) -> bool:
        names, points = trajectory.joint_names, trajectory.points
        if sorted(names) != sorted(self._joints) or not points or (np.diff(_times_s(trajectory)) <= 0).any():
            return False
        if any(len(each.positions) != len(names) or len(each.velocities) not in (0, len(names)) for each in points):
            return False
        lower, upper = np.array([(self._joints[name].lower, self._joints[name].upper) for name in names]).T
        finite = all(np.isfinite([*each.positions, *each.velocities]).all() for each in points)
        return finite and all(((lower <= each.positions) & (each.positions <= upper)).all() for each in points)

    async def _execute(self, handle: Any) -> Any:
        if self._running is not None:
            self._end(self._running[0].abort, Result(error_code=Result.INVALID_GOAL, error_string="another goal came"))
        trajectory, done = handle.request.trajectory, Future()
        times_s, start = _times_s(trajectory), [self._targets[name] for name in trajectory.joint_names]
        positions = [start, *(point.positions for point in trajectory.points)]
        if all(point.velocities for point in trajectory.points):
            velocities = [np.zeros(len(start)), *(point.velocities for point in trajectory.points)]
            curve = CubicHermiteSpline(times_s, positions, velocities)
        else:
            curve = make_interp_spline(times_s, positions, k=1)
        self._running, self._elapsed_s = (handle, done, curve, times_s[-1]), 0.0
        return await done

    def _end(self, transition: Callable[[], None], result: Any) -> None:
        assert self._running is not None
        transition()
        self._running[1].set_result(result)
        self._running = None


def _times_s(trajectory: Any) -> list[float]:
    """The time of the start, then of each point. A point at 0 is taken to come just after the start."""
    times = [point.time_from_start for point in trajectory.points]
    return [0.0, *(max(time.sec + time.nanosec / NS_PER_S, 1e-9) for time in times)]
