"""The only code that commands motion, with every reason to refuse or stop it."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from turnsight.cell.motion import PARTS, Mechanism, Route
from turnsight.cell.settings import Control
from turnsight.ros.goals import Errand, GoalServer, Refusal
from turnsight.sources.messages import NS_PER_S, stamp_ns

PATIENCE_S = 5.0
# A teach pendant's speed override may stretch a motion this many times.
_SLOWEST = 10
# As shares of a joint's range, or of a turn: where it counts as arrived, and as still from one state to the next.
_ARRIVED, _STILL = 2e-3, 2e-5


class Joints:
    """The latest state of each joint, from however many drivers."""

    def __init__(self, node: Node, on_state: Callable[[JointState], None]) -> None:
        self.positions: dict[str, float] = {}
        self.stamps_ns: dict[str, int] = {}
        self.steps: dict[str, float] = {}
        self._heard: dict[str, float] = {}
        self._on_state = on_state
        node.create_subscription(JointState, "joint_states", self._keep, qos_profile_sensor_data)

    def stale(self, names: Sequence[str], after_s: float) -> list[str]:
        """Those that have had no new stamp for so long, by the wall clock, since ROS time may be what has stopped."""
        oldest = time.monotonic() - after_s
        return [name for name in names if self._heard.get(name, -math.inf) < oldest]

    def _keep(self, state: JointState) -> None:
        stamp, now = stamp_ns(state), time.monotonic()
        for name, position in zip(state.name, state.position, strict=False):
            if math.isfinite(position) and stamp != self.stamps_ns.get(name):
                self.steps[name] = abs(position - self.positions.get(name, position))
                self.positions[name], self.stamps_ns[name], self._heard[name] = position, stamp, now
        self._on_state(state)


class Drive:
    """Sends routes to the controllers while it has permission. Any stop takes the permission away.

    Attributes:
        stop_reason: Why it may not move. Empty if it may.
    """

    def __init__(self, node: Node, settings: Control, joints: Joints, on_change: Callable[[], None]) -> None:
        self._settings, self._joints, self._on_change = settings, joints, on_change
        names = {part: getattr(settings, f"{part}_controller") for part in PARTS}
        self._actions = {part: f"{name}/follow_joint_trajectory" for part, name in names.items() if name}
        self._clients = {part: ActionClient(node, FollowJointTrajectory, name) for part, name in self._actions.items()}
        self._withdrawals = 0
        self.stop_reason = "Nobody has allowed motion yet." if settings.ask_permission else ""

    def allow(self) -> None:
        """Give permission. It moves nothing."""
        self.stop_reason = ""
        self._on_change()

    def forbid(self, reason: str) -> None:
        """Take the permission away, which stops a motion even if it is given again at once."""
        self.stop_reason, self._withdrawals = reason, self._withdrawals + 1
        self._on_change()

    def check_permission(self) -> None:
        """Raise `Refusal` without it."""
        if self.stop_reason:
            raise Refusal("NOT_ALLOWED", f"{self.stop_reason} Check that the cell is clear, then call allow_motion.")

    async def ready(self, server: GoalServer, mechanism: Mechanism) -> dict[str, float]:
        """Wait for the controllers and for fresh joint states, and return the positions."""
        for part, client in self._clients.items():
            if not await server.until(client.server_is_ready, PATIENCE_S):
                raise Refusal("NOT_READY", f"Nothing serves {self._actions[part]}: start the {part}'s controller.")
        if not await server.until(lambda: not self._stale(mechanism), PATIENCE_S):
            name = self._stale(mechanism)[0]
            raise Refusal("NOT_READY", f"joint_states has no freshly stamped {name}: start its driver.")
        return {name: self._joints.positions[name] for name in mechanism.watched}

    async def follow(self, server: GoalServer, mechanism: Mechanism, route: Route, times_s: list[float]) -> int:
        """Move along a route. Returns the stamp from which the joint states show it at rest."""
        # Planning held up the executor, so the joint states have to catch up.
        now = await self.ready(server, mechanism)
        if self._apart(mechanism, now, route[0]):
            raise Refusal("NOT_READY", "Something else is moving the robot: wait until it stands still.")
        self.check_permission()
        try:
            return await self._follow(server, mechanism, route, times_s)
        except Exception as error:
            if self._settings.ask_permission and not self.stop_reason:
                self.forbid(f"The last motion was stopped. {error}")
            raise

    async def _follow(self, server: GoalServer, mechanism: Mechanism, route: Route, times_s: list[float]) -> int:
        withdrawals, stamps_ns = self._withdrawals, self._joints.stamps_ns
        # It must be overdue by both clocks, since a simulator's may run fast or slow.
        allowed_s = _SLOWEST * times_s[-1] + PATIENCE_S
        deadline, deadline_ns = time.monotonic() + allowed_s, stamps_ns[mechanism.watched[0]] + allowed_s * NS_PER_S
        errands = {
            part: server.send(self._clients[part], _goal(names, route, times_s))
            for part, names in mechanism.parts.items()
            if any(stop[name] != route[0][name] for stop in route for name in names)
        }

        def at_rest() -> bool:
            if self._withdrawals != withdrawals:
                raise Refusal("STOPPED", "Motion was forbidden.")
            if stale := self._stale(mechanism):
                raise Refusal("STOPPED", f"The state of {stale[0]} went stale: check its driver.")
            if time.monotonic() > deadline and stamps_ns[mechanism.watched[0]] > deadline_ns:
                raise Refusal("STOPPED", "The joints did not come to rest at the target: check the controllers.")
            finished = [_succeeded(part, errand) for part, errand in errands.items()]
            still = all(self._joints.steps[name] <= _STILL * _span(mechanism, name) for name in mechanism.watched)
            return all(finished) and still and not self._apart(mechanism, self._joints.positions, route[-1])

        await server.until(at_rest)
        return max(stamps_ns[name] for name in mechanism.watched)

    def _stale(self, mechanism: Mechanism) -> list[str]:
        return self._joints.stale(mechanism.watched, self._settings.stale_after_s)

    @staticmethod
    def _apart(mechanism: Mechanism, one: dict[str, float], other: dict[str, float]) -> bool:
        return any(abs(one[name] - other[name]) > _ARRIVED * _span(mechanism, name) for name in mechanism.watched)


def _span(mechanism: Mechanism, name: str) -> float:
    joint = mechanism.robot.joints[name]
    return joint.upper - joint.lower if joint.kind != "continuous" else math.tau


def _goal(names: list[str], route: Route, times_s: list[float]) -> Any:
    points = [
        JointTrajectoryPoint(
            positions=[float(stop[name]) for name in names],
            velocities=[0.0] * len(names),
            time_from_start=Duration(seconds=seconds).to_msg(),
        )
        for stop, seconds in zip(route[1:], times_s, strict=True)
    ]
    return FollowJointTrajectory.Goal(trajectory=JointTrajectory(joint_names=names, points=points))


def _succeeded(part: str, errand: Errand) -> bool:
    if not errand.done:
        return False
    if errand.outcome is None:
        raise Refusal(
            "STOPPED", f"The {part}'s controller rejected the motion: check that it is active, and its joints."
        )
    if errand.outcome.status != GoalStatus.STATUS_SUCCEEDED or errand.outcome.result.error_code:
        cause = errand.outcome.result.error_string or "no reason given"
        raise Refusal("STOPPED", f"The {part}'s controller gave up ({cause}): check the robot.")
    return True
