from pathlib import Path

import numpy as np
import pytest
import yaml
from camera_driver import Driver
from cell_harness import CONTROLLERS, Cell, Running, viewpoint, write_lens
from phone import PHONE, film
from rclpy.action import ActionClient
from std_srvs.srv import Trigger
from turnsight.action import MoveCamera, Sample
from turnsight.srv import ArrangeScene

from turnsight import Camera, Recognizer, teach
from turnsight.ros.share import share_folder
from turnsight.sim import textures
from turnsight.sim.objects import generate
from turnsight.sim.placing import upright
from turnsight.sim.render import Renderer
from turnsight.sources import read_views
from turnsight.sources.bop import shots_in
from turnsight_imaging.rigid import look_at, rotation_angle_deg

Result = Sample.Result


def start_sampler(ros, folder, **settings):
    return ros.start("sampler", **{"empty_cell": folder / "empty", "patience_s": 50, "settle_s": 0.1, **settings})


def sample(cell, folder="", empty_cell=False):
    return cell.send(Sample, "sample", Sample.Goal(folder=str(folder), empty_cell=empty_cell))


@pytest.mark.slow
def test_a_fixed_camera_records_the_object_and_not_the_background_or_the_turntable(ros, tmp_path):
    """The true masks are drawn at the recorded poses, so a frame from before a motion's end would miss them."""
    start_sampler(ros, tmp_path, turns=6, elevations_deg=[25.0], focal_lengths_px=[450.0, 600.0])
    cell = Cell(ros, tmp_path, size=(320, 240))
    assert sample(cell, tmp_path / "duck").result().error_code == Result.NO_EMPTY_CELL
    assert sample(cell, empty_cell=True).result().error_code == Result.NONE
    assert ros.call(ArrangeScene, "simulator/arrange", turntable="duck").success
    running = sample(cell, tmp_path / "duck")
    result = running.result()
    assert (result.error_code, result.scenes) == (Result.NONE, [str(tmp_path / "duck")])
    assert running.feedback[-1].total == 16
    views, checks = read_views(result.scenes[0]), read_views(result.checks)
    assert (len(views), len(checks), len(list(Path(result.negatives[0]).iterdir()))) == (12, 4, 12)
    assert {round(view.camera.focal_px) for view in views} == {450, 600}
    assert len({round(view.azimuth_deg) for view in views}) == 12
    duck = generate("duck")
    with Renderer([duck]) as renderer:
        for view in views + checks:
            camera = Camera(view.camera.matrix, size=(320, 240))
            truth = renderer.render(camera, view.pose, [upright(duck)]).truths[0].mask
            assert (truth & view.mask).sum() / (truth | view.mask).sum() > 0.9
    assert sample(cell, tmp_path / "duck").result().error_code == Result.STORAGE
    assert "teapot" in ros.call(ArrangeScene, "simulator/arrange", turntable="teapot").message


@pytest.mark.parametrize("way", ["cancel", pytest.param("ctrl-c", marks=pytest.mark.slow)])
def test_stopping_the_sampler_stops_the_turntable_and_keeps_the_views(ros, tmp_path, way):
    sampler = start_sampler(ros, tmp_path, turns=4, plain_backdrop=True)
    aimed = {"start_positions": [0.7, 0.0, 1.57, 0.0, 1.57, 0.0, 0.0, 1.1]}
    cell = Cell(ros, tmp_path, simulator=aimed, arm_controller="", speed=0.02)
    running = sample(cell, tmp_path / "scene")
    ros.until(lambda: cell.positions()["turntable_joint"] > 0)
    assert sample(cell, tmp_path / "other").result().error_code == Result.BUSY
    if way == "cancel":
        running.cancel()
        assert running.result().error_code == Result.CANCELLED
    else:
        ros.stop(sampler)
    assert cell.wait_for_rest()["turntable_joint"] < np.pi
    assert shots_in(tmp_path / "scene")[0].read().image.shape == (120, 160, 3)


@pytest.mark.slow
def test_it_moves_nothing_without_permission(ros, tmp_path):
    start_sampler(ros, tmp_path)
    cell = Cell(ros, tmp_path, ask_permission=True)
    before, result = cell.positions(), sample(cell, empty_cell=True).result()
    assert (result.error_code, "allow_motion" in result.message) == (Result.MOTION, True)
    assert cell.wait_for_rest() == before


@pytest.mark.slow
def test_passive_mode_keeps_each_new_still_view_and_names_what_is_missing(ros, tmp_path):
    start_sampler(ros, tmp_path, passive=True, plain_backdrop=True, turns=4, elevations_deg=[30.0], settle_s=0.3)
    cell = Cell(ros, tmp_path)
    cell.move(viewpoint(-90, 30)).result()
    running = sample(cell, tmp_path / "scene")
    ros.until(lambda: running.feedback and running.feedback[-1].done == 1)
    for turn_deg in (5.0, 90.0):
        cell.move(MoveCamera.Goal(turn=True, turn_deg=turn_deg)).result()
        cell.wait_for_rest()
    ros.until(lambda: running.feedback[-1].done == 2)
    assert running.feedback[-1].stage == "Missing azimuths at 30 degrees up: 0 90"
    assert ros.call(Trigger, "finish_sampling").success
    assert [round(shot.read().azimuth_deg) for shot in shots_in(Path(running.result().scenes[0]))] == [270, 180]


@pytest.mark.slow
def test_passive_mode_takes_its_poses_from_the_mat_with_no_robot(ros, tmp_path):
    start_sampler(ros, tmp_path, passive=True, mat_bar_mm=150.0, turns=36, elevations_deg=[45.0], aim_height_m=0.02)
    driver, sampler = Driver(ros), ActionClient(ros.node, Sample, "sample")
    running = Running(ros, sampler, Sample.Goal(folder=str(tmp_path / "scene")))

    def show_until(picture, wanted):
        ros.until(lambda: running.feedback and wanted(running.feedback[-1]), lambda: driver.send(picture, PHONE))

    filmed = list(film(generate("duck"), [(360 * turn / 14, 45) for turn in range(14)]))
    show_until(0 * filmed[0][0], lambda step: "out of sight" in step.stage)
    for picture, _ in filmed:
        show_until(picture, lambda step, before=running.feedback[-1].done: step.done > before)
    assert "Missing azimuths" in running.feedback[-1].stage and ros.call(Trigger, "finish_sampling").success
    camera = ros.node.create_timer(0.05, lambda: driver.send(picture, PHONE))  # it ends on its next frame
    views = read_views(running.result().scenes[0])
    camera.cancel()
    assert [view.mask.sum() for view in views] == pytest.approx([truth.mask.sum() for _, truth in filmed], rel=0.06)


@pytest.mark.slow
def test_a_six_axis_arm_with_only_a_wrist_camera_teaches_by_configuration_alone(ros, tmp_path):
    config = yaml.safe_load((share_folder() / "config/six_axis.yaml").read_text("utf-8"))
    simulator, control, sampler = (
        config[f"/**/{name}"]["ros__parameters"] for name in ("simulator", "camera_control", "sampler")
    )
    start_sampler(ros, tmp_path, **sampler | {"empty_cell": tmp_path / "empty", "turns": 12})
    simulator |= {"urdf": share_folder() / "config/six_axis.urdf", "rate_hz": 2, "time_factor": 15}
    simulator["lens"] = write_lens(tmp_path / "wrist.yaml", 420, (320, 240))
    cell = Cell(ros, tmp_path, simulator, **dict.fromkeys(CONTROLLERS, "") | control)
    assert sample(cell, empty_cell=True).result().message == ""
    assert ros.call(ArrangeScene, "simulator/arrange", turntable="carton").success
    model = teach(sample(cell, tmp_path / "carton").result().scenes, name="carton")

    carton, camera = generate("carton"), Camera.centred(700, 640, 480)
    with Renderer([carton], table=textures.mottled((90, 120, 150), np.random.default_rng(1))) as renderer:
        shot = renderer.render(camera, look_at(50, 40, 0.6), [upright(carton, 0.05, -0.08, 20)], noise=2)
    (found,) = Recognizer([model]).detect(shot.image, camera)
    pose, truth = found.pose @ upright(carton), shot.truths[0].pose
    assert rotation_angle_deg(pose, truth) < 3
    assert pose[:3, 3] == pytest.approx(truth[:3, 3], abs=0.01)
