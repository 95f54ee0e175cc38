"""Cutting an object from any still background, by comparison with pictures that were taken without it.

What has changed is the object or its shadow. Calibrated views tell the two apart whatever their colours: the
shadow either moves, and so is no part of the volume that they all agree on, or lies flat on the table.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image, Mask
from turnsight_imaging.camera import as_camera
from turnsight_imaging.consensus import Sight, common_volume
from turnsight_imaging.pictures import as_bgr, as_picture
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.segmentation import cut_out, resized_mask, strongest, window_around, working_copy
from turnsight_imaging.shadows import shade, soft_shadow, up_to_the_edge
from turnsight_imaging.view import View

_LEAST_CONTRAST = 4  # Grey levels, above the noise.
_SAME_SHADE = 0.07  # Shares of brightness this close may be one shadow's.
_STILL_VIEWS = 0.4  # A still shadow shows in this share of the views, at least. The object hides it in others.
_PATCH = np.ones((5, 5), np.uint8)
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
    sights = [_sight(view, change) for view, change in zip(views, changes, strict=True)]
    placed = [(sight, change) for sight, change in zip(sights, changes, strict=True) if sight is not None]
    points, step_m = common_volume([sight for sight, _ in placed]) if len(placed) >= 4 else (np.zeros((0, 3)), 0.0)
    still_shadow = _still_shadow(placed, points, step_m, views[0].table_z_m or 0.0) if len(points) else points
    masks = []
    for view, change, sight in zip(views, changes, sights, strict=True):
        mask = np.zeros(change.shape, bool)
        mask[change.window] = (
            _cleaned(change, sight, points, still_shadow, step_m) if sight and len(points) else change.mask
        )
        masks.append(resized_mask(mask, view.image.shape[1], view.image.shape[0]))
    return masks


def _still_shadow(placed: list[tuple[Sight, _Change]], points: Array, step_m: float, table_z_m: float) -> Array:
    """(N, 4): points of the table that many views show darkened alike, each with its share of brightness.

    When only the camera moves, the shadow stays with the object, and so is part of their common volume.
    """
    from scipy.spatial import KDTree

    lines = (
        np.arange(low - step_m, high + step_m, step_m / 2)
        for low, high in zip(points.min(0)[:2], points.max(0)[:2], strict=True)
    )
    table = np.stack(np.meshgrid(*lines, [table_z_m]), axis=-1).reshape(-1, 3).astype(np.float32)
    # A grey side would pass for a shadow on the ground beneath the object.
    top_m = points[:, 2].max()
    tall = points[points[:, 2] >= top_m - 0.4 * abs(top_m - table_z_m), :2]
    table = table[KDTree(tall).query(table[:, :2], distance_upper_bound=step_m)[0] > step_m]
    some = placed[:: len(placed) // 60 + 1]
    shares = np.array(
        [np.where(change.possible_shadow & change.mask, change.share, 9)[sight.pixels(table)] for sight, change in some]
    )
    typical = np.quantile(shares, _STILL_VIEWS / 2, axis=0)
    agreed = (typical < 1) & ((np.abs(shares - typical) < _SAME_SHADE).mean(0) > _STILL_VIEWS)
    return np.asarray(np.c_[table, typical][agreed])


def _cleaned(change: _Change, sight: Sight, points: Array, still_shadow: Array, step_m: float) -> Mask:
    reach_px = sight.reach_px(points, step_m)
    outside = ~sight.covered(points, reach_px)
    expected = np.zeros_like(change.share)
    expected[sight.pixels(still_shadow[:, :3])] = still_shadow[:, 3]
    as_expected = np.abs(cv2.dilate(expected, _SQUARE, iterations=reach_px) - change.share) < _SAME_SHADE
    shadow = change.possible_shadow & (as_expected | outside)
    shadow = up_to_the_edge(shadow, change.share, change.possible_shadow, 3 * reach_px + 2)
    glow = outside & (change.contrast < 3 * change.threshold)  # The object also lights what is beside it.
    return cut_out(change.contrast * ~(shadow | glow), change.threshold)


def _change(image: Image, empty: Image) -> _Change:
    picture, empty = (as_bgr(working_copy(as_picture(each))) for each in (image, empty))
    # The camera may have changed its exposure or white balance on seeing the object.
    gain = np.median((picture[::8, ::8] + 1.0) / (empty[::8, ::8] + 1.0), axis=(0, 1))
    empty = cv2.transform(empty, np.diag(gain))
    contrast = strongest(cv2.absdiff(picture, empty))
    noise = float(np.median(contrast[::4, ::4]))
    slack, threshold = _misalignment(contrast, empty, noise), 2 * noise + _LEAST_CONTRAST
    contrast = cv2.subtract(contrast, slack)
    faint = (contrast <= threshold) & _faint_parts(picture, empty, slack)
    contrast[faint] = min(threshold + 1, 255)
    window = window_around(cut_out(contrast, threshold), margin_px=8)
    picture, empty, contrast, shape = picture[window], empty[window], contrast[window].copy(), contrast.shape
    contrast[soft_shadow(picture, empty, contrast > threshold, noise + 2)] = 0
    share, possible = shade(picture, empty, noise + 2)
    return _Change(shape, window, contrast, threshold, cut_out(contrast, threshold), share, possible)


def _faint_parts(picture: Image, empty: Image, slack: Image) -> Mask:
    """The areas that have changed on average, though each pixel's change is lost in the noise."""
    change = strongest(np.abs(cv2.blur(cv2.subtract(picture, empty, dtype=cv2.CV_32F), _PATCH.shape)))
    changed = change > 2.5 * np.median(change[::4, ::4]) + 1 + cv2.blur(slack, _PATCH.shape)
    # A plain face crosses the shades of a mottled background along thin lines, which must not split it.
    changed = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_CLOSE, _PATCH)
    return np.asarray(cv2.erode(changed, _PATCH).view(bool))


def _misalignment(contrast: Image, empty: Image, noise: float) -> Image:
    """The contrast at the background's edges that comes from an arm not returning to quite the same place."""
    steps = strongest(cv2.morphologyEx(empty, cv2.MORPH_GRADIENT, _SQUARE))
    sample_steps, sample = steps[::4, ::4].ravel(), contrast[::4, ::4].ravel()
    steep = sample_steps >= np.quantile(sample_steps, 0.9)
    share = np.median((sample[steep] - noise) / (sample_steps[steep] + 1.0))
    return np.asarray(cv2.convertScaleAbs(steps, alpha=float(np.clip(4 * share, 0, 1))))


def _sight(view: View, change: _Change) -> Sight | None:
    camera = as_camera(view.camera)
    if camera is None or view.pose is None or not change.mask.any():
        return None
    return Sight.through(camera, view.pose, change.mask, change.window, change.shape[1] / view.image.shape[1])
