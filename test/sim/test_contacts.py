import numpy as np
import pytest

from turnsight import Camera
from turnsight.cell.motion import Mechanism
from turnsight.cell.settings import Control
from turnsight.cell.zoom import Zoom
from turnsight.sim.mujoco_world import MujocoWorld
from turnsight.sim.objects import generate
from turnsight.sim.placing import upright
from turnsight.sim.settings import Simulation
from turnsight.sim.world import BENCH, CELL_URDF, FINGERS, Cell, Placement, Scene
from turnsight_imaging.rigid import rigid


@pytest.mark.parametrize(("force_n", "held"), [(40, True), (0.5, False)])
def test_only_friction_lifts_an_object(request, force_n, held):
    """The box weighs 1.4 N, which two pads with a friction of 0.8 can't hold with 0.5 N each."""
    cell = Cell(Simulation(rate_hz=5), CELL_URDF.read_text("utf-8"), Zoom(np.zeros(1), [Camera.centred(40, 32, 24)]))
    arm, box = Mechanism(cell.robot, Control(arm_controller="a", free_motion=True)), generate("plain_box")
    world, targets = MujocoWorld(cell), cell.start_positions()
    request.addfinalizer(world.close)
    world.arrange(Scene([Placement(box, BENCH, upright(box))], loose=True))
    for height_m, gap_m, frames in [(0.2, 0.08, 5), (0.02, 0.08, 1), (0.02, 0, 6), (0.15, 0, 10)]:
        pose = cell.robot.pose(BENCH, targets) @ rigid(np.diag([-1, 1, -1]), (0, 0, height_m))
        stops = arm.reaching(pose, targets, straight=True)
        for stop in stops + stops[-1:] * frames:
            targets = stop | dict.fromkeys(FINGERS, gap_m / 2)
            moment = world.advance(targets, force_n if gap_m == 0 else 40)
    assert moment.loose_poses[0][2, 3] == pytest.approx(0.15 if held else 0.02, abs=0.003)
    assert not held or sum(moment.positions[name] for name in FINGERS) == pytest.approx(0.056, abs=0.001)
