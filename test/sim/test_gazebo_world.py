import shutil

import cv2
import numpy as np
import pytest

from turnsight.cell.motion import Mechanism
from turnsight.cell.settings import Control
from turnsight.cell.zoom import read_zoom
from turnsight.sim.mujoco_world import MujocoWorld
from turnsight.sim.settings import Simulation
from turnsight.sim.world import CELL_URDF, Cell


@pytest.mark.skipif(not shutil.which("gz"), reason="Gazebo is not installed: .ci/gazebo runs this")
def test_both_simulators_show_an_object_in_the_same_pixels_at_any_zoom(request):
    pytest.importorskip("gz.transport14")
    from turnsight.sim.gazebo_world import GazeboWorld

    lens = read_zoom(request.config.rootpath / "config/lens")
    cell = Cell(Simulation(rate_hz=5, time_factor=5), CELL_URDF.read_text("utf-8"), lens)
    free = Mechanism(cell.robot, Control(arm_controller="a", head_controller="h", free_motion=True))
    targets = cell.start_positions() | free.viewing(np.array([0.6, 0.48, 0.13]), (-90, 60, 0.5), cell.start_positions())
    boxes = []
    for world in (MujocoWorld(cell), GazeboWorld(cell)):
        request.addfinalizer(world.close)
        world.arrange(cell.scene("plain_box", [], 0, False))
        for zoom in (0.0065, 0.0153):
            targets |= {"zoom_joint": zoom, "turntable_joint": 100 * zoom}
            moments = [world.advance(targets) for _ in range(10)]
            assert moments[-1].positions == pytest.approx(targets, abs=1e-6)
            assert moments[-1].stamp_ns > moments[-2].stamp_ns
            _, green, red = cv2.split(moments[-1].image)
            boxes.append(cv2.boundingRect(np.uint8(red > 1.8 * green)))
    assert np.array(boxes[:2]) == pytest.approx(np.array(boxes[2:]), abs=2)
