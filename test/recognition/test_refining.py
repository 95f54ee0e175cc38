from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import studio
from studio import CAMERA, OVERHEAD

import turnsight
from turnsight.recognition.hypothesis import at_pose
from turnsight.recognition.refining import Starts, best_fitting, finish, refine
from turnsight.recognition.scene import Scene
from turnsight.recognition.table_finding import find_table
from turnsight.sim import objects, scenes
from turnsight_imaging.rigid import direction, look_at, rigid, rotation_about, spiral, transform, turn_about


def test_most_starts_that_are_30_degrees_off_end_at_the_pose():
    model, shot = studio.model("duck"), studio.shot("duck")
    scene, truth, errors = Scene(shot.image, CAMERA), shot.truths[0].pose, []
    middle = transform(model.bubbles.centre[None], truth)[0]
    for turn in turn_about(rotation_about(np.radians(30) * direction(*spiral(12))), middle):
        start = at_pose(model, turn @ truth)
        (best,) = finish(scene, best_fitting(refine(scene, Starts([start], [start]), guessing=True), 1)[:1])
        errors.append(studio.errors(best.estimate.pose, truth))
    assert (np.array(errors) < (2.5, 6)).all(1).sum() >= 8, errors


@cache
def all_round():
    poses = [look_at(*angles, 0.45) for angles in np.transpose(spiral(64))]
    return turnsight.teach(scenes.studio_views(objects.generate("carton"), studio.STUDIO, poses))


def found(model, poses):
    return [replace(at_pose(model, OVERHEAD @ pose), odds=3) for pose in poses]


STANDING = [studio.standing("carton", *at) for at in [(0, 0, 10), (0.1, 0.1, 80), (-0.1, 0.12, 200), (0, -0.15, 0)]]


@pytest.mark.slow
def test_objects_that_rest_on_one_plane_give_the_table_and_one_above_it_is_set_down():
    lifted = rigid(rotation_about((0.1, 0, 0)), (0, 0, 0.09)) @ STANDING[3]
    *resting, floating = found(all_round(), [*STANDING[:3], lifted])
    table = find_table([*resting, floating])
    np.testing.assert_allclose(table.up, OVERHEAD[:3, 2], atol=0.03)
    assert table.offset == pytest.approx(-OVERHEAD[:3, 2] @ OVERHEAD[:3, 3], abs=0.005)
    assert [table.bears(each.model, each.estimate) for each in (*resting, floating)] == [True] * 3 + [False]
    (rested,) = table.rested(floating.model, floating.estimate)
    assert np.linalg.norm(table.misfit(floating.model, at_pose(floating.model, rested).estimate)) < 0.01


@pytest.mark.slow
def test_a_heap_a_pair_or_shapes_with_no_underside_give_no_table():
    rng = np.random.default_rng(0)
    heap = rigid(rotation_about(rng.normal(0, 2, (6, 3))), rng.uniform(-0.1, 0.1, (6, 3)))
    scenes_ = found(all_round(), heap), found(all_round(), STANDING[:2]), found(studio.model("carton"), STANDING)
    assert [find_table(each) for each in scenes_] == [None] * 3
