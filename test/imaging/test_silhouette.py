import numpy as np
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight_imaging.rigid import rotation_about, unit
from turnsight_imaging.silhouette import Silhouettes


def silhouettes(mesh):
    return Silhouettes(mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.tuples(*[st.floats(-3, 3)] * 3), st.floats(3, 50))
def test_a_balls_outline_is_where_the_rays_touch_it(turn, distance):
    rotation = rotation_about(turn)
    outline = silhouettes(trimesh.creation.icosphere(4)).outline(rotation, distance, 40)
    points, normals = outline[:, :3] @ rotation.T, outline[:, 3:6] @ rotation.T
    np.testing.assert_allclose(points[:, 2], -1 / distance, atol=0.08)
    assert ((unit(points[:, :2]) * normals[:, :2]).sum(1) > 0.9).all()
    assert np.diff(np.sort(np.arctan2(points[:, 1], points[:, 0]))).max() < 2 * 2 * np.pi / 40


def test_a_hole_has_an_outline_and_a_part_before_another_has_none():
    ring = trimesh.creation.annulus(0.5, 1, 0.1, sections=64)
    stud = trimesh.creation.icosphere(2, 0.15).apply_translation((0.75, 0, -0.3))
    outline = silhouettes(ring + stud).outline(np.eye(3), 100, 90)
    radii = np.hypot(*outline[:, :2].T)
    inner = radii < 0.75
    np.testing.assert_allclose(radii, np.where(inner, 0.5, 1), atol=0.01)
    assert abs(inner.sum() - 30) <= 2 and ((outline[:, :2] * outline[:, 3:5]).sum(1) < 0).tolist() == inner.tolist()
    np.testing.assert_allclose(outline[:, 6], 0.5, atol=0.05)
