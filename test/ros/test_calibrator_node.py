import numpy as np
import pytest
from cell_harness import Cell, write_lens
from turnsight.action import Calibrate

from turnsight.cell.robot import Robot, urdf_with_origins
from turnsight.cell.zoom import read_zoom
from turnsight.sim.world import CELL_URDF
from turnsight_imaging.rigid import rigid, rotation_about, rotation_angle_deg, unit

TRUE_URDF = CELL_URDF.read_text("utf-8")


def wrong_by(millimetres, degrees, seed):
    shift, turn = unit(np.random.default_rng(seed).normal(size=(2, 3)))
    return rigid(rotation_about(turn * np.radians(degrees)), shift * millimetres / 1000)


@pytest.mark.slow
def test_it_finds_the_mount_the_axis_and_the_lens_from_5_mm_and_2_degrees_off(ros, tmp_path):
    truth, names = Robot(TRUE_URDF), ("camera_optical_joint", "turntable_joint")
    wrong = {name: truth.joints[name].origin @ wrong_by(5, 2, seed) for seed, name in enumerate(names)}
    (tmp_path / "believed.urdf").write_text(urdf_with_origins(TRUE_URDF, wrong), "utf-8")
    for position in (0.006, 0.018):
        lens = write_lens(tmp_path / f"believed/{position}.yaml", 1.03e5 * position, (640, 480)).parent
    ros.start("sampler", patience_s=50, settle_s=0.1)
    ros.start("calibrator")
    simulator = {"believed_urdf": tmp_path / "believed.urdf", "turntable": "mat", "rate_hz": 3, "time_factor": 10}
    cell = Cell(ros, tmp_path, simulator, size=(640, 480), lens=lens)
    ros.until(lambda: ros.status("sampler: recording", b"\x00"))
    running = cell.send(Calibrate, "calibrate", Calibrate.Goal(folder=str(tmp_path / "out")))
    result = running.result()
    assert result.error_code == Calibrate.Result.NONE, result.message
    assert result.residual_px < 0.5 and result.residual_mm < 0.4 and running.feedback

    found = Robot((tmp_path / "out/cell.urdf").read_text("utf-8"))
    for name in names:
        assert found.joints[name].origin[:3, 3] == pytest.approx(truth.joints[name].origin[:3, 3], abs=1e-3)
    assert (
        rotation_angle_deg(*(each.joints[names[0]].origin for each in (found, truth))) < 0.5
    )  # or a shift of the picture's middle
    assert found.joints[names[1]].origin[:3, 2] == pytest.approx((0, 0, 1), abs=1e-3)
    assert read_zoom(tmp_path / "out/lens").focal_range_px == pytest.approx((600, 1200), rel=0.005)
