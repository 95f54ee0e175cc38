import json
import shutil
import subprocess
import sys

import cv2
import pytest
from PIL import Image


def demo(*arguments):
    command = [sys.executable, "-m", "turnsight", "demo", "--json", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def check(figures):
    assert figures["recall"] >= 0.5 and figures["false_detections"] == 0
    assert figures["median_rotation_deg"] < 1 and figures["median_translation_mm"] < 3


@pytest.mark.slow
def test_it_teaches_finds_and_picks_unseen_by_a_robot_on_this_host(ros, tmp_path):
    before, heard = set(ros.node.get_node_names()), set()
    ros.node.create_timer(0.5, lambda: heard.update(ros.node.get_node_names()))
    figures = demo("--object", "duck", "--scenes", 4, "--out", tmp_path)
    check(figures)
    assert (figures["picks"], figures["held"]) == (1, 1)
    assert heard == before
    assert cv2.imread(str(tmp_path / "demo.jpg")).shape[0] == 480
    assert Image.open(tmp_path / "demo.gif").n_frames > 10


@pytest.mark.skipif(not shutil.which("gz"), reason="Gazebo is not installed: .ci/gazebo runs this")
def test_a_model_taught_in_gazebo_finds_its_object_there_and_in_mujoco(tmp_path):
    shared = ("--object", "duck", "--scenes", 3, "--picks", 0, "--models", tmp_path / "models", "--out", tmp_path)
    check(demo("--simulator", "gazebo", "--rings", 3, "--turns", 10, *shared))
    taught_at = (tmp_path / "models/duck.turnsight").stat().st_mtime_ns
    check(demo(*shared))
    assert (tmp_path / "models/duck.turnsight").stat().st_mtime_ns == taught_at


def test_an_unknown_object_is_refused_in_one_sentence(tmp_path):
    command = [sys.executable, "-m", "turnsight", "demo", "--object", "teapot", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 1 and done.stderr.startswith("Error: No object is called 'teapot'")
