import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight import Camera, Error
from turnsight.sim import textures
from turnsight.sim.objects import NAMES, generate
from turnsight.sim.optics import Light
from turnsight.sim.render import Renderer
from turnsight.sim.scenes import rings, scatter, studio_views, upright
from turnsight_imaging.rigid import look_at, rigid, transform

CAMERA = Camera.centred(400, 320, 240)


@pytest.mark.parametrize(
    "camera",
    [
        CAMERA,
        Camera([[380, 0, 140.3], [0, 430, 133.8], [0, 0, 1]], size=(320, 240)),
        Camera([[300, 0, 150], [0, 300, 125], [0, 0, 1]], [-0.3, 0.1, 0.002, -0.001], (320, 240)),
    ],
    ids=["centred", "off-centre", "barrel"],
)
def test_pixels_land_where_the_camera_projects_them(camera):
    solid, pose = generate("plain_can"), look_at(20, 30, 0.5) @ rigid(np.eye(3), (0, 0.1, 0.05))
    with Renderer([solid]) as renderer:
        shot = renderer.render(camera, pose, [np.eye(4)], Light(lamp=0, ambient=1))
    outline = cv2.moments(cv2.convexHull(camera.project(transform(solid.vertices, pose)).astype(np.float32)))
    for drawn in (shot.truths[0].mask, shot.image[..., 1] > 80):
        moments = cv2.moments(drawn.astype(np.uint8))
        for axis in ("m10", "m01"):
            assert moments[axis] / moments["m00"] == pytest.approx(outline[axis] / outline["m00"], abs=0.3)
        assert moments["m00"] == pytest.approx(outline["m00"], rel=0.03)
    assert shot.truths[0].box == pytest.approx(cv2.boundingRect(shot.truths[0].mask.astype(np.uint8)), abs=1.5)


def test_masks_hold_only_what_is_visible_and_absent_objects_are_left_out():
    solids = [generate("carton"), generate("duck"), generate("carton")]
    with Renderer(solids) as renderer:
        both = renderer.render(CAMERA, look_at(0, 0, 0.5), [np.eye(4), None, rigid(np.eye(3), (0.1, 0.02, 0))])
        alone = renderer.render(CAMERA, look_at(0, 0, 0.5), [np.eye(4), None, None])
    behind, before = both.truths
    assert np.array_equal(behind.mask, alone.truths[0].mask & ~before.mask)
    assert 0 < behind.mask.sum() < alone.truths[0].mask.sum()


def test_a_shadow_falls_away_from_the_lamp_and_noise_has_its_size():
    can, pose = generate("plain_can"), look_at(0, 89, 0.5)
    with Renderer([can], table=textures.plain((200, 200, 200))) as renderer:
        clean, noisy = (renderer.render(CAMERA, pose, [upright(can)], Light(90, 45), noise).image for noise in (0, 3))
    shaded, lit = (clean[120, 160 + side * 55, 0] for side in (-1, 1))
    assert 0.4 < shaded / lit < 0.8
    assert np.std(noisy - clean.astype(float)) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("name", NAMES)
def test_shipped_objects_are_closed_centred_and_of_a_size_to_grasp(name):
    solid = generate(name)
    mesh = trimesh.Trimesh(solid.vertices, solid.faces, process=False)
    assert mesh.is_volume
    assert np.allclose(mesh.bounds.sum(axis=0), 0)
    assert 0.07 < mesh.extents.max() < 0.12


def test_an_unknown_object_is_named():
    with pytest.raises(Error, match=r"'teapot'.*carton"):
        generate("teapot")


def test_studio_views_show_the_whole_object():
    for view in studio_views(generate("mug"), CAMERA, rings(turns=3)):
        assert view.mask.any()
        assert view.mask.sum() == view.mask[1:-1, 1:-1].sum()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.lists(st.sampled_from(NAMES), min_size=2, max_size=7))
def test_scattered_objects_stand_on_the_table_and_apart(seed, names):
    solids = [generate(name) for name in names]
    poses = scatter(solids, np.random.default_rng(seed))
    for index, (solid, pose) in enumerate(zip(solids, poses, strict=True)):
        assert transform(solid.vertices, pose)[:, 2].min() == pytest.approx(0)
        for other, other_pose in zip(solids[:index], poses, strict=False):
            assert np.linalg.norm(pose[:2, 3] - other_pose[:2, 3]) > solid.radius_m + other.radius_m
