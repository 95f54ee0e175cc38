from types import SimpleNamespace as Message

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight import Error
from turnsight.sources.messages import InfoHistory, decode_camera, decode_image, is_rectified

Y, X = np.mgrid[:48, :64]
BGR = np.dstack([40 + 2 * X, 60 + 2 * Y, 200 - X - Y]).astype(np.uint8)
GREY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)
K = np.array([[500.0, 0, 320], [0, 510, 240], [0, 0, 1]])


def image_message(pixels, encoding, padding=0, big_endian=False):
    if encoding.endswith("16"):
        pixels = (pixels.astype(np.uint16) * 256 + pixels // 2 + 64).astype(">u2" if big_endian else "<u2")
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    size = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1]}
    return Message(encoding=encoding, is_bigendian=big_endian, data=rows.tobytes(), **size)


def mosaic(pattern):
    channel = np.tile(np.reshape(["bgr".index(letter) for letter in pattern], (2, 2)), (24, 32))
    return np.take_along_axis(BGR, channel[..., None], 2)[..., 0]


def yuv():
    blue, green, red = np.moveaxis(BGR / 255, 2, 0)
    luma = 16 + 65.481 * red + 128.553 * green + 24.966 * blue
    u, v = 128 - 37.797 * red - 74.203 * green + 112 * blue, 128 + 112 * red - 93.786 * green - 18.214 * blue
    return np.array([luma, u, v]).round().astype(np.uint8)


def packed_yuv(luma_first):
    luma, u, v = yuv()
    return np.dstack([luma, np.where(X % 2, v, u)])[..., :: 1 if luma_first else -1]


LAYOUTS = {
    "mono": GREY,
    "bgr": BGR,
    "rgb": BGR[..., ::-1],
    "bgra": np.dstack([BGR, GREY]),
    "rgba": np.dstack([BGR[..., ::-1], GREY]),
    **{f"bayer_{pattern}": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}
ENCODED = {
    **{f"{layout}{bits}": pixels for layout, pixels in LAYOUTS.items() for bits in (8, 16)},
    **dict.fromkeys(("yuv422", "uyvy"), packed_yuv(False)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), packed_yuv(True)),
    "8UC3": BGR,
}


@pytest.mark.parametrize("encoding", ENCODED)
@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (3, False), (8, True)])
def test_every_encoding_gives_the_picture_that_bgr8_does(encoding, padding, big_endian):
    picture = decode_image(image_message(ENCODED[encoding], encoding, padding, big_endian))
    expected = GREY if encoding.startswith("mono") else BGR
    assert picture.dtype == np.uint8 and picture.shape == expected.shape
    assert cv2.absdiff(picture, expected).max() <= (4 if encoding.startswith(("bayer", "yu", "uy")) else 0)


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
@pytest.mark.parametrize(("padding", "step_has_both"), [(0, False), (6, False), (0, True)])
def test_planar_yuv_gives_it_too(encoding, padding, step_has_both):
    luma, u, v = np.pad(yuv(), ((0, 0), (0, 0), (0, padding)))
    every = 1 if encoding == "nv24" else 2
    data = luma.tobytes() + np.dstack([v, u] if encoding == "nv21" else [u, v])[::every, ::every].tobytes()
    step = len(data) // 48 if step_has_both else 64 + padding
    picture = decode_image(Message(encoding=encoding, width=64, height=48, step=step, is_bigendian=0, data=data))
    assert picture.shape == BGR.shape and cv2.absdiff(picture, BGR).max() <= 2 * every


def test_bayer_that_the_transport_made_grey_for_jpeg_is_not_demosaiced():
    data = cv2.imencode(".jpg", GREY)[1].ravel()
    picture = decode_image(Message(format="bayer_rggb8; jpeg compressed mono8", data=data))
    assert np.array_equal(picture, cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))


@pytest.mark.parametrize(
    ("suffix", "label", "pixels"),
    [
        (".png", "png", BGR),
        (".png", "rgb16; png compressed bgr16", BGR.astype(np.uint16) * 257),
        (".jpg", "rgb8; jpeg compressed bgr8", BGR),
        (".png", "bayer_grbg8; png compressed ", mosaic("grbg")),
        (".jpg", "bayer_rggb8; jpeg compressed bayer_rggb8", mosaic("rggb")),
        (".jpg", "bayer_rggb8; jpeg compressed ", mosaic("rggb")),
        (".tiff", "rgb8; tiff compressed ", LAYOUTS["rgb"]),
    ],
)
def test_compressed_images_give_it_too(suffix, label, pixels):
    picture = decode_image(
        Message(format=label, data=cv2.imencode(suffix, pixels, [cv2.IMWRITE_JPEG_QUALITY, 98])[1].ravel())
    )
    assert cv2.absdiff(picture, BGR).max() <= 5


@pytest.mark.parametrize("data", [b"", b"text", cv2.imencode(".png", BGR)[1].tobytes()[:90]])
def test_a_damaged_compressed_image_is_refused(data):
    with pytest.raises(Error, match="whole JPEG or PNG"):
        decode_image(Message(format="png", data=data))


def test_a_depth_image_is_refused():
    with pytest.raises(Error, match="16UC1"):
        decode_image(image_message(GREY, "16UC1"))


@settings(deadline=None, derandomize=True, max_examples=300)
@given(
    st.sampled_from([*sorted(ENCODED), "nv21", "nv24"]),
    st.integers(0, 5),
    st.integers(0, 5),
    st.integers(0, 40),
    st.integers(0, 200),
)
def test_any_sizes_give_a_picture_or_an_error(encoding, width, height, step, length):
    message = Message(encoding=encoding, width=width, height=height, step=step, is_bigendian=0, data=bytes(length))
    try:
        assert decode_image(message).shape[:2] == (height, width)
    except Error as error:
        assert "check the camera's driver" in str(error)


def info(seconds=0, roi=(0, 0, 0, 0), **changes):
    fields = {"k": K.ravel(), "d": [-0.2, 0.1, 0, 0, 0], "p": np.c_[K * [[0.9], [0.9], [1]], [0, 0, 0]].ravel()}
    fields |= {"width": 640, "height": 480, "binning_x": 0, "binning_y": 0, "distortion_model": "plumb_bob"}
    region = Message(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True)), do_rectify=False)
    return Message(header=Message(stamp=Message(sec=seconds, nanosec=0)), roi=region, **fields | changes)


def test_binning_and_a_region_of_interest_move_the_pixels_as_the_sensor_does():
    point = np.array([0.1, -0.05, 1.0])
    full, binned = decode_camera(info()), decode_camera(info(roi=(100, 40, 400, 300), binning_x=2, binning_y=4))
    assert binned.size == (200, 75)
    np.testing.assert_allclose(binned.project(point), (full.project(point) - (100, 40) + 0.5) / (2, 4) - 0.5)


def test_rectified_images_use_the_projection_matrix_and_no_distortion():
    camera = decode_camera(info(), rectified=True)
    assert camera.matrix[0, 0] == 450 and not camera.distortion.any()
    assert is_rectified("/left/image_rect_color/compressed") and not is_rectified("/rect/direct_image")


@pytest.mark.parametrize(
    ("changes", "cause"), [({"k": np.zeros(9)}, "all zeros"), ({"distortion_model": "equidistant"}, "rectified")]
)
def test_an_unusable_calibration_names_its_cause(changes, cause):
    with pytest.raises(Error, match=cause):
        decode_camera(info(**changes))


def test_the_info_in_force_follows_zoom_other_clocks_and_jumps_back():
    history, (early, late, looped) = InfoHistory(), (info(100), info(102), info(50))
    assert history.in_force(0) is None
    history.add(early)
    history.add(late)
    assert [history.in_force(int(s * 1e9)) for s in (99.9, 101.9, 102, 500, 3)] == [early, early, late, late, late]
    history.add(looped)
    assert history.in_force(101 * 10**9) is looped


def test_an_info_that_comes_out_of_order_is_sorted_in():
    history, infos = InfoHistory(), [info(second, k=K.ravel() * second) for second in (100, 101, 102)]
    for index in 0, 2, 1:
        history.add(infos[index])
    assert all(history.in_force((100 + index) * 10**9) is each for index, each in enumerate(infos))
