"""The volume that rough masks agree on. What lies outside it in one view, such as a shadow, is not the object."""

from dataclasses import dataclass

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Mask, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import inverse, transform

_VOXELS = 72  # Along the longest side. Outlines come from the pictures themselves, so this can be coarse.
_MOST_CARVING_VIEWS = 60
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Sight:
    """A calibrated view's rough mask, with a camera for the window that holds it."""

    camera: Camera
    pose: Pose
    mask: Mask

    @classmethod
    def through(
        cls, camera: Camera, pose: Pose, mask: Mask, window: tuple[slice, slice], scale: float = 1.0
    ) -> "Sight":
        """For a mask that fills a window of the camera's picture, after that was scaled."""
        (rows, columns), shift = window, (scale - 1) / 2
        crop = np.array([[scale, 0, shift - columns.start], [0, scale, shift - rows.start], [0, 0, 1]])
        return cls(Camera(crop @ camera.matrix, camera.distortion), pose, mask)

    def reach_px(self, points: Array, step_m: float) -> int:
        """The radius of a voxel's picture."""
        depth_m = max(transform(points[:: len(points) // 100 + 1], self.pose)[:, 2].mean(), step_m)
        return int(np.ceil(0.7 * step_m * self.camera.focal_px / depth_m))

    def pixels(self, points: Array) -> tuple[Array, Array]:
        """The rows and columns that show points, or the nearest in the window."""
        x, y = self.camera.project(transform(points, self.pose.astype(np.float32))).T + 0.5
        return y.clip(0, self.mask.shape[0] - 1).astype(int), x.clip(0, self.mask.shape[1] - 1).astype(int)

    def covered(self, points: Array, reach_px: int) -> Mask:
        """The pixels near the points' pictures."""
        dots = np.zeros(self.mask.shape, bool)
        dots[self.pixels(points)] = True
        return _grown(dots, reach_px)


def _grown(mask: Mask, reach_px: int) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), _SQUARE, iterations=reach_px).view(bool))


def common_volume(sights: list[Sight]) -> tuple[Array, float]:
    """The surface (N, 3) of the voxels that nearly every view has in its mask, and the voxels' size."""
    from scipy.ndimage import binary_erosion

    chosen = np.random.default_rng(0).permutation(len(sights))[:_MOST_CARVING_VIEWS]
    sights, bounds = [sights[index] for index in chosen], _rough_bounds(sights)
    for voxels in _VOXELS // 2, _VOXELS:
        step_m = float(np.ptp(bounds, axis=0).max()) / voxels
        lines = [np.arange(low, high, step_m, dtype=np.float32) for low, high in bounds.T]
        grid = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
        points, misses = grid.reshape(-1, 3), np.zeros(grid.size // 3, np.uint8)
        kept = np.arange(len(points))
        for sight in sights:
            misses[kept] += ~_grown(sight.mask, sight.reach_px(points, step_m) // 2)[sight.pixels(points[kept])]
            kept = kept[misses[kept] <= len(sights) // 20]  # A part may match the background in a few views.
        if not len(kept):
            return points[:0], step_m
        bounds = np.array([points[kept].min(0) - step_m, points[kept].max(0) + 2 * step_m])
    solid = (misses <= len(sights) // 20).reshape(grid.shape[:3])
    return grid[solid & ~binary_erosion(solid, iterations=2)], step_m


def _rough_bounds(sights: list[Sight]) -> Array:
    """The lowest and highest corner (2, 3) of a cube around the place that the masks' centres point at."""
    poses = inverse(np.array([sight.pose for sight in sights]))
    centres = [sight.camera.rays(np.array(sight.mask.shape[::-1]) / 2) for sight in sights]
    rays = np.einsum("nij,nj->ni", poses[:, :3, :3], centres)
    across = np.eye(3) - rays[:, :, None] * rays[:, None, :]
    centre = np.linalg.lstsq(across.sum(0), np.einsum("nij,nj->i", across, poses[:, :3, 3]), rcond=1e-3)[0]
    widths = np.array([max(sight.mask.shape) / sight.camera.focal_px for sight in sights])
    radius_m = 0.8 * np.quantile(widths * np.linalg.norm(poses[:, :3, 3] - centre, axis=1), 0.9)
    return np.array([centre - radius_m, centre + radius_m])
