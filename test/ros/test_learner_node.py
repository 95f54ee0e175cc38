import shutil
import threading

import pytest
from camera_driver import Driver
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from taught import CAMERA, is_near, scene
from turnsight.action import Sample, Teach
from turnsight.msg import ObjectPoseArray

import turnsight
from turnsight.ros.client import Client, TeachingError
from turnsight.ros.running import in_thread


@pytest.fixture
def client(ros):
    with Client(timeout_s=60) as client:
        yield client


@pytest.fixture
def start(ros, models, tmp_path):
    return lambda: ros.start("learner", models=models, recordings=tmp_path / "recordings")


class Sampler:
    """Serves `sample` from a recording. With none, it samples until it is cancelled."""

    def __init__(self, ros, scene=None, checks=""):
        self._ros, self._scene, self._checks, self.cancelled = ros, scene, checks, threading.Event()
        group = ReentrantCallbackGroup()
        ActionServer(ros.node, Sample, "sample", self._execute, cancel_callback=self._cancel, callback_group=group)

    def _cancel(self, _):
        self.cancelled.set()
        return CancelResponse.ACCEPT

    async def _execute(self, goal):
        if self._scene is not None:
            shutil.copytree(self._scene, goal.request.folder)
            goal.succeed()
            return Sample.Result(scenes=[goal.request.folder], checks=str(self._checks))
        while not await in_thread(self._ros.node, lambda: self.cancelled.wait(0.05)):
            goal.publish_feedback(Sample.Feedback(stage="sampling", done=1, total=9))
        goal.abort()
        return Sample.Result(error_code=Sample.Result.CANCELLED)


def code_of(client, *arguments, **options):
    with pytest.raises(TeachingError) as raised:
        client.teach(*arguments, **options)
    assert str(raised.value)
    return raised.value.result.error_code


@pytest.mark.slow
def test_objects_come_and_go_while_the_cell_runs(ros, start, client, models, taught, tmp_path):
    shot, driver, poses = scene("carton", "duck"), Driver(ros), ros.listen(ObjectPoseArray, "poses")
    start(), ros.start("recognizer", models=models), ros.start("pose", models=models)

    def wait_until_seen(*names):
        driver.show(shot.image, CAMERA, poses, lambda each: sorted(found.name for found in each.objects) == [*names])

    def watch(stage, done, total):
        if not stages:
            wait_until_seen("carton")
        stages.add(stage)

    stages = set()
    result = client.teach("duck", taught.recording("duck"), progress=watch)
    assert result.model.metric and result.views_found == result.views_checked > 0 and "Checking" in stages
    wait_until_seen("carton", "duck")
    timer = ros.node.create_timer(0.05, lambda: driver.send(shot.image, CAMERA))
    assert is_near(client.find("duck").pose, shot.truths[1].pose)
    timer.cancel()

    client.remove_model("carton")
    assert [each.name for each in client.list_models()] == ["duck"]
    wait_until_seen("duck")
    client.load_model(*models.glob("removed/*"))
    wait_until_seen("carton", "duck")

    # Taught again, the name stands for another object.
    Sampler(ros, taught.recording("mug"), checks=taught.recording("mug"))
    assert client.teach("carton", overwrite=True).recording.startswith(str(tmp_path / "recordings/carton"))
    wait_until_seen("duck")


def test_each_failure_has_its_name_and_harms_no_model(ros, start, client, models, taught, tmp_path):
    before, _ = (models / "carton.turnsight").read_bytes(), start()
    assert code_of(client, "../up", tmp_path) == Teach.Result.INVALID_NAME
    assert code_of(client, "carton", taught.recording("carton")) == Teach.Result.NAME_TAKEN
    assert code_of(client, "carton", tmp_path / "nowhere", overwrite=True) == Teach.Result.LEARNING_FAILED
    assert code_of(client, "new") == Teach.Result.NO_SAMPLER
    for mistake, cause in [
        (lambda: client.load_model(taught.model_path("carton")), "overwrite"),
        (lambda: client.load_model(__file__), "test_learner_node"),
        (lambda: client.remove_model("ghost"), "carton"),
        (lambda: client.poses(timeout_s=0.1), "pose node"),
    ]:
        with pytest.raises(turnsight.Error, match=cause):
            mistake()
    assert [each.read_bytes() for each in models.iterdir()] == [before]


@pytest.mark.slow
def test_a_model_that_fails_its_check_is_not_saved_but_its_views_are(ros, start, client, models, taught):
    start(), Sampler(ros, taught.recording("carton"), checks=taught.recording("duck"))
    with pytest.raises(TeachingError) as raised:
        client.teach("other")
    assert raised.value.result.error_code == Teach.Result.CHECK_FAILED
    assert len(turnsight.sources.read_views(raised.value.result.recording)) == 24
    assert [each.name for each in models.iterdir()] == ["carton.turnsight"]


def test_a_cancel_and_a_ctrl_c_both_stop_the_sampler(ros, start, client):
    learner, sampler = start(), Sampler(ros)

    def interrupt(*_):
        assert code_of(client, "second") == Teach.Result.BUSY
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.teach("first", progress=interrupt)
    ros.until(sampler.cancelled.is_set)
    ros.until(lambda: code_of(client, "") == Teach.Result.INVALID_NAME)

    sampler.cancelled.clear()
    with pytest.raises(turnsight.Error, match=r"stopped|gone"):
        client.teach("third", progress=lambda *_: learner.poll() is None and ros.stop(learner))
    assert sampler.cancelled.is_set()


@pytest.mark.slow
@pytest.mark.slow
@pytest.mark.parametrize("moment", ["start", "Checking", "Saving"])
def test_killing_it_leaves_every_model_whole(ros, start, client, models, taught, moment):
    learner, _ = start(), Sampler(ros, taught.recording("carton"), checks=taught.recording("carton"))

    def kill(stage, done, total):
        if moment in ("start", stage):
            learner.kill()
            raise InterruptedError

    with pytest.raises(InterruptedError):
        client.teach("carton", overwrite=True, progress=kill)
    ros.ended(learner)
    (path,) = models.glob("*.turnsight")
    found = turnsight.Recognizer([turnsight.load(path)]).detect(scene("carton", "mug").image)
    assert [each.name for each in found] == ["carton"]
