import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight import Error
from turnsight.sources.calibration import read_calibration

MATRIX, DISTORTION = np.array([[600.5, 0, 320], [0, 601, 240], [0, 0, 1]]), np.array([-0.2, 0.1, 1e-05, 0, 0])
ROS = """image_width: 640
image_height: 480
camera_name: wrist
camera_matrix:
  rows: 3
  cols: 3
  data: [600.5, 0., 320.,
         0., 601., 240., 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.2, 0.1, 1e-05, 0, 0]}
"""
ECHO = f"width: 640\nheight: 480\nd: {DISTORTION.tolist()}\nk: {MATRIX.ravel().tolist()}\n---\nwidth: 1\n"


def assert_is_the_camera(path):
    camera = read_calibration(path)
    assert np.array_equal(camera.matrix, MATRIX)
    assert np.array_equal(camera.distortion, DISTORTION)
    assert camera.size == (640, 480)


@pytest.mark.parametrize("text", [ROS, "\ufeff" + ROS.replace("\n", "\r\n"), ECHO])
def test_ros_files_are_read(tmp_path, text):
    (tmp_path / "camera.yaml").write_bytes(text.encode())
    assert_is_the_camera(tmp_path / "camera.yaml")


@pytest.mark.parametrize("name", ["camera.yml", "camera.json"])
def test_opencv_files_are_read(tmp_path, name):
    storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
    for key, value in {
        "image_width": 640,
        "image_height": 480,
        "cameraMatrix": MATRIX,
        "distCoeffs": DISTORTION,
    }.items():
        storage.write(key, value)
    storage.release()
    assert_is_the_camera(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a calibration"),
        ("name: wrist", "no camera_matrix"),
        (ROS.replace("600.5", "0"), "no positive focal length"),
        (ROS.replace("plumb_bob", "equidistant"), "fisheye"),
        ("a: &a [1, 1]\nb: &b [*a, *a]\nk: [*b, *b]", "not a calibration"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, text, message):
    (tmp_path / "camera.yaml").write_text(text)
    with pytest.raises(Error, match=f"camera.yaml: .*{message}"):
        read_calibration(tmp_path / "camera.yaml")


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(0, len(ROS)), st.integers(0, 20), st.text("[]{}:,-&*!\n .0einfa\0", max_size=5))
def test_any_edit_gives_a_camera_or_an_error(tmp_path_factory, place, length, junk):
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    path.write_text(ROS[:place] + junk + ROS[place + length :])
    try:
        assert read_calibration(path).focal_px > 0
    except Error as error:
        assert path.name in str(error)
