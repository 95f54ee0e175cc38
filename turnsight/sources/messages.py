"""Decoding a camera's ROS messages, for bags and nodes alike. Any object with the message's fields will do."""

import io
from collections import deque
from typing import Any

import cv2
import numpy as np
import PIL.Image

from turnsight_imaging.arrays import Image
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


def stamp_ns(message: Any) -> int:
    """The stamp in a message's header."""
    return int(message.header.stamp.sec) * NS_PER_S + int(message.header.stamp.nanosec)


def decode_image(message: Any) -> Image:
    """The 8-bit picture, BGR or grey, in a sensor_msgs Image or CompressedImage."""
    pixels, conversion = _decompress(message) if hasattr(message, "format") else _unpack(message)
    return as_picture(pixels if conversion is None else cv2.cvtColor(pixels, conversion))


def _unpack(message: Any) -> tuple[Image, int | None]:
    if message.encoding.lower() not in _ENCODINGS:
        raise Error(
            f"The image's encoding is {message.encoding!r}, which isn't a camera's picture that Turnsight reads: "
            "use a mono, RGB, BGR, Bayer, YUYV or UYVY topic."
        )
    size, channels, conversion = _ENCODINGS[message.encoding.lower()]
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_picture_size(width, height)
    data, row = np.frombuffer(message.data, np.uint8), width * channels * size
    if not row or not height or step < row or data.size < height * step or (channels == 2 and width % 2):
        raise Error(
            f"The image's {data.size} bytes, in rows of {step}, don't make {width}x{height} pixels of "
            f"{message.encoding}: check the camera's driver."
        )
    stored = np.dtype(f"{'>' if message.is_bigendian else '<'}u{size}")
    pixels = np.ndarray((height, width, channels), stored, data, strides=(step, channels * size, size))
    return np.ascontiguousarray(pixels, f"u{size}"), conversion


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
    # image_transport writes, for instance, "bayer_rggb8; png compressed", and leaves such a mosaic as it is.
    original = message.format.partition(";")[0].strip()
    is_mosaic = pixels.ndim == 2 and original.startswith("bayer") and original in _ENCODINGS
    return pixels, _ENCODINGS[original][2] if is_mosaic else None


def is_rectified(topic: str) -> bool:
    """Whether a topic's name says that its images are rectified, as `image_rect_color` does."""
    return "rect" in topic.removesuffix("/compressed").rpartition("/")[2].split("_")


def decode_camera(info: Any, rectified: bool = False) -> Camera:
    """The camera that a sensor_msgs CameraInfo describes, after its region of interest and its binning."""
    # ROS 1 spells the fields in capitals.
    k, d, p = (np.array(getattr(info, name if hasattr(info, "k") else name.upper()), float) for name in "kdp")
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


class InfoHistory:
    """The latest CameraInfo messages, from which to pick the one in force for an image."""

    _KEPT = 300
    _SAME_CLOCK_NS = 60 * NS_PER_S

    def __init__(self) -> None:
        self._infos: deque[tuple[int, Any]] = deque(maxlen=self._KEPT)

    def add(self, info: Any) -> None:
        """Keep a message. It outdates any with a later stamp, since time has then jumped back."""
        stamp = stamp_ns(info)
        while self._infos and self._infos[-1][0] >= stamp:
            self._infos.pop()
        self._infos.append((stamp, info))

    def in_force(self, image_stamp_ns: int) -> Any | None:
        """The last message stamped no later than the image. If its stamps are by another clock, the newest."""
        if not self._infos:
            return None
        if self._infos[-1][0] - image_stamp_ns > self._SAME_CLOCK_NS:
            return self._infos[-1][1]
        return next((info for stamp, info in reversed(self._infos) if stamp <= image_stamp_ns), self._infos[0][1])
