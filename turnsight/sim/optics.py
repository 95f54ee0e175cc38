"""What lies between an ideal rendering and a camera's frame: the light, the lens and the sensor."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.camera import Camera


@dataclass(frozen=True)
class Light:
    """One distant lamp, placed in the world's frame, and the light from all around.

    Attributes:
        lamp: Its brightness on a surface that faces it, where 1 shows the surface's own colour.
        ambient: The brightness in shadow.
        tint: The gains of blue, green and red.
    """

    azimuth_deg: float = 40.0
    elevation_deg: float = 60.0
    lamp: float = 0.45
    ambient: float = 0.55
    tint: tuple[float, float, float] = (1.0, 1.0, 1.0)

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Light":
        """Some other room's light."""
        blue, red = rng.uniform(0.9, 1.1, 2).tolist()
        azimuth_deg, elevation_deg, lamp, ambient = rng.uniform((0, 35, 0.3, 0.4), (360, 80, 0.6, 0.6)).tolist()
        return cls(azimuth_deg, elevation_deg, lamp, ambient, (blue, 1.0, red))


@dataclass(frozen=True, eq=False)
class Lens:
    """How to draw for a camera with distortion or skew: draw for `pinhole`, then `bend` the picture."""

    pinhole: Camera
    maps: tuple[Array, Array] | None

    def bend(self, picture: Image, interpolation: int = cv2.INTER_LINEAR) -> Image:
        """The pinhole's picture as the real camera sees it."""
        return picture if self.maps is None else cv2.remap(picture, *self.maps, interpolation)


@lru_cache(maxsize=4)
def lens_of(camera: Camera) -> Lens:
    """The lens of a camera that knows its size."""
    if camera.size is None:
        raise ValueError("The camera needs a size to draw for.")
    if not camera.distortion.any() and not camera.matrix[0, 1]:
        return Lens(camera, None)
    rays = camera.rays(np.stack(np.meshgrid(*map(np.arange, camera.size)), axis=-1))
    # Past 63 degrees off the axis a pinhole's picture grows without bound, so the corners stay black there.
    ideal = np.clip(rays[..., :2] / rays[..., 2:], -2, 2) * camera.focal_px
    low, high = np.floor(ideal.min(axis=(0, 1))) - 1, np.ceil(ideal.max(axis=(0, 1))) + 1
    matrix = np.array([[camera.focal_px, 0, -low[0]], [0, camera.focal_px, -low[1]], [0, 0, 1]])
    width, height = (high - low + 1).astype(int).tolist()
    x, y = cv2.split((ideal - low).astype(np.float32))
    return Lens(Camera(matrix, size=(width, height)), (x, y))


def add_noise(picture: Image, sigma: float, rng: np.random.Generator) -> Image:
    """The picture with Gaussian noise of `sigma` grey levels."""
    if not sigma:
        return picture
    # Drawing a million fresh numbers would take as long as rendering. A random stretch of a pool doesn't.
    start = rng.integers(picture.size)
    noise = _noise_pool(2 * picture.size, sigma)[start : start + picture.size]
    return np.asarray(cv2.add(picture, noise.reshape(picture.shape), dtype=cv2.CV_8U))


@lru_cache(maxsize=2)
def _noise_pool(count: int, sigma: float) -> Array:
    return np.asarray(np.rint(sigma * np.random.default_rng(0).standard_normal(count, np.float32)), np.int16)
