import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

MATRIX = np.array([[500.0, 0, 310], [0, 510, 245], [0, 0, 1]])
BARREL = np.array([-0.3, 0.1, 0.002, -0.001, -0.01])


@pytest.mark.parametrize("distortion", [BARREL[:4], BARREL, np.append(BARREL, [0.02, 0.01, 0.005])])
def test_projection_is_opencvs(distortion):
    points = np.random.default_rng(0).uniform((-0.5, -0.4, 1), (0.5, 0.4, 2), (50, 3))
    expected, _ = cv2.projectPoints(points, np.zeros(3), np.zeros(3), MATRIX, distortion)
    np.testing.assert_allclose(Camera(MATRIX, distortion).project(points), expected[:, 0], atol=1e-8)


@settings(derandomize=True, max_examples=50)
@given(st.floats(0, 639), st.floats(0, 479))
def test_a_ray_leads_back_to_its_pixel(x, y):
    camera = Camera(MATRIX, BARREL)
    np.testing.assert_allclose(camera.project(camera.rays(np.array([x, y]))), (x, y), atol=1e-3)


@pytest.mark.parametrize(
    ("matrix", "distortion", "cause"),
    [(np.zeros((3, 3)), (), "focal"), (MATRIX.T, (), "transposed"), ("K", (), "3x3"), (MATRIX, (1, 2), "distortion")],
)
def test_a_bad_calibration_is_named(matrix, distortion, cause):
    with pytest.raises(Error, match=cause):
        Camera(matrix, distortion)
