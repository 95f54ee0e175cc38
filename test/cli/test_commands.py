import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from sample_files import BagWriter
from sample_run import CAMERA, NARROW, model, run, saved_models, shots

import turnsight
from turnsight.cli.main import COMMANDS
from turnsight.sim import objects, scenes
from turnsight.sources.calibration import write_calibration


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return saved_models(tmp_path_factory.mktemp("taught") / "models")


@pytest.fixture
def frames(tmp_path):
    (tmp_path / "frames").mkdir()
    for index in range(2):
        cv2.imwrite(str(tmp_path / "frames" / f"{index}.png"), shots()[index].image)
    write_calibration(tmp_path / "camera.yaml", CAMERA)
    return tmp_path / "frames"


def json_lines(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_explains_itself(command):
    assert command in run("--help")
    assert "Options:" in run(command, "--help")


def test_phone_photographs_teach_a_model_that_is_never_overwritten_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my dück").mkdir()
    camera = turnsight.Camera.centred(400, 144, 144)
    views = scenes.studio_views(objects.generate("duck"), camera, scenes.rings([20], 24), (240, 240, 240))
    for index, view in enumerate(views[::2]):
        cv2.imencode(".jpg", view.image)[1].tofile(f"my dück/IMG_{index + 1:04d}.JPG")
    assert "--step-deg" in run("teach", "my dück", status=1)
    assert "Saved my dück" in run("teach", "my dück", "--step-deg", 30)
    found = turnsight.Recognizer([turnsight.load("my dück.turnsight")]).classify(views[5].image)
    assert found.azimuth_deg == pytest.approx(75, abs=5)
    before = (tmp_path / "my dück.turnsight").read_bytes()
    assert "--overwrite" in run("teach", "my dück", "--step-deg", 30, status=1)
    assert (tmp_path / "my dück.turnsight").read_bytes() == before


def test_a_name_cannot_leave_the_folder(frames, tmp_path):
    assert "leave out slashes" in run("teach", frames, "--name", "../duck", "--out", tmp_path / "models", status=1)
    assert not list(tmp_path.rglob("*.turnsight"))


def test_views_with_no_object_are_named(tmp_path):
    for turn in range(0, 360, 30):
        cv2.imwrite(str(tmp_path / f"a__{turn}.png"), np.full((64, 64), 200, np.uint8))
    assert "a__0.png" in run("teach", tmp_path, "--out", tmp_path, status=1)


def test_detect_prints_what_the_api_gives_and_draws_it(models, frames, tmp_path):
    options = "--camera", tmp_path / "camera.yaml", "--json", "--annotate", tmp_path / "drawn"
    first, second = json_lines(run("detect", frames, "--model", models, *options, *NARROW))
    recognizer = turnsight.Recognizer(
        [model("carton"), model("duck")], min_size_px=48, max_size_px=160, max_roll_deg=20
    )
    expected = recognizer.detect(shots()[1].image, CAMERA)
    assert (first["frame"], second["frame"]) == ("0.png", "1.png")
    assert {each["name"] for each in second["detections"]} == {"duck", "carton"}
    assert np.allclose([each["pose"] for each in second["detections"]], [each.pose for each in expected])
    assert cv2.absdiff(cv2.imread(str(tmp_path / "drawn" / "1.png.found.jpg")), shots()[1].image).max() > 100


def test_annotating_keeps_the_pictures_of_other_runs_and_other_frames(models, tmp_path, monkeypatch):
    def annotated(*inputs):
        run("detect", *inputs, "--model", models / "duck.turnsight", "--annotate", "found", *NARROW)
        return {path.name: round(cv2.imread(str(path)).mean()) for path in (tmp_path / "found").iterdir()}

    monkeypatch.chdir(tmp_path)
    for name, grey in {"a/0.png": 10, "b/0.png": 20, "a_0.png": 30}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(name, np.full((64, 64), grey, np.uint8))
    assert annotated("a") == annotated("a") == {"0.png.found.jpg": 10}
    assert annotated("b") == {"0.png.found.jpg": 10, "0.png.2.found.jpg": 20}
    assert annotated("b", "--overwrite")["0.png.found.jpg"] == 20
    assert (
        annotated("a", "a_0.png", "--overwrite").items() >= {"a_0.png.found.jpg": 10, "a_0.png.2.found.jpg": 30}.items()
    )


@pytest.mark.parametrize("command", ["mat", "inspect", "save"])
def test_a_file_that_appears_during_the_work_is_kept(models, tmp_path, monkeypatch, command):
    out = tmp_path / "out"
    monkeypatch.setattr(os, "fsync", lambda _: out.write_text("another writer's"))
    if command == "save":
        with pytest.raises(turnsight.Error, match="exists already"):
            model("duck").save(out)
    else:
        arguments = [models / "duck.turnsight"] * (command == "inspect")
        assert "exists already" in run(command, *arguments, "--out", out, status=1)
    assert out.read_text() == "another writer's"


def test_detect_says_why_there_is_no_pose_and_gets_past_a_bad_picture(models, frames):
    (frames / "0.png").write_bytes(b"")
    output = run("detect", frames, "--model", models / "duck.turnsight", *NARROW, status=1)
    assert "0.png: The picture is empty" in output
    assert "1.png:\n  duck" in output
    assert "no pose:" in output


def test_tracking_through_a_bag_keeps_the_ids(models, tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.info(0, CAMERA)
        for index, shot in enumerate(shots()):
            bag.image(index / 30, shot.image)
    lines = json_lines(run("detect", tmp_path / "bag", "--model", models, "--track", "--json", *NARROW))
    assert len(lines) == 8
    assert len({(each["name"], each["id"]) for line in lines for each in line["detections"]}) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--min-score", "2"], "give a number from 0 to 1"),
        (["--start-s", "60"], "No frame lies in that range"),
        (["--camera", "missing.yaml"], "missing.yaml: No such file"),
        (["--model", "missing.turnsight"], "missing.turnsight"),
    ],
)
def test_a_mistake_ends_with_one_sentence(models, frames, options, message):
    (line,) = run("detect", frames, "--model", models, *options, status=1).splitlines()
    assert message in line


def test_detect_imports_no_heavy_library(models, frames):
    command = [sys.executable, "-X", "importtime", "-m", "turnsight", "detect", frames / "0.png", "--model", models]
    imports = subprocess.run([*command, *NARROW], capture_output=True, text=True, check=True).stderr
    assert "turnsight.finding" in imports
    assert not {"matplotlib", "mujoco", "rclpy", "rosbags", "joblib", "sklearn", "rich"} & set(imports.split())
