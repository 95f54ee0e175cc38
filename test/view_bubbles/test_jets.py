import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight_imaging.gabor import GaborFamily
from turnsight_imaging.pyramid import Pyramid
from view_bubbles.comparison import Appearance, compare
from view_bubbles.jet_space import SPACE
from view_bubbles.jets import displacement, gabor_transform, patch_offsets, similarity

CUSTOMARY = GaborFamily()
NOISE = np.random.default_rng(0).normal(size=(260, 260)).astype(np.float32)
TEXTURE = Pyramid(128 + 100 * cv2.GaussianBlur(NOISE, (0, 0), 1.2) + 200 * cv2.GaussianBlur(NOISE.T, (0, 0), 4))
VERTICES = np.random.default_rng(1).integers(70, 190, (2, 24))


def frames(dx=0.0, dy=0.0):
    placed = np.zeros((2, 3, VERTICES.shape[1]), np.float32)
    placed[:, 0], placed[:, 1:] = VERTICES + np.array([[dx], [dy]]), np.eye(2)[..., None]
    return placed


def jets(dx=0.0, dy=0.0, picture=TEXTURE):
    return gabor_transform(picture.patches(frames(dx, dy), patch_offsets(CUSTOMARY), 1), CUSTOMARY)


def test_wavelets_have_no_dc_part():
    assert np.abs(jets(picture=Pyramid(np.full((260, 260), 200, np.uint8)))).max() < 1e-3


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.floats(-3.6, 3.6), st.floats(-3.6, 3.6))
def test_a_shift_of_up_to_five_pixels_is_read_from_the_phases(dx, dy):
    found = displacement(jets(), jets(dx, dy), CUSTOMARY)
    np.testing.assert_allclose(np.median(found, axis=1), (-dx, -dy), atol=0.35)


def test_phases_tell_presence_where_magnitudes_cannot():
    own, moved, other = jets(), jets(2, 1), jets(picture=Pyramid(TEXTURE.image[::-1].copy()))
    by_phase = [similarity(own, each, CUSTOMARY, displacement(own, each, CUSTOMARY)).mean() for each in (moved, other)]
    assert by_phase[0] > 0.95 and by_phase[1] < 0.5
    assert similarity(own, other, CUSTOMARY).mean() > 0.7


def test_the_distance_of_jets_is_that_of_their_reconstructions():
    first, second = (TEXTURE.patches(frames(dx), SPACE.offsets, 1) for dx in (0, 9))
    wavelets = SPACE.family.kernels.astype(float)
    drawn = [np.linalg.pinv(wavelets, 0.05) @ wavelets @ patches for patches in (first, second)]
    quick = SPACE.kernels[:-1] @ (first - second)
    np.testing.assert_allclose(np.square(quick).sum(0), np.square(drawn[0] - drawn[1]).sum(0), rtol=1e-3)


def test_the_quick_displacement_is_the_one_by_phase_under_any_gain():
    texture = SPACE.jets([TEXTURE], [frames()], [1])
    appearance = Appearance(texture, np.zeros_like(texture), np.ones((1, VERTICES.shape[1]), np.float32))
    gamma, phi = compare(appearance, 0.5 * SPACE.jets([TEXTURE], [frames(0.4, -0.3)], [1])).pulls(appearance.trust)
    by_phase = np.median(displacement(jets(), jets(0.4, -0.3), CUSTOMARY), axis=1)
    np.testing.assert_allclose(np.linalg.solve(gamma[0].sum(-1), phi[0].sum(-1)), by_phase, atol=0.1)
