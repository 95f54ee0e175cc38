"""Cutting an object from any still background, by comparison with pictures that were taken without it.

What has changed is the object or its shadow. Calibrated views tell the two apart whatever their colours: the
shadow lies somewhere else in each, so it is no part of the volume that all of them agree on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image, Mask, Pose
from turnsight_imaging.camera import Camera, as_camera
from turnsight_imaging.pictures import as_bgr, as_picture
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.rigid import inverse, transform
from turnsight_imaging.segmentation import cut_out, resized_mask, strongest, window_around, working_copy
from turnsight_imaging.shadows import shade, soft_shadow, up_to_the_edge
from turnsight_imaging.view import View

_LEAST_CONTRAST = 4  # Grey levels, above the noise.
_VOXELS = 72  # Along the longest side. The shadow's last few pixels are found by brightness, so this can be coarse.
_MOST_CARVING_VIEWS = 60
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class _Change:
    """How a view differs from the empty cell, inside a window of its working copy.

    Attributes:
        mask: The object and its shadow.
        share: The brightness as a share of the empty cell's.
        possible_shadow: The changed pixels whose colour a shadow explains.
    """

    shape: tuple[int, ...]
    window: tuple[slice, slice]
    contrast: Image
    threshold: float
    mask: Mask
    share: Array
    possible_shadow: Mask


def segment_against(views: Sequence[View], empties: Sequence[Image], progress: Progress = silent) -> list[Mask]:
    """Each view's mask, given a picture of the same size from the same place without the object."""
    pairs = list(zip(views, empties, strict=True))
    changes = [_change(view.image, empty) for view, empty in reporting(pairs, "Cutting out the object", progress)]
    sights = [_Sight.of(view, change) for view, change in zip(views, changes, strict=True)]
    placed = [sight for sight in sights if sight is not None]
    points, step_m = _common_volume(placed) if len(placed) >= 4 else (np.zeros((0, 3)), 0.0)
    masks = []
    for view, change, sight in zip(views, changes, sights, strict=True):
        mask = np.zeros(change.shape, bool)
        mask[change.window] = change.mask
        if sight is not None and len(points):
            reach_px = sight.reach_px(points, step_m)
            shadow = change.possible_shadow & ~sight.covered(points, reach_px)
            shadow = up_to_the_edge(shadow, change.share, change.possible_shadow, steps=3 * reach_px + 2)
            mask[change.window] = cut_out(change.contrast * ~shadow, change.threshold)
        masks.append(resized_mask(mask, view.image.shape[1], view.image.shape[0]))
    return masks


def _change(image: Image, empty: Image) -> _Change:
    picture, empty = (as_bgr(working_copy(as_picture(each))) for each in (image, empty))
    # The camera may have changed its exposure or white balance on seeing the object.
    gain = np.median((picture[::8, ::8] + 1.0) / (empty[::8, ::8] + 1.0), axis=(0, 1))
    empty = cv2.transform(empty, np.diag(gain))
    contrast = strongest(cv2.absdiff(picture, empty))
    noise = float(np.median(contrast[::4, ::4]))
    contrast, threshold = cv2.subtract(contrast, _misalignment(contrast, empty, noise)), 2 * noise + _LEAST_CONTRAST
    # A plain face crosses the shades of a mottled background along thin lines, which must not split it.
    bridged = cv2.morphologyEx(np.minimum(contrast, int(min(threshold + 1, 255))), cv2.MORPH_CLOSE, np.ones((5, 5)))
    contrast = np.maximum(contrast, bridged)
    window = window_around(cut_out(contrast, threshold), margin_px=8)
    picture, empty, contrast, shape = picture[window], empty[window], contrast[window].copy(), contrast.shape
    contrast[soft_shadow(picture, empty, contrast > threshold, noise + 2)] = 0
    share, possible = shade(picture, empty, noise + 2)
    return _Change(shape, window, contrast, threshold, cut_out(contrast, threshold), share, possible)


def _misalignment(contrast: Image, empty: Image, noise: float) -> Image:
    """The contrast at the background's edges that comes from an arm not returning to quite the same place."""
    steps = strongest(cv2.morphologyEx(empty, cv2.MORPH_GRADIENT, _SQUARE))
    sample_steps, sample = steps[::4, ::4].ravel(), contrast[::4, ::4].ravel()
    steep = sample_steps >= np.quantile(sample_steps, 0.9)
    share = np.median((sample[steep] - noise) / (sample_steps[steep] + 1.0))
    return np.asarray(cv2.convertScaleAbs(steps, alpha=float(np.clip(4 * share, 0, 1))))


@dataclass(frozen=True, eq=False)
class _Sight:
    """A calibrated view's changed pixels, with a camera for the window that holds them."""

    camera: Camera
    pose: Pose
    mask: Mask

    @classmethod
    def of(cls, view: View, change: _Change) -> "_Sight | None":
        camera = as_camera(view.camera)
        if camera is None or view.pose is None or not change.mask.any():
            return None
        scale, (rows, columns) = change.shape[1] / view.image.shape[1], change.window
        shift = (scale - 1) / 2
        crop = np.array([[scale, 0, shift - columns.start], [0, scale, shift - rows.start], [0, 0, 1]])
        return cls(Camera(crop @ camera.matrix, camera.distortion), view.pose, change.mask)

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


def _common_volume(sights: list[_Sight]) -> tuple[Array, float]:
    """The surface (N, 3) of the voxels that nearly every view shows as changed, and the voxels' size."""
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


def _rough_bounds(sights: list[_Sight]) -> Array:
    """The lowest and highest corner (2, 3) of a cube around the place that the masks' centres point at."""
    poses = inverse(np.array([sight.pose for sight in sights]))
    centres = [sight.camera.rays(np.array(sight.mask.shape[::-1]) / 2) for sight in sights]
    rays = np.einsum("nij,nj->ni", poses[:, :3, :3], centres)
    across = np.eye(3) - rays[:, :, None] * rays[:, None, :]
    centre = np.linalg.lstsq(across.sum(0), np.einsum("nij,nj->i", across, poses[:, :3, 3]), rcond=1e-3)[0]
    widths = np.array([max(sight.mask.shape) / sight.camera.focal_px for sight in sights])
    radius_m = 0.8 * np.quantile(widths * np.linalg.norm(poses[:, :3, 3] - centre, axis=1), 0.9)
    return np.array([centre - radius_m, centre + radius_m])
