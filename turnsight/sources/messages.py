"""Decoding a camera's ROS messages, for bags and nodes alike. Any object with the message's fields will do."""

import io
from bisect import bisect_right
from typing import Any

import cv2
import numpy as np
import PIL.Image

from turnsight.sources.timeline import Timeline
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import MAX_PIXELS, as_picture, check_picture_size

NS_PER_S = 10**9

# For each layout: its channels, and the conversion to BGR. OpenCV names a mosaic by its second row and column.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
# For each encoding: the bytes of a channel, then its layout.
_ENCODINGS = {
    **{f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUYV)),
    "8uc1": (1, *_LAYOUTS["mono"]),
    "8uc3": (1, *_LAYOUTS["bgr"]),
    "8uc4": (1, *_LAYOUTS["bgra"]),
}
# A plane of luma, then one of chroma pairs. For each: the planes' size over the first's, and the conversion to BGR.
_PLANAR = {"nv12": (1.5, cv2.COLOR_YUV2BGR_NV12), "nv21": (1.5, cv2.COLOR_YUV2BGR_NV21), "nv24": (3, None)}
# BT.601 with video's range, as OpenCV has it for the other YUV layouts. Its conversion of 4:4:4 takes the full range.
_BGR_FROM_YUV = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_BGR_FROM_YUV = np.c_[_BGR_FROM_YUV, -_BGR_FROM_YUV @ (16, 128, 128)]


def stamp_ns(message: Any) -> int:
    """The stamp in a message's header."""
    return int(message.header.stamp.sec) * NS_PER_S + int(message.header.stamp.nanosec)


def decode_image(message: Any) -> Image:
    """The 8-bit picture, BGR or grey, in a sensor_msgs Image or CompressedImage."""
    pixels, conversion = _decompress(message) if hasattr(message, "format") else _unpack(message)
    return as_picture(pixels if conversion is None else cv2.cvtColor(pixels, conversion))


def _unpack(message: Any) -> tuple[Image, int | None]:
    if message.encoding.lower() in _PLANAR:
        return _unpack_planes(message)
    if message.encoding.lower() not in _ENCODINGS:
        raise Error(
            f"The image's encoding is {message.encoding!r}, which isn't a camera's picture that Turnsight reads: "
            "use a mono, RGB, BGR, Bayer or YUV topic."
        )
    size, channels, conversion = _ENCODINGS[message.encoding.lower()]
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_picture_size(width, height)
    data, row = np.frombuffer(message.data, np.uint8), width * channels * size
    if not row or not height or step < row or data.size < height * step or (channels == 2 and width % 2):
        raise _misshapen(message)
    stored = np.dtype(f"{'>' if message.is_bigendian else '<'}u{size}")
    pixels = np.ndarray((height, width, channels), stored, data, strides=(step, channels * size, size))
    return np.ascontiguousarray(pixels, f"u{size}"), conversion


def _unpack_planes(message: Any) -> tuple[Image, int | None]:
    planes, conversion = _PLANAR[message.encoding.lower()]
    width, height, data = int(message.width), int(message.height), np.frombuffer(message.data, np.uint8)
    check_picture_size(width, height)
    rows, step = int(height * planes), int(message.step)
    if data.size < rows * step and data.size == height * step:  # some drivers count both planes in the step
        step = int(step / planes)
    if not width or not height or step < width or data.size < rows * step or (planes < 2 and (width | height) % 2):
        raise _misshapen(message)
    stacked = data[: rows * step].reshape(rows, step)
    if conversion is not None:
        return np.ascontiguousarray(stacked[:, :width]), conversion
    chroma = stacked[height:].reshape(height, step, 2)
    return cv2.transform(np.dstack([stacked[:height, :width], chroma[:, :width]]), _BGR_FROM_YUV), None


def _misshapen(message: Any) -> Error:
    return Error(
        f"The image's {len(message.data)} bytes, in rows of {message.step}, don't make "
        f"{message.width}x{message.height} pixels of {message.encoding}: check the camera's driver."
    )


def _decompress(message: Any) -> tuple[Image, int | None]:
    unreadable = Error(f"The compressed image ({message.format!r}) isn't a whole JPEG or PNG picture: publish one.")
    try:
        check_picture_size(*PIL.Image.open(io.BytesIO(message.data), formats=("JPEG", "PNG", "TIFF")).size)
    except PIL.Image.DecompressionBombError:
        raise Error(f"The image is past the limit of {MAX_PIXELS // 10**6} megapixels: scale it down.") from None
    except (OSError, ValueError):
        raise unreadable from None
    pixels = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise unreadable
    # image_transport writes "ORIGINAL; CODEC compressed STORED". With no STORED, the pixels are as they were.
    original, _, rest = (part.strip() for part in message.format.lower().partition(";"))
    codec, _, stored = (part.strip() for part in rest.partition("compressed"))
    _, channels, conversion = _ENCODINGS.get(stored or original, (0, 0, None))
    is_mosaic = pixels.ndim == 2 and channels == 1
    is_unconverted = codec == "tiff" and pixels.shape[2:] == (channels,)
    return pixels, conversion if is_mosaic or is_unconverted else None


def is_rectified(topic: str) -> bool:
    """Whether a topic's name says that its images are rectified, as `image_rect_color` does."""
    return "rect" in topic.removesuffix("/compressed").rpartition("/")[2].split("_")


def info_matrix(info: Any, name: str) -> Array:
    """A flat copy of a CameraInfo's `d`, `k`, `r` or `p`. ROS 1 spells them in capitals."""
    return np.array(getattr(info, name if hasattr(info, "k") else name.upper()), float)


def decode_camera(info: Any, rectified: bool = False) -> Camera:
    """The camera that a sensor_msgs CameraInfo describes, after its region of interest and its binning."""
    k, d, p = (info_matrix(info, name) for name in "kdp")
    matrix = p.reshape(3, 4)[:, :3] if rectified and p.any() else k.reshape(3, 3)
    if not matrix.any():
        raise Error("The camera_info is all zeros: calibrate the camera, and give its driver the file.")
    if not rectified and d.any() and (info.distortion_model in ("equidistant", "fisheye") or d[8:].any()):
        raise Error(f"The lens model is {info.distortion_model!r} with {len(d)} terms: use the rectified images.")
    roi = info.roi
    if rectified and roi.do_rectify and (roi.x_offset or roi.y_offset) and d.any():
        raise Error("The rectified images show a region of interest, whose place isn't given: use the raw images.")

    binning = np.maximum([info.binning_x, info.binning_y], 1)
    matrix[:2, 2] -= (roi.x_offset, roi.y_offset)
    matrix[:2, 2] -= (binning - 1) / 2  # a binned pixel's centre is the middle of those that it joins
    matrix[:2] /= binning[:, None]
    width, height = ((roi.width or info.width, roi.height or info.height) // binning).tolist()
    return Camera(matrix, np.zeros(0) if rectified or not d.any() else d[:8], (width, height) if width else None)


def _same_lens(one: Any, other: Any) -> bool:
    def region(info: Any) -> tuple[int, ...]:
        return info.binning_x, info.binning_y, info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height

    matrices = (np.array_equal(info_matrix(one, name), info_matrix(other, name)) for name in "kdp")
    return region(one) == region(other) and all(matrices)


class InfoHistory:
    """The latest CameraInfo messages, from which to pick the one in force for an image."""

    _KEPT, _RECENT = 300, 10
    _SAME_CLOCK_NS = 60 * NS_PER_S

    def __init__(self) -> None:
        self._infos = Timeline[Any](lambda one, other: one.header == other.header and _same_lens(one, other))

    @property
    def stamps_ns(self) -> list[int]:
        """Their stamps, rising."""
        return self._infos.stamps_ns

    @property
    def is_changing(self) -> bool:
        """Whether the last few differ, as they do under zoom."""
        recent = self._infos.values[-self._RECENT :]
        return not all(_same_lens(each, recent[-1]) for each in recent)

    def add(self, info: Any) -> None:
        """Keep a message."""
        self._infos.add(stamp_ns(info), info)
        self._infos.drop_oldest(len(self.stamps_ns) - self._KEPT)

    def in_force(self, image_stamp_ns: int) -> Any | None:
        """The last message stamped no later than the image. If its stamps are by another clock, the newest."""
        if not self.stamps_ns:
            return None
        if self.stamps_ns[-1] - image_stamp_ns > self._SAME_CLOCK_NS:
            return self._infos.values[-1]
        return self._infos.values[max(bisect_right(self.stamps_ns, image_stamp_ns) - 1, 0)]
