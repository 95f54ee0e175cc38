import numpy as np
import pytest
import trimesh

from turnsight import Error, Mesh
from turnsight.grasping import Gripper, plan_grasps, resting_poses
from turnsight.grasping.own_grasps import read_grasps, with_symmetries
from turnsight.sim.objects import generate
from turnsight_imaging.rigid import direction, inverse, transform


def as_mesh(solid):
    return Mesh(np.array(solid.vertices), np.array(solid.faces))


BOX = as_mesh(generate("plain_box"))  # 90 x 56 x 40 mm


def test_a_box_is_taken_across_the_sides_that_fit_and_best_near_its_middle():
    grasps = plan_grasps(BOX, Gripper())
    assert {round(each.width_m, 3) for each in grasps if each.score > 0.5} == {0.056, 0.04}
    assert [each.score for each in grasps] == sorted((each.score for each in grasps), reverse=True)
    assert np.linalg.norm(grasps[0].pose[:3, 3]) < 0.008
    assert grasps[0].pre_grasp[:3, 3] == pytest.approx(grasps[0].pose[:3, 3] - 0.1 * grasps[0].pose[:3, 2])
    surface = trimesh.Trimesh(BOX.vertices, BOX.faces).subdivide_to_size(0.004).vertices
    local = transform(surface, inverse(np.array([each.pose for each in grasps[::20]])))
    assert not Gripper().hits(local, np.array([each.opening_m for each in grasps[::20]]), 0).any()


@pytest.mark.parametrize(
    ("shape", "gripper"),
    [(trimesh.creation.icosphere(3, 0.06), Gripper()), (BOX, Gripper(stroke_m=0.035))],
    ids=["large ball", "small gripper"],
)
def test_what_does_not_fit_has_no_grasp(shape, gripper):
    assert plan_grasps(as_mesh(shape), gripper) == []


def test_sides_that_taper_are_taken_only_if_friction_allows():
    """Its sides lean by 15 degrees, so the line between two contacts can't be square to both."""
    wedge = trimesh.creation.box((0.2, 0.04, 0.06))
    wedge.vertices[:, 1] *= 1 - wedge.vertices[:, 2] * np.tan(np.radians(15)) / 0.02

    def across(friction):
        return [each for each in plan_grasps(as_mesh(wedge), Gripper(friction=friction)) if abs(each.pose[1, 1]) > 0.9]

    assert len(across(0.8)) > 3 * len(across(0.15))


def test_surface_that_no_view_saw_is_trusted_less():
    from_above = direction(np.arange(0, 360, 20), np.array([[10], [50]])).reshape(-1, 3)
    best = {round(each.width_m, 3): each.score for each in reversed(plan_grasps(BOX, Gripper(), from_above))}
    assert best[0.04] < best[0.056] / 2


def test_a_box_rests_on_six_sides_and_most_often_on_the_largest():
    rests = resting_poses(BOX)
    heights = [np.ptp(transform(BOX.vertices, pose)[:, 2]) for pose, _ in rests]
    assert heights == pytest.approx([0.04, 0.04, 0.056, 0.056, 0.09, 0.09])
    assert all(transform(BOX.vertices, pose)[:, 2].min() == pytest.approx(0) for pose, _ in rests)
    assert sum(share for _, share in rests) == pytest.approx(1)


def test_a_users_grasp_is_repeated_by_the_symmetries(tmp_path):
    (tmp_path / "g.yaml").write_text("- {position_m: [0.01, 0, 0.03], orientation_xyzw: [1, 0, 0, 0], width_m: 6e-2}")
    grasps = with_symmetries(read_grasps(tmp_path / "g.yaml", Gripper()), generate("plain_can").symmetries)
    places = np.array([each.pose[:3, 3] for each in grasps])
    assert len(np.unique(places.round(6), axis=0)) == 24
    assert np.c_[np.hypot(*places[:, :2].T), abs(places[:, 2])] == pytest.approx(np.tile((0.01, 0.03), (24, 1)))
    assert all(each.pose[2, 2] * each.pose[2, 3] < 0 and each.opening_m == 0.08 for each in grasps)


@pytest.mark.parametrize(
    "text",
    [
        "[",
        "- {width_m: 0.05}",
        "- {position_m: [0, 0, 0], orientation_xyzw: [0, 0, 0, 0], width_m: 0.05}",
        "- {position_m: [0, 0, 30], orientation_xyzw: [0, 0, 0, 1], width_m: 50}",
    ],
)
def test_a_wrong_file_of_grasps_is_named(tmp_path, text):
    (tmp_path / "g.yaml").write_text(text)
    with pytest.raises(Error, match=r"g\.yaml"):
        read_grasps(tmp_path / "g.yaml", Gripper())
