"""Bringing a caller's array to the one form that the methods work on."""

import cv2
import numpy as np

from turnsight_imaging.arrays import Image
from turnsight_imaging.errors import Error

MAX_SIDE_PX = 16_000
MAX_PIXELS = 120_000_000
GREY_FROM_BGR = np.array([0.114, 0.587, 0.299], np.float32)


def check_picture_size(width: int, height: int) -> None:
    """Refuse a picture past the limits. Call it before decoding, where the size is known."""
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        raise Error(
            f"The picture is {width}x{height}, past the limit of {MAX_SIDE_PX} pixels a side and "
            f"{MAX_PIXELS // 10**6} megapixels: scale it down."
        )


def as_picture(image: Image) -> Image:
    """An 8-bit picture: (height, width) if it holds no colour, else (height, width, 3).

    It takes 8 or 16 bits and 1, 3 or 4 channels. The fourth, alpha, is dropped.
    """
    if not isinstance(image, np.ndarray) or image.size == 0:
        raise Error("The picture is missing or empty: check that it was read, and pass a NumPy array.")
    if image.ndim != 2 and image.shape[2:] not in ((1,), (3,), (4,)):
        raise Error(f"The picture's shape is {image.shape}: pass (height, width) or (height, width, 3).")
    check_picture_size(image.shape[1], image.shape[0])
    if image.dtype == np.uint16:
        image = cv2.convertScaleAbs(image, alpha=1 / 257)
    if image.dtype != np.uint8:
        raise Error(f"The picture holds {image.dtype} values: convert it to uint8 or uint16.")
    image = np.atleast_3d(image)[..., :3]
    # A sparse sample settles nearly every colour picture without a pass over all of it.
    if _is_grey(image[::16, ::16]) and _is_grey(image):
        return np.ascontiguousarray(image[..., 0])
    return np.ascontiguousarray(image)


def _is_grey(image: Image) -> bool:
    return all(np.array_equal(image[..., 0], image[..., channel]) for channel in range(1, image.shape[2]))


def as_grey(picture: Image) -> Image:
    """The brightness (height, width) of a BGR or grey picture."""
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def as_bgr(picture: Image) -> Image:
    """A BGR or grey picture in three channels."""
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture
