import re
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
import studio
from click.testing import CliRunner
from phone import PHONE, film
from sample_run import CAMERA, run, shots

from turnsight import Error, Recognizer, load, teach
from turnsight.cli.main import main
from turnsight.mat import sheet
from turnsight.mat.locating import Sighting, calibrate, locate
from turnsight.sim import objects, scenes, textures
from turnsight.sim.optics import Light
from turnsight.sources import Reading, read_views
from turnsight.sources.calibration import read_calibration
from turnsight.sources.picture_files import read_picture
from turnsight_imaging.rigid import inverse, look_at, rigid, rotation_angle_deg, transform

pytestmark = pytest.mark.skipif(not hasattr(cv2, "aruco"), reason="This OpenCV has no ArUco module.")
SPIRAL = [(27 * index, 35 + 1.2 * index) for index in range(24)]


def saved(folder, pictures):
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"IMG_{index:04d}.jpg"), picture)
    return folder


@pytest.fixture(scope="module")
def duck():
    return list(film(objects.generate("duck"), SPIRAL))


def truth_of(view, filmed):
    return filmed[int(view.label[-8:-4])][1]


def sighted(pose, noise_px=0.2):
    points = sheet.marker_centres_m(1)
    pixels = PHONE.project(transform(points, pose)) + np.random.default_rng(0).normal(0, noise_px, (len(points), 2))
    return Sighting(np.arange(len(points)), pixels, PHONE.size)


@pytest.mark.parametrize(("paper", "points"), [("a4", (595.3, 841.9)), ("letter", (612, 792))])
def test_the_page_has_the_papers_size_and_replaces_no_file(tmp_path, paper, points):
    arguments = ["mat", "--paper", paper, "--out", str(tmp_path / "mat.pdf")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    size = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+) \]", (tmp_path / "mat.pdf").read_bytes()).groups()
    assert list(map(float, size)) == pytest.approx(points, abs=0.1)
    assert "--overwrite" in CliRunner().invoke(main, arguments).output


def test_a_mat_that_turns_before_a_fixed_camera_gives_the_focal_length():
    calibration = calibrate(sighted(look_at(turn, 45, 0.4)) for turn in range(0, 360, 20))
    assert calibration.camera.focal_px == pytest.approx(900, rel=0.02)


def test_pictures_that_all_face_the_mat_are_refused():
    with pytest.raises(Error, match="tilt the camera"):
        calibrate(sighted(look_at(turn, 89, 0.4)) for turn in range(0, 360, 20))


def test_a_misplaced_marker_is_left_out_and_a_smaller_print_is_nearer():
    pose = look_at(30, 45, 0.4)
    sighting = sighted(pose)
    sighting.pixels[3] += 15
    assert locate(sighting, PHONE) == pytest.approx(pose, abs=2e-3)
    assert locate(sighting, PHONE, scale=0.9)[2, 3] == pytest.approx(0.36, abs=1e-3)


def test_the_command_writes_a_calibration_that_reads_back(tmp_path, duck):
    folder, out = saved(tmp_path, (picture for picture, _ in duck)), tmp_path / "camera.yaml"
    assert "px, or" in CliRunner().invoke(main, ["calibrate", str(folder), "--out", str(out)]).output
    assert read_calibration(out).matrix == pytest.approx(PHONE.matrix, abs=12)


def test_photographs_give_metric_views_without_the_blurred_one_and_the_hand(tmp_path, duck):
    pictures = [picture.copy() for picture, _ in duck]
    pictures[3] = cv2.blur(pictures[3], (7, 1))
    cv2.line(pictures[8], (959, 500), (540, 380), (130, 160, 215), 70)
    pictures[11] = cv2.rotate(pictures[11], cv2.ROTATE_90_COUNTERCLOCKWISE)
    views = read_views(saved(tmp_path, pictures))
    kept = {int(view.label[-8:-4]) for view in views}
    assert len(kept) >= 20 and 11 in kept and not kept & {3, 8}
    turns = [view.pose[:3, :3].T @ truth_of(view, duck).pose[:3, :3] for view in views]
    assert rotation_angle_deg(np.array(turns), turns[0]).max() < 0.5
    for view in views:
        truth = truth_of(view, duck)
        assert view.pose[2, 3] == pytest.approx(truth.pose[2, 3], rel=0.03)
        assert view.mask.sum() == pytest.approx(truth.mask.sum(), rel=0.06)


@pytest.mark.slow
@pytest.mark.parametrize("grey", [25, 240])
def test_black_and_white_parts_are_cut_from_the_black_and_white_mat(tmp_path, caplog, grey):
    solid = replace(objects.generate("clamp"), texture=textures.plain((grey,) * 3))
    filmed = list(film(solid, [(turn, 45) for turn in range(0, 280, 20)]))
    views = read_views(saved(tmp_path, (picture for picture, _ in filmed)), PHONE)
    assert [view.mask.sum() for view in views] == pytest.approx(
        [truth_of(view, filmed).mask.sum() for view in views], rel=0.08
    )
    assert "degrees of the turn" in caplog.text
    assert "higher or lower" in caplog.text


@pytest.mark.slow
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "colour", "gloss"), [("clamp", (25, 25, 25), 0.1), ("duck", (60, 140, 170), 1.0)], ids=["black", "brass"]
)
def test_a_black_part_and_a_shiny_part_are_taught_and_found(tmp_path, name, colour, gloss):
    solid = replace(objects.generate(name), texture=textures.plain(colour), gloss=gloss)
    filmed = list(film(solid, [(23 * index, 28 + index) for index in range(32)]))
    views = read_views(saved(tmp_path, (picture for picture, _ in filmed)), PHONE)
    solid_from_model = inverse(truth_of(views[0], filmed).pose) @ views[0].pose
    recognizer, errors = Recognizer([teach(views)], **studio.NARROW), []
    with studio.stage(solid) as stage:
        for turn_deg in range(10, 360, 60):
            place, light = scenes.upright(solid, turn_deg=turn_deg), Light(azimuth_deg=2 * turn_deg)
            shot = stage.render(studio.CAMERA, look_at(0, 42, 0.5), [place], light, noise=2)
            truth, found = shot.truths[0].pose @ solid_from_model, recognizer.detect(shot.image, studio.CAMERA)
            errors += [studio.errors(each.pose, truth) for each in found if each.pose is not None]
    assert len(errors) >= 4 and (np.median(errors, axis=0) < (2, 10)).all()


def test_too_few_views_say_what_to_add(tmp_path, duck):
    with pytest.raises(Error, match=r"Only 8 views.*go all round"):
        read_views(saved(tmp_path, (picture for picture, _ in duck[:8])), PHONE, reading=Reading(bar_mm=149))


def test_an_object_that_was_moved_is_refused_with_its_outlines(tmp_path, duck):
    other = [picture for picture, _ in film(objects.generate("bottle"), [(a + 13, b) for a, b in SPIRAL[:12]])]
    with pytest.raises(Error, match="outlines disagree") as refusal:
        read_views(saved(tmp_path, [picture for picture, _ in duck[12:]] + other), PHONE)
    assert cv2.imread(re.search(r"see (\S+)\)", str(refusal.value))[1]).shape[1] == 1920


def test_heic_is_read(tmp_path, duck):
    pytest.importorskip("pillow_heif").register_heif_opener()
    PIL.Image.fromarray(duck[0][0][:128, :160, ::-1]).save(tmp_path / "IMG_1.HEIC", quality=95)
    assert cv2.absdiff(read_picture(tmp_path / "IMG_1.HEIC"), duck[0][0][:128, :160]).mean() < 3


@pytest.mark.slow
def test_a_video_teaches_a_model_of_the_right_size_that_another_camera_finds(tmp_path):
    solid, video = objects.generate("duck"), str(tmp_path / "duck.avi")
    writer = cv2.VideoWriter(video, cv2.VideoWriter_fourcc(*"MJPG"), 10, PHONE.size)
    for picture, _ in film(solid, [(17 * index, 28 + index) for index in range(36)], seed=1):
        writer.write(picture)
    writer.release()
    assert "poses in metres" in run("teach", video, "--out", tmp_path)
    assert read_calibration(tmp_path / "duck.camera.yaml").focal_px == pytest.approx(900, rel=0.015)
    model = load(tmp_path / "duck.turnsight")
    mat_from_solid = scenes.upright(solid, turn_deg=20)  # as it was filmed
    corners = transform(solid.vertices, mat_from_solid)
    assert np.ptp(model.mesh.vertices, axis=0) == pytest.approx(np.ptp(corners, axis=0), rel=0.03)
    solid_from_model = inverse(mat_from_solid) @ rigid(np.eye(3), (corners.min(0) + corners.max(0)) / 2)
    recognizer, errors = Recognizer([model], min_size_px=48, max_roll_deg=20), []
    for shot in shots()[::2]:
        (found,), truth = recognizer.detect(shot.image, CAMERA), shot.truths[0].pose @ solid_from_model
        errors.append(
            (rotation_angle_deg(found.pose, truth), np.linalg.norm((found.pose - truth)[:3, 3]) / truth[2, 3])
        )
    assert (np.median(errors, axis=0) < (2, 0.02)).all()
