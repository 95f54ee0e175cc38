from itertools import product

import numpy as np
import pytest

from turnsight import Camera, Error
from turnsight.cell.calibration import Observation, calibrate_cell
from turnsight.cell.motion import Mechanism
from turnsight.cell.robot import Robot
from turnsight.cell.settings import Control, Frames
from turnsight.mat import sheet
from turnsight.mat.locating import Sighting
from turnsight.sim.settings import Simulation
from turnsight.sim.world import CELL_URDF
from turnsight_imaging.rigid import inverse, rigid, rotation_about, transform

URDF = CELL_URDF.read_text("utf-8")
CAMERA = Camera.centred(700, 640, 480)
NUDGE = rigid(rotation_about((0.02, -0.02, 0)), (0.003, -0.003, 0.002))


def observe(robot, views, turns=(0, 1.5, 3, 4.5), scale=1.0):
    """Noisy markers, as the true robot sees them from viewpoints (azimuth, elevation), or from where it is."""
    start = dict(zip(robot.moving("camera_optical_frame"), Simulation().start_positions, strict=False))
    controller = "any" if views else ""
    arm = Mechanism(robot, Control(arm_controller=controller, head_controller=controller, free_motion=True))
    rng, markers = np.random.default_rng(0), sheet.marker_centres_m(scale) + np.array([0.01, -0.02, 0])
    stops = [
        start | arm.viewing(np.array([0.55, 0.48, 0.08]), (*view, 0.25 + view[1] / 200), start) for view in views
    ] or [{}]
    for stop, turn in product(stops, turns):
        positions = stop | {"turntable_joint": turn}
        pose = inverse(robot.pose("camera_optical_frame", positions)) @ robot.pose("turntable", positions)
        pixels = CAMERA.project(transform(markers, pose)) + rng.normal(0, 0.1, (len(markers), 2))
        yield Observation(Sighting(np.arange(len(markers)), pixels, (640, 480)), positions, CAMERA)


def nudged(robot, name):
    return robot.with_origins({name: robot.joints[name].origin @ NUDGE})


def test_a_fixed_camera_finds_the_turntables_axis():
    robot = Robot(f"""<robot><link name="world"/><link name="turntable"/><link name="camera_optical_frame"/>
      <joint name="turntable_joint" type="continuous"><parent link="world"/><child link="turntable"/>
        <axis xyz="0 0 1"/></joint>
      <joint name="mount" type="fixed"><parent link="world"/><child link="camera_optical_frame"/>
        <origin xyz="0 -0.35 0.35" rpy="{-0.75 * np.pi} 0 0"/></joint></robot>""")
    seen = list(observe(robot, [], np.arange(10) * 0.6))
    found = calibrate_cell(nudged(robot, "turntable_joint"), Frames(), seen, keep_lens=True)
    assert found.origins["turntable_joint"][:3, 2:] == pytest.approx(np.eye(4)[:3, 2:], abs=5e-4)


def test_a_rectified_stereo_cameras_offset_stays_out_of_the_mount():
    robot, offset = Robot(URDF), rigid(rotation_about((0, 0.03, 0)), (0.06, 0, 0))
    mount = robot.joints["camera_optical_joint"].origin
    views = list(product((-120, -90, -60), (35, 55, 75)))
    seen = list(observe(robot.with_origins({"camera_optical_joint": mount @ offset}), views))
    found = calibrate_cell(robot, Frames(), seen, keep_lens=True, frame_from_camera=offset)
    assert found.origins["camera_optical_joint"] == pytest.approx(mount, abs=1e-3)


def test_without_a_turntable_it_finds_the_mount_and_the_tables_plane():
    robot = Robot(URDF.replace('"turntable_joint" type="continuous"', '"turntable_joint" type="fixed"'))
    seen = list(observe(robot, list(product((-120, -90, -60), (35, 55, 75))), [0]))
    found = calibrate_cell(nudged(nudged(robot, "camera_optical_joint"), "turntable_joint"), Frames(), seen, 1, True)
    assert found.origins["camera_optical_joint"] == pytest.approx(robot.joints["camera_optical_joint"].origin, abs=1e-3)
    assert found.origins["turntable_joint"][2] == pytest.approx((0, 0, 1, 0.08), abs=1e-3)


@pytest.mark.parametrize(
    ("views", "scale", "cause"),
    [
        ([(-90, 40)], 1, "clear in 4 pictures"),
        ([(-90, 35), (-90, 50), (-90, 65)], 1, "too alike"),
        ([(-120, 35), (-90, 70), (-60, 50)], 0.8, "check its scale"),
    ],
)
def test_a_poor_set_is_refused(views, scale, cause):
    with pytest.raises(Error, match=cause):
        calibrate_cell(Robot(URDF), Frames(), list(observe(Robot(URDF), views, scale=scale)), keep_lens=True)
