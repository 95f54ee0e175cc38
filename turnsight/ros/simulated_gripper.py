"""A stand-in for ros2_control's gripper controller."""

from typing import Any

from control_msgs.action import GripperCommand
from rclpy.action import ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from turnsight.cell.robot import Positions
from turnsight.sim.world import FINGERS, MAX_FORCE_N

_REACHED_M, _STALLED_M = 5e-4, 5e-5
_STALLED_FRAMES = 2


class SimulatedGripper:
    """`position` is the gap between the pads. A goal ends when that is reached or the fingers stall.

    Attributes:
        force_n: The last goal's `max_effort`, or the most that it has, for 0.
    """

    def __init__(self, node: Node, name: str, stroke_m: float, targets: dict[str, float]) -> None:
        """It writes the fingers' entries of `targets`."""
        self._targets, self._stroke_m, self.force_n = targets, stroke_m, MAX_FORCE_N
        self._gap_m, self._still_frames, self._frame = 0.0, 0, Future()
        group = ReentrantCallbackGroup()
        self.server = ActionServer(node, GripperCommand, f"{name}/gripper_cmd", self._execute, callback_group=group)

    def observe(self, positions: Positions) -> None:
        """Take in a frame's joint positions."""
        gap_m = sum(positions[name] for name in FINGERS)
        self._still_frames = self._still_frames + 1 if abs(gap_m - self._gap_m) < _STALLED_M else 0
        self._gap_m, frame, self._frame = gap_m, self._frame, Future()
        frame.set_result(None)

    async def _execute(self, handle: Any) -> Any:
        command = handle.request.command
        wanted_m = min(command.position, self._stroke_m) if command.position > 0 else 0.0
        self.force_n = command.max_effort if 0 < command.max_effort < MAX_FORCE_N else MAX_FORCE_N
        self._targets.update(dict.fromkeys(FINGERS, wanted_m / 2))
        self._still_frames = 0
        while not (reached := abs(self._gap_m - wanted_m) < _REACHED_M) and self._still_frames < _STALLED_FRAMES:
            await self._frame
        handle.succeed()
        effort = 0.0 if reached else self.force_n
        return GripperCommand.Result(position=self._gap_m, effort=effort, stalled=not reached, reached_goal=reached)
