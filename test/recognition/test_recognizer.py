import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import studio
from scipy.spatial.transform import Rotation
from studio import CAMERA, NARROW, OVERHEAD, assert_pose

import turnsight
from gbf_recognition.clutter import dead_leaves
from turnsight import Camera, Error, Recognizer
from turnsight.recognition import proposing
from turnsight.sim import objects, scenes
from turnsight.sim.optics import Light
from turnsight_imaging.rigid import look_at, rigid, rotation_about, viewpoint


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer([studio.model("duck"), studio.model("carton")], **NARROW)


def only(detections, name="duck"):
    assert [each.name for each in detections] == [name]
    return detections[0]


def test_importing_loads_neither_ros_nor_a_simulator_nor_plots():
    check = "import sys, turnsight; assert not {'rclpy', 'mujoco', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_objects_among_strangers_get_their_names_boxes_angles_and_poses(recognizer):
    cast = "duck", "carton", "wedge", "tub"
    with studio.stage(*cast) as stage:
        places = (0, -0.11, 70), (-0.03, 0.1, 200), (0.1, 0, 0), (-0.14, -0.02, 0)
        shot = stage.render(
            CAMERA, OVERHEAD, [studio.standing(n, *at) for n, at in zip(cast, places, strict=True)], noise=2
        )
    found = {each.name: each for each in recognizer.detect(shot.image, CAMERA.matrix)}
    assert set(found) == {"duck", "carton"}
    for truth in shot.truths[:2]:
        detection = found[truth.name]
        assert_pose(detection, truth.pose)
        np.testing.assert_allclose(detection.box, truth.box, atol=4)
        np.testing.assert_allclose((detection.azimuth_deg, detection.elevation_deg), viewpoint(truth.pose), atol=1.5)


def test_clutter_with_no_taught_object_gives_nothing(recognizer):
    pictures = [dead_leaves(400, np.random.default_rng(seed)) for seed in (11, 12, 13)] + [studio.shot("tin").image]
    assert [recognizer.detect(picture) for picture in pictures] == [[]] * 4


@pytest.mark.parametrize("shape", [(1, 1), (3, 500, 3), (31, 47), (200, 200, 3)])
def test_tiny_and_blank_pictures_are_no_trouble(recognizer, shape):
    blank = np.full(shape, 90, np.uint8)
    assert recognizer.detect(blank) == []
    assert recognizer.classify(blank).score < 0.2


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_look_alike_is_rejected(recognizer, seed):
    with studio.stage(studio.reprinted("carton", seed)) as stage:
        shot = stage.render(CAMERA, OVERHEAD, [studio.standing("carton", turn_deg=50 * seed)], noise=2)
    assert recognizer.detect(shot.image, CAMERA) == []


@pytest.mark.slow
def test_a_near_twin_can_be_taught_as_a_negative(recognizer):
    carton = objects.generate("carton")
    texture, other = carton.texture.copy(), studio.reprinted("carton", 1).texture
    stripes = np.arange(texture.shape[1]) // 24 % 2 == 0
    texture[:, stripes] = other[:, stripes]
    with studio.stage(replace(carton, texture=texture)) as stage:
        *shown, unseen = (
            stage.render(CAMERA, OVERHEAD, [studio.standing("carton", turn_deg=turn)], noise=2).image
            for turn in (0, 45, 90, 135, 180, 225, 270, 315, 70)
        )
    assert recognizer.detect(unseen, CAMERA), "without negatives it passes for the carton"
    wary = Recognizer([turnsight.teach(studio.views("carton"), "carton", negatives=shown)], **NARROW)
    assert wary.detect(unseen, CAMERA) == []
    only(wary.detect(studio.shot("carton").image, CAMERA), "carton")


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image * 0.4,
        lambda image: image * 1.5,
        lambda image: 255 * (image / 255) ** 0.55,
        lambda image: 255 * (image / 255) ** 1.7,
        lambda image: image * (1.25, 1.0, 0.75),
        lambda image: image * (0.7, 1.0, 1.15),
        lambda image: cv2.GaussianBlur(image, (0, 0), 1.5),
        lambda image: image + np.random.default_rng(0).normal(0, 15, image.shape),
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None].repeat(3, 2),
    ],
    ids=["dark", "bright", "low gamma", "high gamma", "cold", "warm", "blur", "noise", "grey", "grey in three"],
)
def test_another_camera_setting_still_finds_it(recognizer, change):
    shot = studio.shot("duck")
    changed = np.clip(change(shot.image), 0, 255).astype(np.uint8)
    assert_pose(only(recognizer.detect(changed, CAMERA)), shot.truths[0].pose, 2.5, 8)


@pytest.mark.parametrize("azimuth_deg", [90, 200, 290])
def test_side_light_still_finds_it(recognizer, azimuth_deg):
    shot = studio.shot("duck", light=Light(azimuth_deg, 25, lamp=0.7, ambient=0.3))
    assert_pose(only(recognizer.detect(shot.image, CAMERA)), shot.truths[0].pose, 2.5, 8)


def test_a_third_of_it_may_be_hidden(recognizer):
    shot = studio.shot("duck")
    x, y, width, height = np.round(shot.truths[0].box).astype(int)
    shot.image[y : y + height, x : x + width // 3] = dead_leaves(200, np.random.default_rng(3))[:height, : width // 3]
    detection = only(recognizer.detect(shot.image, CAMERA))
    assert_pose(detection, shot.truths[0].pose, 2.5, 8)
    np.testing.assert_allclose(detection.box, shot.truths[0].box, atol=4)


@pytest.mark.parametrize(("focal_px", "distance_m"), [(560, 0.225), (560, 0.9), (1500, 0.9), (330, 0.4)])
def test_another_distance_or_zoom_gives_the_same_metric_pose(recognizer, focal_px, distance_m):
    camera = Camera.centred(focal_px, 480, 420)
    shot = studio.shot("duck", camera=camera, camera_from_table=look_at(0, 35, distance_m))
    assert_pose(only(recognizer.detect(shot.image, camera)), shot.truths[0].pose, 2.5, 12 * distance_m)


def test_strong_barrel_distortion_in_a_corner_raw_and_rectified(recognizer):
    camera = Camera(Camera.centred(430, 640, 480).matrix, (-0.32, 0.1, 0.001, -0.001, 0), (640, 480))
    aside = rigid(rotation_about((-0.3, 0.45, 0)), (0, 0, 0)) @ look_at(0, 35, 0.5)
    shot = studio.shot("duck", camera=camera, camera_from_table=aside)
    assert shot.truths[0].box[0] > 440 and shot.truths[0].box[1] > 280
    assert_pose(only(recognizer.detect(shot.image, camera)), shot.truths[0].pose, 2, 6)
    rectified = cv2.undistort(shot.image, camera.matrix, camera.distortion)
    assert_pose(only(recognizer.detect(rectified, camera.matrix)), shot.truths[0].pose, 2, 6)


def test_any_roll_by_default_and_none_beyond_the_range(recognizer):
    shot = studio.shot("duck", camera_from_table=rigid(rotation_about((0, 0, np.radians(130))), (0, 0, 0)) @ OVERHEAD)
    detection = only(Recognizer([studio.model("duck")]).detect(shot.image, CAMERA))
    assert_pose(detection, shot.truths[0].pose)
    assert detection.roll_deg == pytest.approx(130, abs=2)
    assert recognizer.detect(shot.image, CAMERA) == []


def test_a_dozen_copies_are_a_dozen_detections():
    with studio.stage(*["duck"] * 12) as stage:
        poses = [studio.standing("duck", 0.17 * (at // 4 - 1), 0.15 * (at % 4 - 1.5), 31 * at) for at in range(12)]
        shot = stage.render(Camera.centred(800, 800, 600), look_at(0, 40, 1), poses, noise=2)
    assert len(Recognizer([studio.model("duck")], **NARROW).detect(shot.image)) == 12


def test_no_distance_is_made_up(recognizer):
    image = studio.shot("duck").image
    uncalibrated = only(recognizer.detect(image))
    assert (
        uncalibrated.pose is None and uncalibrated.covariance is None and "calibration" in uncalibrated.no_pose_reason
    )
    unscaled = only(Recognizer([studio.ring_model("duck")], **NARROW).detect(image, CAMERA))
    assert unscaled.pose is None and "scale" in unscaled.no_pose_reason


def test_a_side_that_was_never_taught_gives_no_pose(recognizer):
    for elevation_deg in -5, -40, 72:
        (view,) = scenes.studio_views(objects.generate("duck"), CAMERA, [look_at(60, elevation_deg, 0.5)])
        assert all("never taught" in each.no_pose_reason for each in recognizer.detect(view.image, CAMERA))


def test_the_covariance_is_in_the_cameras_frame_and_holds_the_truth(recognizer):
    rng, squared = np.random.default_rng(0), []
    with studio.stage("carton") as stage:
        for seed in range(12):
            standing = studio.standing("carton", *rng.uniform(-0.08, 0.08, 2), rng.uniform(0, 360))
            shot = stage.render(CAMERA, OVERHEAD, [standing], Light.random(rng), noise=3, seed=seed)
            detection, truth = only(recognizer.detect(shot.image, CAMERA), "carton"), shot.truths[0].pose
            turn = Rotation.from_matrix(truth[:3, :3] @ detection.pose[:3, :3].T).as_rotvec()
            error = np.append(truth[:3, 3] - detection.pose[:3, 3], turn)
            squared.append(error @ np.linalg.solve(detection.covariance, error))
            assert np.diag(detection.covariance)[:3].argmax() == 2, "one camera knows least about distance"
    assert np.median(squared) > 1 and np.sum(np.array(squared) < 12.59) >= 10


def test_a_best_guess_for_each_model_when_asked():
    guessing = Recognizer([studio.model("duck"), studio.model("carton")], **NARROW, min_score=0)
    guesses = guessing.detect(studio.shot("duck").image, CAMERA)
    assert guesses[0].name == "duck" and {each.name for each in guesses} == {"duck", "carton"}
    assert all(each.pose is not None and 0 <= each.score <= 1 for each in guesses)


def test_classify_names_the_object_and_gives_a_turn_between_the_taught_ones():
    recognizer = Recognizer([studio.ring_model("duck"), studio.ring_model("milk")])
    for name, turn_deg in ("duck", 47.0), ("milk", 213.0), ("duck", 351.0):
        (view,) = scenes.studio_views(objects.generate(name), studio.STUDIO, [look_at(turn_deg, 25, 0.45)])
        answer = recognizer.classify(view.image)
        assert (answer.name, answer.azimuth_deg, answer.elevation_deg) == (
            name,
            pytest.approx(turn_deg, abs=1.5),
            pytest.approx(25),
        )


@pytest.mark.slow
def test_classify_tells_parts_of_one_colour_apart_by_their_shapes():
    grey = objects.generate("bracket").texture * 0 + 150
    parts = [replace(objects.generate(name), texture=grey) for name in ("bracket", "clamp")]
    rings = [scenes.studio_views(part, studio.STUDIO, scenes.rings((25,), 18)) for part in parts]
    recognizer = Recognizer(
        turnsight.teach(studio.labelled(ring), part.name) for ring, part in zip(rings, parts, strict=True)
    )
    for part in parts:
        unseen = scenes.studio_views(part, studio.STUDIO, [look_at(turn, 25, 0.45) for turn in range(7, 360, 40)])
        assert {recognizer.classify(view.image).name for view in unseen} == {part.name}


def test_classify_gives_the_viewpoint_through_the_papers_noise():
    (view,) = scenes.studio_views(objects.generate("duck"), studio.STUDIO, [look_at(123, 31, 0.45)])
    grey = cv2.cvtColor(view.image, cv2.COLOR_BGR2GRAY) + np.random.default_rng(0).normal(
        0, 255 * 0.06**0.5, (160, 160)
    )
    answer = Recognizer([studio.model("duck")]).classify(np.clip(grey, 0, 255).astype(np.uint8), studio.STUDIO)
    assert_pose(answer, view.pose, 2, 6)


def test_models_come_and_go():
    image, recognizer = studio.shot("duck").image, Recognizer([], **NARROW)
    assert recognizer.detect(image) == []
    recognizer.add(studio.model("duck"))
    only(recognizer.detect(image))
    recognizer.remove("duck")
    assert recognizer.detect(image) == []


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda duck: Recognizer([duck, duck]), "Two models"),
        (lambda duck: Recognizer(["duck.turnsight"]), "turnsight.load"),
        (lambda duck: Recognizer([duck]).remove("goose"), "No model is named"),
        (lambda duck: Recognizer([duck], min_size_px=90, max_size_px=40), "below min_size_px"),
        (lambda duck: Recognizer([duck], max_roll_deg=float("nan")), "max_roll_deg"),
        (lambda duck: Recognizer([duck]).detect(np.zeros((100, 100), np.uint8), CAMERA), "calibration is for"),
        (lambda duck: Recognizer([]).classify(np.zeros((100, 100), np.uint8)), "no models"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(Error, match=cause):
        mistake(studio.model("duck"))


def test_quick_leaves_out_the_dense_search_and_verifies_as_strictly(monkeypatch):
    monkeypatch.delattr(proposing, "search_densely")
    quick, shot = Recognizer([studio.model("carton")], **NARROW, quick=True), studio.shot("carton")
    assert_pose(only(quick.detect(shot.image, CAMERA), "carton"), shot.truths[0].pose)
    assert quick.detect(studio.shot(studio.reprinted("carton", 1)).image, CAMERA) == []


def test_the_operators_weights_decide():
    duck = studio.model("duck")
    operator = replace(duck.patterns.operator, weights=0 * duck.patterns.operator.weights)
    zeroed = replace(duck, stored_patterns=replace(duck.patterns, operator=operator))
    assert Recognizer([zeroed], **NARROW).detect(studio.shot("duck").image, CAMERA) == []


@pytest.mark.slow
def test_objects_that_differ_only_in_size_get_no_pose():
    small, factor = studio.model("carton"), np.outer([1, 1, 1, 0], [0, 0, 0, 0.5]) + 1
    large = turnsight.teach([replace(view, pose=view.pose * factor) for view in studio.views("carton")], "large")
    for quick in False, True:
        (detection,) = Recognizer([small, large], **NARROW, quick=quick).detect(studio.shot("carton").image, CAMERA)
        assert detection.pose is None and "only in size" in detection.no_pose_reason


def test_a_taller_can_is_not_the_taught_one():
    can, recognizer = objects.generate("plain_can"), Recognizer([studio.model("plain_can")], **NARROW)
    only(recognizer.detect(studio.shot(can).image, CAMERA), "plain_can")
    assert recognizer.detect(studio.shot(replace(can, vertices=can.vertices * (1, 1, 1.5))).image, CAMERA) == []
