"""Good and poor grasps, tried in the simulated cell, to teach the situation operator from."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from turnsight.cell.aiming import point_at, reach
from turnsight.cell.zoom import Zoom
from turnsight.grasping import Gripper, plan_grasps
from turnsight.model.shape import Mesh
from turnsight.sim.mujoco_world import MujocoWorld
from turnsight.sim.optics import Light, add_noise
from turnsight.sim.placing import upright
from turnsight.sim.settings import Simulation
from turnsight.sim.solid import Solid
from turnsight.sim.world import BENCH, CELL_URDF, FINGERS, Cell, Placement, Scene
from turnsight_imaging.arrays import Image, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import rigid, rotation_about, rotation_angle_deg

Joints = dict[str, float]
TOOL = "tool_point"
CAMERA = Camera.centred(150, 160, 120)
"""The shipped zoom at its widest, with a quarter of its pixels a side."""

_GRIPPER = Gripper()
_UP = rigid(np.eye(3), (0, 0, 0.12))
_HELD_ABOVE_M = 0.06
# Each trial misses its planned grasp by up to this much, so that about as many drop as hold.
_MOST_SHIFT_M, _MOST_TURN_DEG = 0.08, 60
_WORST_SLIP_DEG = 45


def grasp_trials(solid: Solid, seed: int = 0) -> Iterator[tuple[Image, float]]:
    """Without end: the wrist camera's picture of the open fingers at the object, and how closing and lifting went.

    The score is 0 if it dropped. If it is held for two seconds, it falls from 1 to 0.5 with its slip in the fingers.
    """
    rng, cell = (
        np.random.default_rng(seed),
        Cell(Simulation(rate_hz=1), CELL_URDF.read_text(), Zoom(np.zeros(1), [CAMERA])),
    )
    planned = [upright(solid) @ grasp.pose for grasp in plan_grasps(Mesh(solid.vertices, solid.faces), _GRIPPER)]
    planned = [pose for pose in planned if pose[2, 2] < -0.9]
    if not planned:
        raise Error(f"No grasp of {solid.name} from above fits the gripper: give a smaller object.")
    posture = _looking_at_the_tool(cell)
    with closing(MujocoWorld(cell)) as world:
        while True:
            for _ in range(50):
                place = rigid(rotation_about((0, 0, rng.uniform(0, 2 * np.pi))), (*rng.uniform(-0.05, 0.05, 2), 0))
                miss = rng.uniform() * rng.uniform(-1, 1, 4) * (*[_MOST_SHIFT_M] * 3, np.radians(_MOST_TURN_DEG))
                aim = planned[rng.integers(min(len(planned), 20))] @ rigid(rotation_about((0, 0, miss[3])), miss[:3])
                if path := _path(cell, place @ aim, posture):
                    break
            else:
                raise Error(f"The arm reaches no grasp of {solid.name}: give a smaller object.")
            scene = Scene([Placement(solid, BENCH, place @ upright(solid))], Light.random(rng), loose=True)
            picture, score = _tried(world, scene, *path)
            yield add_noise(picture, cell.settings.noise, rng), score


def _looking_at_the_tool(cell: Cell) -> Joints:
    """The start positions, with the fingers open and the head pointed between them."""
    robot, camera = cell.robot, cell.settings.camera_frame
    start, (pan, tilt) = (
        cell.start_positions() | dict.fromkeys(FINGERS, _GRIPPER.stroke_m / 2),
        robot.moving(camera)[-2:],
    )
    return start | point_at(robot, camera, robot.pose(TOOL, start)[:3, 3], [pan, tilt], start | {pan: 0.0, tilt: 2.4})


def _path(cell: Cell, grasp: Pose, posture: Joints) -> tuple[Joints, Joints] | None:
    """The joints above a grasp on the bench and at it, or None if the table or the arm's reach is in the way."""
    robot = cell.robot
    if _GRIPPER.lowest_m(grasp[None], np.array([_GRIPPER.stroke_m]))[0] < 0.002:
        return None
    tool = robot.pose(BENCH, posture) @ grasp
    try:
        above = posture | reach(robot, TOOL, _UP @ tool, robot.moving(TOOL), posture)
        return above, above | reach(robot, TOOL, tool, robot.moving(TOOL), above)
    except Error:
        return None


def _tried(world: MujocoWorld, scene: Scene, above: Joints, there: Joints) -> tuple[Image, float]:
    """Each `advance` takes one second."""
    shut, placed = dict.fromkeys(FINGERS, 0.0), scene.placements[0].pose
    world.arrange(scene, above)
    picture, gripped = world.advance(there).image, world.advance(there | shut).loose_poses[0]
    *_, lifted = (world.advance(above | shut).loose_poses[0] for _ in range(3))
    if lifted[2, 3] - placed[2, 3] < _HELD_ABOVE_M:
        return picture, 0.0
    slip_deg = float(rotation_angle_deg(placed, gripped) + rotation_angle_deg(gripped, lifted))
    return picture, 1 - min(slip_deg / _WORST_SLIP_DEG, 1) / 2
