from pathlib import Path

import numpy as np
import pytest
from cell_harness import Cell, viewpoint
from std_srvs.srv import Trigger
from turnsight.action import MoveCamera, Sample
from turnsight.srv import ArrangeScene

from turnsight.sim.objects import generate
from turnsight.sim.placing import upright
from turnsight.sim.render import Renderer
from turnsight.sources import read_views
from turnsight.sources.bop import shots_in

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
            camera = type(view.camera)(view.camera.matrix, size=(320, 240))
            truth = renderer.render(camera, view.pose, [upright(duck)]).truths[0].mask
            assert (truth & view.mask).sum() / (truth | view.mask).sum() > 0.9
    assert sample(cell, tmp_path / "duck").result().error_code == Result.STORAGE
    assert "teapot" in ros.call(ArrangeScene, "simulator/arrange", turntable="teapot").message


@pytest.mark.parametrize("way", ["cancel", "ctrl-c"])
def test_stopping_the_sampler_stops_the_turntable_and_keeps_the_views(ros, tmp_path, way):
    sampler = start_sampler(ros, tmp_path, turns=4, plain_backdrop=True)
    aimed = {"start_positions": [0.7, 0.0, 1.57, 0.0, 1.57, 0.0, 0.0, 1.1]}
    cell = Cell(ros, tmp_path, simulator=aimed, arm_controller="", speed=0.02)
    running = sample(cell, tmp_path / "scene")
    ros.until(lambda: cell.positions()["turntable_joint"] > 0)
    assert sample(cell, tmp_path / "other").result().error_code == Result.BUSY
    if way == "cancel":
        running.handle.cancel_goal_async()
        assert running.result().error_code == Result.CANCELLED
    else:
        ros.stop(sampler)
    assert cell.wait_for_rest()["turntable_joint"] < np.pi
    assert shots_in(tmp_path / "scene")[0].read().image.shape == (120, 160, 3)


def test_it_moves_nothing_without_permission(ros, tmp_path):
    start_sampler(ros, tmp_path)
    cell = Cell(ros, tmp_path, ask_permission=True)
    before, result = cell.positions(), sample(cell, empty_cell=True).result()
    assert (result.error_code, "allow_motion" in result.message) == (Result.MOTION, True)
    assert cell.wait_for_rest() == before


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
