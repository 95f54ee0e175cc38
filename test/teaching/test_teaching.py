import re
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest
import studio
from hypothesis import given, settings
from hypothesis import strategies as st

import turnsight
from turnsight import Error, Recognizer, View
from turnsight.sim import objects, scenes
from turnsight.teaching.shots import prepare_shots
from turnsight_imaging.progress import silent
from turnsight_imaging.rigid import look_at, rigid, rotation_about


def classified(model, name, pose):
    (view,) = scenes.studio_views(objects.generate(name), studio.STUDIO, [pose])
    return Recognizer([model]).classify(view.image, studio.STUDIO)


def test_max_views_bounds_the_bubbles_and_the_centres():
    model = turnsight.teach(studio.views("duck"), "duck", max_views=14)
    assert model.view_count <= 14 and all(len(each.operator.patterns) <= 14 for each in model.finders.values())
    studio.assert_pose(classified(model, "duck", look_at(77, 33, 0.45)), look_at(77, 33, 0.45), 3, 8)


@pytest.mark.parametrize("metric", [True, False])
def test_one_view_is_enough_to_find_that_view(metric):
    views = studio.views("carton")[2:3]
    model = turnsight.teach(views if metric else studio.labelled(views))
    (detection,) = Recognizer([model], max_roll_deg=10).detect(views[0].image)
    assert (detection.name, detection.azimuth_deg) == ("object", pytest.approx(45, abs=3))


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.integers(1, 12), st.sampled_from([40, 130, 700]), st.booleans(), st.integers(0, 100))
def test_any_scribble_can_be_taught_and_gives_finite_answers(width_px, side_px, metric, seed):
    rng, camera = np.random.default_rng(seed), turnsight.Camera.centred(side_px / 2, side_px, side_px)
    views = []
    for turn in (0,) if metric else (0, 20):
        ends = np.array([(0, 0), rng.integers(side_px, size=2), (side_px - 1, side_px - 1)])
        mask = cv2.polylines(np.zeros((side_px, side_px), np.uint8), [ends], False, 255, width_px)
        views.append(View(mask, mask, turn, 0, camera, look_at(turn, 0, 0.3) if metric else None))
    recognizer = Recognizer([turnsight.teach(views)], min_size_px=side_px // 4 + 16, max_roll_deg=10, min_score=0)
    noise = rng.integers(256, size=(side_px, side_px, 3), dtype=np.uint8)
    for answer in recognizer.classify(views[0].image, camera), *recognizer.detect(noise, camera):
        assert 0 <= answer.score <= 1 and np.isfinite([*answer.box, answer.azimuth_deg]).all()


def test_a_print_breaks_a_shapes_symmetry():
    assert not studio.model("carton").symmetries


def test_the_hull_stops_at_the_table():
    bottom = objects.generate("tin").vertices[:, 2].min()
    model = turnsight.teach([replace(view, table_z_m=bottom) for view in studio.views("tin", (40,), 8)])
    assert model.mesh.vertices[:, 2].min() == pytest.approx(bottom, abs=0.001)


@pytest.mark.slow
def test_three_resting_sides_join_into_one_frame_and_one_hull():
    duck, sides, rings = objects.generate("duck"), [studio.views("duck")], scenes.rings((20, 45), 16)
    turnovers = [rigid(rotation_about((turn, 0, 0)) @ rotation_about((0, 0.4, 0)), 0) for turn in (1.5, -1.5)]
    for turnover in turnovers:
        lying = scenes.studio_views(duck, studio.STUDIO, [pose @ turnover for pose in rings])
        off_centre = rigid(np.eye(3), (0.01, -0.02, 0.03))
        sides.append([replace(view, pose=pose @ off_centre) for view, pose in zip(lying, rings, strict=True)])
    model = turnsight.teach(sides)
    for turnover, azimuth_deg in product([np.eye(4), *turnovers], (11, 100, 200)):
        pose = look_at(azimuth_deg, 30, 0.45) @ turnover
        studio.assert_pose(classified(model, "duck", pose), pose, 2, 5)
    assert model.mesh.vertices[:, 2].min() == pytest.approx(duck.vertices[:, 2].min(), abs=0.004)


@pytest.mark.slow
def test_poses_that_are_a_little_off_are_refined_against_the_outlines():
    rng, duck = np.random.default_rng(0), objects.generate("duck")
    errors = rigid(rotation_about(rng.normal(0, 0.01, (32, 3))), rng.normal(0, 0.002, (32, 3)))
    views = [replace(view, pose=error @ view.pose) for view, error in zip(studio.views("duck"), errors, strict=True)]
    sizes = [np.ptp(each.vertices, axis=0)[:2] for each in (turnsight.teach(views).mesh, duck)]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.03)


def test_poses_that_are_right_are_left_alone():
    shots, _ = prepare_shots(studio.views("duck"), None, silent)
    np.testing.assert_allclose([shot.pose for shot in shots], [view.pose for view in studio.views("duck")], atol=1e-9)


def test_an_object_that_slipped_is_refused_with_its_outlines():
    slip = rigid(rotation_about((0, 0, 0.5)), (0.02, 0, 0))
    views = [
        replace(view, pose=view.pose @ slip) if at % 16 > 7 else view for at, view in enumerate(studio.views("duck"))
    ]
    with pytest.raises(Error, match="outlines disagree") as refusal:
        turnsight.teach(views)
    assert cv2.imread(re.search(r"see (\S+)\)", str(refusal.value))[1]) is not None


def test_a_negative_that_shows_the_object_is_refused():
    views = studio.views("duck")[:3]
    with pytest.raises(Error, match="Negative picture 2 of 2 shows the object"):
        turnsight.teach(
            views, negatives=[studio.shot("tin").image, np.pad(views[1].image, [(80, 80), (80, 80), (0, 0)])]
        )


def test_raising_from_progress_cancels():
    def cancel(stage, done, total):
        if stage == "Connecting views":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        turnsight.teach(studio.views("duck")[:3], progress=cancel)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda views: [], "0 views"),
        (lambda views: [view.image for view in views], "turnsight.View"),
        (lambda views: [View(views[0].image, label="a.png")], "a.png: .*no azimuth"),
        (lambda views: [View(0 * views[0].image, azimuth_deg=0)], "No object stands out"),
        (lambda views: [replace(views[0], mask=views[0].mask[:9])], "mask's shape"),
        (lambda views: [replace(views[0], camera=None)], "no calibration"),
        (lambda views: [replace(views[0], pose=2 * views[0].pose)], "not a rigid"),
        (
            lambda views: [replace(view, pose=np.diag([-1, 1, -1, 1]) @ view.pose) for view in views],
            "camera from object",
        ),
        (lambda views: [studio.labelled(views)] * 2, "same angles"),
        (lambda views: [views, studio.labelled(views)], "one kind"),
    ],
)
def test_a_mistake_in_the_views_is_named(change, cause):
    with pytest.raises(Error, match=cause):
        turnsight.teach(change(studio.views("duck")[:8]))


@pytest.mark.parametrize("name", ["", "../duck", "a\\b", ".hidden", "two\nlines", "é" * 101])
def test_a_name_that_could_leave_the_model_folder_is_refused(name):
    with pytest.raises(Error, match="name"):
        turnsight.teach(studio.views("duck"), name)
