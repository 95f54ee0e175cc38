import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from browser import needs_chromium, opened
from sample_files import BagWriter
from sample_run import CAMERA, NARROW, model, run, saved_models, shots

from turnsight import Error
from turnsight.evaluation.plan import Plan
from turnsight.evaluation.run import evaluate
from turnsight.settings import Search
from turnsight.sources.bag_storage import Bag, deserialise


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return saved_models(tmp_path_factory.mktemp("taught") / "models")


@pytest.fixture
def evaluated(models, tmp_path):
    def evaluated(source, *options, out="out", status=0):
        output = run(
            "evaluate",
            source,
            "--model",
            models,
            "--out",
            tmp_path / out,
            "--jobs",
            1,
            *NARROW,
            *options,
            status=status,
        )
        return output if status else json.loads((tmp_path / out / "summary.json").read_text())

    return evaluated


def bag(path, clock_s=None):
    """With the truth on TF, by a clock that is `clock_s` ahead, unless that is None."""
    with BagWriter(path) as writer:
        writer.info(0, CAMERA)
        for index, shot in enumerate(shots()):
            writer.image(index / 10, shot.image)
            for truth, frame in zip(shot.truths, ("duck", "marker_7") * (clock_s is not None), strict=False):
                writer.tf(index / 10, "optical", frame, truth.pose, clock_s=clock_s)
    return path


def pictures(folder, count=3):
    folder.mkdir(parents=True)
    for index in range(count):
        cv2.imwrite(str(folder / f"{index:06d}.png"), shots()[index].image)
    return folder


def without_times(folder):
    return [json.loads(line) | {"ms": 0} for line in (folder / "frames.jsonl").read_text().splitlines()]


def test_truth_comes_from_tf_by_another_clock(evaluated, tmp_path):
    options = "--truth-id", "carton=marker_7", "--clock-offset-s", 100, "--bag"
    measures = evaluated(bag(tmp_path / "bag", clock_s=100), *options)["measures"]
    assert (measures["labelled_frames"], measures["objects"], measures["f1"]) == (8, 16, 1)
    assert measures["median_rotation_deg"] < 3
    assert measures["median_translation_mm"] < 15
    links = [deserialise(each, ros1=False).transforms for each in Bag(tmp_path / "out/bags/0_bag").records(["/tf"])]
    assert {link.child_frame_id for link in links[7]} == {"found_duck_1", "found_carton_1"}


def test_a_folder_of_bags_with_no_truth_gives_rates_and_gets_past_a_bad_one(evaluated, tmp_path):
    bag(tmp_path / "bags" / "b")
    (tmp_path / "bags" / "a.bag").write_bytes(b"#ROSBAG")
    summary = evaluated(tmp_path / "bags", "--stride", 2)
    measures = summary["measures"]
    assert (measures["frames"], measures["unreadable"], measures["detections_per_frame"]) == (4, 1, 2)
    assert (measures["lost_tracks"], measures["f1"]) == (0, None)
    assert measures["jitter_mm"] < 10
    assert "a.bag: The bag is empty, or damaged" in summary["problems"][0]


def test_a_bop_data_set_is_scored_and_its_results_are_in_bops_format(evaluated, tmp_path):
    scene = pictures(tmp_path / "set" / "test" / "000004" / "rgb").parent
    entries = [
        [
            {
                "obj_id": 5 + at,
                "cam_R_m2c": each.pose[:3, :3].ravel().tolist(),
                "cam_t_m2c": list(1000 * each.pose[:3, 3]),
            }
            for at, each in enumerate(shot.truths)
        ]
        for shot in shots()[:3]
    ]
    (scene / "scene_gt.json").write_text(json.dumps(dict(enumerate(entries))))
    (scene / "scene_camera.json").write_text(json.dumps({key: {"cam_K": list(CAMERA.matrix.flat)} for key in range(3)}))
    assert "--truth-id NAME=NUMBER" in evaluated(tmp_path / "set", status=1)
    measures = evaluated(tmp_path / "set", "--truth-id", "duck=5", "--truth-id", "carton=6")["measures"]
    assert (measures["objects"], measures["ap50"]) == (6, 1)
    assert measures["ar_mssd"] > 0.7
    rows = list(csv.DictReader((tmp_path / "out" / "turnsight_set-test.csv").read_text().splitlines()))
    assert (tmp_path / "out" / "bop_results.csv").read_text() == (
        tmp_path / "out" / "turnsight_set-test.csv"
    ).read_text()
    (duck,) = (row for row in rows if (row["scene_id"], row["im_id"], row["obj_id"]) == ("4", "2", "5"))
    assert np.array(duck["t"].split(), float) == pytest.approx(entries[2][0]["cam_t_m2c"], abs=20)


def test_each_bop_split_has_a_file_whose_name_the_toolkit_can_parse(evaluated, tmp_path):
    for folder in "t-less.v2/test_primesense/000001", "t-less.v2/val/000002":
        scene = pictures(tmp_path / "sets" / folder / "rgb", 1).parent
        (scene / "scene_camera.json").write_text(json.dumps({0: {"cam_K": list(CAMERA.matrix.flat)}}))
    evaluated(tmp_path / "sets")
    scenes = {
        path.name: {row["scene_id"] for row in csv.DictReader(path.read_text().splitlines())}
        for path in (tmp_path / "out").glob("turnsight*")
    }
    assert scenes == {"turnsight_tlessv2-test-primesense.csv": {"1"}, "turnsight_tlessv2-val.csv": {"2"}}
    evaluated(tmp_path / "sets/t-less.v2/val", "--overwrite")
    assert [path.name for path in (tmp_path / "out").glob("turnsight*")] == ["turnsight_tlessv2-val.csv"]


def test_a_spreadsheet_labels_pictures_and_a_requirement_fails_the_command(evaluated, tmp_path):
    box = ";".join(f"{value:.1f}".replace(".", ",") for value in shots()[0].truths[0].box)
    table = f"File;Name;X;Y;Width;Height\n000000.png;Duck;{box}\n000001.png;;;;;\n"
    (pictures(tmp_path / "frames") / "truth.csv").write_text(table, "utf-8-sig")
    measures = evaluated(tmp_path / "frames")["measures"]
    assert (measures["frames"], measures["labelled_frames"], measures["recall"], measures["precision"]) == (
        3,
        2,
        1,
        0.25,
    )
    output = evaluated(tmp_path / "frames", "--require", "recall>=1", "--require", "precision>0.9", status=1)
    assert output.endswith("not met: precision is 0.25, but must be > 0.9.\n")


def test_an_interrupted_run_goes_on_to_the_same_results_as_one_on_two_processes(models, tmp_path):
    plan = Plan([bag(tmp_path / "bag", clock_s=0)], [models], search=Search(48, 160, 20))
    reports = []

    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(plan, tmp_path / "a", jobs=1, progress=interrupt)
    with (tmp_path / "a" / "frames.jsonl").open("a") as file:
        file.write('{"source": "cut sh')
    evaluate(plan, tmp_path / "a", jobs=1, progress=lambda *report: reports.append(report))
    assert reports == [("Evaluating", 8, 8)]
    evaluate(plan, tmp_path / "b", jobs=2)
    assert without_times(tmp_path / "a") == without_times(tmp_path / "b")


def test_no_earlier_run_or_other_file_is_lost_or_reused_unasked(evaluated, tmp_path):
    folder = pictures(tmp_path / "frames", 1)
    assert "holds other files" in evaluated(folder, "--overwrite", out="frames", status=1)
    evaluated(folder)
    assert "--overwrite" in evaluated(folder, "--min-score", 0.99, status=1)
    cv2.imwrite(str(folder / "000000.png"), np.zeros((240, 320), np.uint8))
    assert "--overwrite" in evaluated(folder, status=1)
    assert evaluated(folder, "--overwrite")["measures"]["detections_per_frame"] == 0


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_run_removes_its_own_files_and_no_others(evaluated, tmp_path):
    out, folder = tmp_path / "out", pictures(tmp_path / "duck", 1)
    evaluated(folder, "--bag")
    assert {"worst/1.jpg", "bags/0_duck/0_duck.mcap"} <= set(contents(out))
    mine = dict.fromkeys(["bags/mine.bag", "worst/7.jpg", "notes.txt"], b"mine")
    for name, content in mine.items():
        (out / name).write_bytes(content)
    evaluated(folder, "--bag")
    assert mine.items() <= contents(out).items()
    assert "among this folder's results" in evaluated(out / "worst", "--overwrite", status=1)
    evaluated(pictures(tmp_path / "other", 1), "--overwrite")
    assert set(contents(out)) == {*mine, "plan.json", "frames.jsonl", "summary.json", "report.html", "bop_results.csv"}


def test_a_recording_under_the_name_of_a_result_stays_even_as_the_input(evaluated, tmp_path):
    folder = pictures(tmp_path / "frames", 1)
    evaluated(folder)
    recording = bag(tmp_path / "out/bags/0_frames")
    before = contents(recording)
    assert "0_frames: That holds files which this run didn't write" in evaluated(folder, "--bag", status=1)
    assert evaluated(recording, "--overwrite", "--stride", 8)["measures"]["frames"] == 1
    assert contents(recording) == before


def test_another_programs_plan_does_not_make_a_folder_a_run(evaluated, tmp_path):
    project = pictures(tmp_path / "all/project/bags", 1).parent
    (project / "plan.json").write_text('{"inputs": []}')
    before = contents(project)
    assert "holds other files" in evaluated(project / "bags", "--overwrite", out=project, status=1)
    assert contents(project) == before
    assert evaluated(tmp_path / "all")["measures"]["frames"] == 1


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_second_run_is_kept_out_of_a_folder_in_use(models, tmp_path, overwrite):
    plan = Plan([pictures(tmp_path / "frames", 5)], [models / "duck.turnsight"], search=Search(48, 160, 20))

    def intrude(*_):
        with pytest.raises(Error, match="Another run is writing"):
            evaluate(plan, tmp_path / "out", jobs=1, overwrite=overwrite)

    evaluate(plan, tmp_path / "out", jobs=1, progress=intrude)
    assert evaluate(plan, tmp_path / "out", jobs=1)["measures"]["frames"] == 5


@needs_chromium
def test_the_report_shows_in_a_browser_and_names_stay_text(evaluated, tmp_path):
    name, source = "=1+<b>$x$", bag(tmp_path / "bag", clock_s=0)
    replace(model("duck"), name=name).save(tmp_path / "odd.turnsight")
    evaluated(source, out="before")
    options = "--model", tmp_path / "odd.turnsight", "--truth-id", f"{name}=marker_7", "--compare", tmp_path / "before"
    evaluated(source, *options)
    seen = opened(tmp_path / "out" / "report.html", tmp_path / "browser")
    for part in name, "Precision and recall", "Confusions", "The worst frames", "Timing", "earlier run":
        assert part in seen["text"]
    assert "b" not in seen["tags"]
    assert "=" not in (tmp_path / "out" / "bop_results.csv").read_text()
