"""The pinhole camera with lens distortion. Pixel centres are at whole numbers."""

from dataclasses import dataclass, field

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.errors import Error

_COEFFICIENT_COUNTS = (0, 4, 5, 8)
# OpenCV's five rounds leave whole pixels of error in the corners of a wide lens.
_UNDISTORT_ROUNDS = 50
# Where a calibration folds over, past the picture's edge, rays stop this many focal lengths out.
_WIDEST = 4


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera's calibration, in optical axes: x right, y down, z forward.

    Attributes:
        matrix: The 3x3 intrinsic matrix, in pixels.
        distortion: k1, k2, p1, p2[, k3[, k4, k5, k6]], as OpenCV and ROS order them.
        size: The (width, height) that it was calibrated for, if known.
    """

    matrix: Array
    distortion: Array = field(default_factory=lambda: np.zeros(0))
    size: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        try:
            matrix = np.array(self.matrix, float).reshape(3, 3)
            distortion = np.array(self.distortion, float).ravel()
        except (TypeError, ValueError):
            raise Error("The camera is not a 3x3 matrix of numbers: give its intrinsic matrix.") from None
        if not np.isfinite(matrix).all() or min(matrix[0, 0], matrix[1, 1]) <= 0:
            raise Error("The camera matrix has no positive focal length: calibrate the camera.")
        if not np.allclose(matrix[2], (0, 0, 1)):
            raise Error("The camera matrix's last row is not 0, 0, 1: check that it isn't transposed.")
        if len(distortion) not in _COEFFICIENT_COUNTS or not np.isfinite(distortion).all():
            raise Error("The lens distortion is not 4, 5 or 8 numbers: give k1, k2, p1, p2[, k3[, k4-k6]].")
        object.__setattr__(self, "matrix", matrix)
        object.__setattr__(self, "distortion", distortion)

    @classmethod
    def centred(cls, focal_px: float, width: int, height: int) -> "Camera":
        """An ideal camera whose axis meets the middle of the picture."""
        matrix = [[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]]
        return cls(np.array(matrix), size=(width, height))

    @property
    def focal_px(self) -> float:
        """The mean of the two focal lengths."""
        return float(self.matrix[0, 0] + self.matrix[1, 1]) / 2

    def check_size(self, width: int, height: int) -> None:
        """Refuse a picture of another size than the calibration's."""
        if self.size is not None and tuple(self.size) != (width, height):
            raise Error(
                f"The calibration is for {self.size[0]}x{self.size[1]} pictures, but this one is "
                f"{width}x{height}: calibrate at the size that you use."
            )

    def project(self, points: Array) -> Array:
        """The pixels (..., 2) that show points (..., 3) given in the camera's frame."""
        x, y = points[..., 0] / points[..., 2], points[..., 1] / points[..., 2]
        if self.distortion.any():
            x, y = self._distort(x, y)
        (fx, skew, cx), (_, fy, cy), _ = self.matrix.tolist()
        pixels = np.empty((*x.shape, 2), x.dtype)
        pixels[..., 0] = fx * x + skew * y + cx
        pixels[..., 1] = fy * y + cy
        return pixels

    def rays(self, pixels: Array) -> Array:
        """The unit vectors (..., 3) from the camera's centre through pixels (..., 2)."""
        bent = flat = (np.asarray(pixels, float) - self.matrix[:2, 2]) @ np.linalg.inv(self.matrix[:2, :2]).T
        for _ in range(_UNDISTORT_ROUNDS if self.distortion.any() else 0):
            error = bent - np.stack(self._distort(flat[..., 0], flat[..., 1]), axis=-1)
            flat = np.clip(flat + error, -_WIDEST, _WIDEST)
            if np.abs(error).max(initial=0) < 1e-7:
                break
        rays = np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1)
        return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True))

    def _distort(self, x: Array, y: Array) -> tuple[Array, Array]:
        # cv2.projectPoints always builds its Jacobian too, which makes it 30 times slower.
        k1, k2, p1, p2, k3, k4, k5, k6 = [*self.distortion.tolist(), 0, 0, 0, 0][:8]
        r2 = x * x + y * y
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        shared = radial + 2 * (p1 * y + p2 * x)
        return x * shared + p2 * r2, y * shared + p1 * r2


def as_camera(camera: Camera | Array | None) -> Camera | None:
    """Accept a bare 3x3 matrix wherever a camera is asked for."""
    return camera if camera is None or isinstance(camera, Camera) else Camera(camera)
