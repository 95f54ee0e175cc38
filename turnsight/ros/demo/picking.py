"""Picking through the ROS interfaces alone: look, choose, approach, check the situation, close, lift."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from control_msgs.action import GripperCommand
from geometry_msgs.msg import PoseArray
from rclpy.action import ActionClient

from turnsight import load
from turnsight.action import MoveCamera
from turnsight.cell.settings import Frames
from turnsight.grasping import Grasp, Grasper, Gripper
from turnsight.grasping.memory import Remembered
from turnsight.grasping.situation import STABLE
from turnsight.ros.conversions import to_pose
from turnsight.ros.demo.operator import Sight, Unreachable
from turnsight.ros.demo.show import Show
from turnsight.sim.placing import upright
from turnsight.sim.world import BENCH
from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight.sources.transform_buffer import decode_pose
from turnsight.srv import GetGrasps, ReleaseObject, ScoreSituation
from turnsight_imaging.arrays import Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse, rigid, transform

_LIFT_M, _HELD_ABOVE_M, _HELD_FOR_S = 0.15, 0.05, 2
_LOOKS, _WIDEST_PX = 3, 600.0
_HALF_TURN = np.diag([-1.0, -1, 1, 1])
_GRIPPER = Gripper()


@dataclass(frozen=True)
class Pick:
    """One trial. `verdict` is held, dropped, or why it wasn't tried."""

    name: str
    verdict: str


class Picker:
    """Tries picks in a show whose objects are taught. All poses here are in the bench's frame.

    `aim` is `seen`, or one of two baselines: `true-pose` ranks the same grasps at the simulator's own pose, and
    `box-centre` comes straight down on the middle of the seen object's box. But for the first of those, the truth
    only keeps the score.
    """

    def __init__(self, show: Show, aim: str, judged: bool) -> None:
        self._show, self._operator, self._aim, node = show, show.operator, aim, show.operator.node
        self._grasps = node.create_client(GetGrasps, "get_grasps")
        self._judge = node.create_client(ScoreSituation, "score_situation") if judged else None
        self._release = node.create_client(ReleaseObject, "release_object")
        self._gripper = ActionClient(node, GripperCommand, "simulator/gripper_controller/gripper_cmd")
        self._truths: deque[PoseArray] = deque(maxlen=1000)
        node.create_subscription(PoseArray, "simulator/objects", lambda poses: self._truths.append(poses), 10)
        self._baseline = Grasper(load(each.path) for each in self._operator.list_models() if aim == "true-pose")

    def picks(self, count: int) -> Iterator[Pick]:
        """Pick each object in turn, from a new scene every time."""
        names = list(self._show.sources)
        self._operator.nodes.start(*["grasp"] * (count > 0), *["situation"] * bool(self._judge))
        for number in range(count):
            self._show.progress("Picking", number, count)
            name = names[number % len(names)]
            try:
                verdict = self._pick(name)
            except Unreachable:
                verdict = "out of reach"
            yield Pick(name, verdict)

    def _pick(self, name: str) -> str:
        operator = self._operator
        self._show.scatter([name], loose=True)
        operator.ask(self._release, ReleaseObject.Request(all=True))
        for _ in range(_LOOKS):
            if grasps := self._choose(name, self._show.look()):
                break
        else:
            return "no grasp"
        grasp = self._reach(grasps)
        self._grip(grasp.opening_m)
        self._move(grasp.pose, straight=True)
        if self._judge and self._judge_situation() < STABLE:
            self._move(grasp.pre_grasp, straight=True)
            return "judged unstable"
        self._grip(0.0)
        lifted_ns = self._move(rigid(np.eye(3), (0, 0, _LIFT_M)) @ grasp.pose, straight=True)
        operator.until(lambda: stamp_ns(self._truths[-1]) >= lifted_ns + _HELD_FOR_S * NS_PER_S, "The clock")
        vertices = self._show.solids[name].vertices
        since = [decode_pose(each.poses[0]) for each in list(self._truths) if stamp_ns(each) >= lifted_ns]
        return "held" if min(transform(vertices, pose)[:, 2].min() for pose in since) > _HELD_ABOVE_M else "dropped"

    def _choose(self, name: str, sight: Sight) -> list[Grasp]:
        if self._aim == "true-pose":
            pose = decode_pose(self._truths[-1].poses[0]) @ inverse(upright(self._show.solids[name]))
            return self._baseline.grasps(
                Remembered(name, 0, pose, np.zeros((6, 6)), 0), table=np.eye(4), max_tilt_deg=45
            )
        if self._aim == "box-centre":
            poses = [inverse(sight.camera_from_bench) @ pose for each, pose in sight.found if each == name]
            return [self._from_above(name, pose) for pose in poses]

        def caught_up() -> Any:
            answer = self._operator.ask(self._grasps, GetGrasps.Request(name=name)).grasps
            return stamp_ns(answer) >= sight.stamp_ns and answer

        objects = self._operator.until(caught_up, "The grasps").objects
        return [
            Grasp(decode_pose(each.pose), each.width_m, each.score, 0, each.opening_m, _GRIPPER.approach_m)
            for found in sorted(objects, key=lambda each: each.age_s)[:1]
            for each in found.grasps
        ]

    def _from_above(self, name: str, pose: Pose) -> Grasp:
        """Across the box's shorter side, at its middle, or as deep as the fingers reach."""
        vertices = self._show.hulls[name].vertices
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        middle = (low + high) / 2
        middle[2] = max(middle[2], high[2] - 0.9 * _GRIPPER.finger_length_m)
        turn = np.diag([1, -1, -1]) if np.argmin((high - low)[:2]) else [[0, 1, 0], [1, 0, 0], [0, 0, -1]]
        return Grasp(pose @ rigid(turn, middle), 0, 1, 0, _GRIPPER.stroke_m, _GRIPPER.approach_m)

    def _reach(self, grasps: list[Grasp]) -> Grasp:
        """Go to the pre-grasp of the best grasp that the arm can take, either way round."""
        for grasp in grasps:
            # The head stays on the side that keeps it higher.
            for pose in sorted((grasp.pose, grasp.pose @ _HALF_TURN), key=lambda each: each[2, 0]):
                turned = replace(grasp, pose=pose)
                with suppress(Unreachable):
                    self._move(turned.pose, check_only=True)
                    self._move(rigid(np.eye(3), (0, 0, _LIFT_M)) @ turned.pre_grasp)
                    self._move(turned.pre_grasp, straight=True)
                    return turned
        raise Unreachable("The arm reaches none of the grasps.")

    def _judge_situation(self) -> float:
        """Turn the head to the fingers, at the widest zoom, and have the frame scored."""
        goal = MoveCamera.Goal(aim=MoveCamera.Goal.CENTRE, focal_px=_WIDEST_PX)
        goal.target.header.frame_id = Frames().tool_frame
        # The head must first pan square to the gripper, to tilt over backwards from there.
        for aside_m in 0.3, 0.0:
            goal.target.point.x, goal.target.point.z = -aside_m, aside_m
            self._operator.move(goal)
        if not (answer := self._operator.ask(self._judge, ScoreSituation.Request())).success:
            raise Error(answer.message)
        return float(answer.score)

    def _move(self, pose: Pose, **how: bool) -> int:
        goal = MoveCamera.Goal(aim=MoveCamera.Goal.TOOL, **how)
        goal.tool.header.frame_id, goal.tool.pose = BENCH, to_pose(pose)
        return self._operator.move(goal)

    def _grip(self, gap_m: float) -> None:
        goal = GripperCommand.Goal()
        goal.command.position = gap_m
        self._operator.pursue(self._gripper, goal)
