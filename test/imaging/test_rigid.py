import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from turnsight_imaging import rigid

quick = settings(derandomize=True, max_examples=50)
vectors = st.tuples(*[st.floats(-1.8, 1.8)] * 3).map(np.array)


@quick
@given(vectors)
def test_rotations_are_scipys(vector):
    turn = rigid.rotation_about(vector)
    np.testing.assert_allclose(turn, Rotation.from_rotvec(vector).as_matrix(), atol=1e-9)
    assert abs(rigid.rotation_angle_deg(turn, np.eye(3)) - np.degrees(np.linalg.norm(vector))) < 1e-4


@quick
@given(vectors, vectors)
def test_the_inverse_undoes_a_transform(turn, shift):
    pose = rigid.rigid(rigid.rotation_about(turn), shift)
    np.testing.assert_allclose(rigid.inverse(pose) @ pose, np.eye(4), atol=1e-9)


@quick
@given(st.floats(1, 359), st.floats(-89, 89))
def test_a_camera_is_where_it_was_told_to_look_from(azimuth_deg, elevation_deg):
    pose = rigid.look_at(azimuth_deg, elevation_deg, 0.5)
    np.testing.assert_allclose(rigid.viewpoint(pose), (azimuth_deg, elevation_deg), atol=1e-6)
    assert pose[1, 2] < 0, "up in the world is up in the picture"


def test_spread_out_takes_the_far_ends_first():
    assert rigid.spread_out(np.arange(9.0)[:, None], 3) == [0, 8, 4]
