"""These run in a colcon workspace, under `ros2 launch` or else `play_launch`."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress

import cv2
import pytest
from camera_driver import Driver
from rcl_interfaces.srv import ListParameters
from taught import CAMERA, scene
from turnsight.msg import ObjectPoseArray

from turnsight.ros.share import share_folder

PLAY_LAUNCH_OPTIONS = ("--disable-monitoring", "--disable-diagnostics", "--disable-web-ui")
RECOGNITION = ("recognizer", "pose", "learner")
CELL = (*RECOGNITION, "camera_control", "sampler", "grasp", "calibrator")


@pytest.fixture
def launch(ros, models, tmp_path):
    """Starts a launch file in the namespace /cell, and returns the poses once its nodes answer."""
    if not (shutil.which("ros2") or shutil.which("play_launch")):
        pytest.skip("launch files need a colcon workspace, as .ci/jazzy makes")
    launchers = []

    def launch(file, nodes, **arguments):
        words = [f"{name}:={value}" for name, value in {"namespace": "cell", "models": models, **arguments}.items()]
        command = ["ros2", "launch"] if shutil.which("ros2") else ["play_launch", "launch", *PLAY_LAUNCH_OPTIONS]
        environment = {**os.environ, "HOME": str(tmp_path)}
        launchers.append(
            subprocess.Popen(
                [*command, "turnsight", file, *words], cwd=tmp_path, env=environment, start_new_session=True
            )
        )
        poses = ros.listen(ObjectPoseArray, "/cell/poses")
        for node in nodes:
            assert ros.call(ListParameters, f"/cell/{node}/list_parameters").result.names
        return poses

    yield launch
    for launcher in launchers:
        try:
            os.killpg(launcher.pid, signal.SIGINT)
            launcher.wait(60)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(launcher.pid, signal.SIGKILL)
    assert not [path for path in tmp_path.glob("play_log/**/err") if "Traceback" in path.read_text()]


def test_every_launch_file_has_a_test_here():
    stems = {path.name.partition(".")[0] for path in share_folder().glob("launch/*.launch.*")}
    assert stems and all(f"test_{stem}" in globals() for stem in stems)


def test_recognition(ros, launch):
    poses = launch("recognition.launch.xml", RECOGNITION, image="/usb/image", camera_info="/usb/info")
    driver = Driver(ros, "/usb/image", info_topic="/usb/info")
    assert (
        driver.show(scene("carton", "mug").image, CAMERA, poses, lambda each: each.objects).objects[0].name == "carton"
    )


def test_replay(ros, launch, tmp_path):
    (tmp_path / "my frames").mkdir()
    for index in range(30):
        cv2.imwrite(str(tmp_path / f"my frames/{index}.jpg"), scene("carton", "mug").image)
    poses = launch("replay.launch.py", (*RECOGNITION, "player"), source=tmp_path / "my frames", loop="true")
    assert ros.until(lambda: [found.name for each in poses for found in each.withheld])[0] == "carton"


def test_cell(ros, launch):
    poses = launch("cell.launch.xml", CELL)
    assert (
        Driver(ros, "/cell/camera/image_raw").show(scene("mug", "tin").image, None, poses).header.frame_id
        == "base_link"
    )


def test_mujoco(ros, launch):
    poses = launch("mujoco.launch.xml", (*CELL, "simulator"), rate_hz=5.0)
    assert ros.until(lambda: poses)[0].header.frame_id == "base_link"


@pytest.mark.skipif(not shutil.which("gz"), reason="Gazebo is not installed")
def test_gazebo(ros, launch):
    poses = launch("gazebo.launch.xml", (*CELL, "simulator"))
    assert ros.until(lambda: poses, patience_s=180)[0].header.frame_id == "base_link"
