"""Cutting an object from a plain backdrop of any colour.

Peters' grey-level segmentation is the one-channel case. The picture's rim tells what the backdrop
looks like and how much it varies, and the object is what departs from it by more than that.
"""

from functools import reduce

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image, Mask
from turnsight_imaging.pictures import as_picture
from turnsight_imaging.shadows import soft_shadow

_WORKING_SIDE_PX = 1280  # A larger picture is cut at this size. Its lens rarely resolves more.
_SURVEY_SIDE_PX = 64  # The backdrop is judged from a grid of about this many samples a side.
_LEAST_CONTRAST = 3  # Grey levels. Lower keeps more of a dark part, and more of JPEG's ringing.
_UNSEEN_BLOTCHES = 0.1  # The object lights a real backdrop more than the rim shows: by this share of its contrast.
_SHOWS_SHADOWS = 64  # Grey levels. On a darker backdrop, shadows are no stronger than its own blotches.
_PLAIN_SPREAD = 8  # Grey levels, within which most of a plain backdrop's rim lies.
_LEAST_PART = 0.002  # A separate piece with less than this share of the object's contrast is dirt.
_LEAST_HOLE = 0.05  # A gap narrower than this share of the object's size is print.
_SQUARE = np.ones((3, 3), np.uint8)


def has_plain_backdrop(image: Image) -> bool:
    """Whether the picture's rim is even enough for `segment`. It reads only a few hundred pixels."""
    rim = _rim(_survey(image)).astype(np.float32)
    return bool(_quantile(np.abs(rim - _RIM_TERMS @ _fit_falloff(rim)).max(1), 0.6) <= _PLAIN_SPREAD)


def segment(image: Image) -> Mask:
    """The object in a picture with a plain backdrop. All false if nothing stands out.

    The outline runs through the half-covered pixels. Gaps that show the backdrop stay open.

    >>> picture = np.full((40, 40), 200, np.uint8)
    >>> picture[10:30, 15:25] = 90
    >>> int(segment(picture).sum())
    200
    """
    picture = working_copy(as_picture(image))
    backdrop = _backdrop(picture)
    contrast = strongest(cv2.absdiff(picture, backdrop))
    threshold = _unevenness(contrast)
    mask = cut_out(contrast, threshold)
    if backdrop[::16, ::16].max() > _SHOWS_SHADOWS and mask.any():
        window = window_around(mask, margin_px=8)
        shadow = soft_shadow(picture[window], backdrop[window], contrast[window] > threshold, threshold / 2)
        contrast[window][shadow] = 0
        mask = cut_out(contrast, threshold)
    return resized_mask(mask, image.shape[1], image.shape[0])


def window_around(mask: Mask, margin_px: int) -> tuple[slice, slice]:
    """The rows and columns that hold a mask, and a margin."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[max(y - margin_px, 0) : y + height + margin_px, max(x - margin_px, 0) : x + width + margin_px]


def working_copy(picture: Image) -> Image:
    """The picture, shrunk if it is larger than segmentation needs."""
    scale = _WORKING_SIDE_PX / max(picture.shape[:2])
    if scale >= 1:
        return picture
    size = max(round(picture.shape[1] * scale), 1), max(round(picture.shape[0] * scale), 1)
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def resized_mask(mask: Mask, width: int, height: int) -> Mask:
    """A mask at another size, with a smooth outline."""
    if mask.shape == (height, width):
        return mask
    return np.asarray(cv2.resize(mask.view(np.uint8) * 255, (width, height)) > 127)


def strongest(difference: Image) -> Image:
    """The largest of each pixel's channels."""
    return difference if difference.ndim == 2 else reduce(cv2.max, cv2.split(difference))


def cut_out(contrast: Image, threshold: float) -> Mask:
    """The object, given each pixel's 8-bit contrast with the backdrop and the most that is not the object's."""
    mask = np.zeros(contrast.shape, bool)
    outlines, _ = cv2.findContours((contrast > threshold).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    parts = _main_parts(list(outlines), contrast)
    if not parts:
        return mask
    cv2.drawContours(mask.view(np.uint8), parts, -1, (1,), cv2.FILLED)
    window = window_around(mask, margin_px=1)
    # Noise and JPEG's ringing leave faint specks. A thin part of the object stands out far more.
    solid = cv2.morphologyEx(mask[window].view(np.uint8), cv2.MORPH_OPEN, _SQUARE).view(bool)
    mask[window] &= solid | (contrast[window] > 3 * threshold)
    _open_holes(mask[window], contrast[window], threshold)
    mask[window] &= ~_less_than_half_covered(mask[window], contrast[window])
    return mask


def _survey(picture: Image) -> Image:
    """A coarse grid of samples (rows, columns, channels) that includes the picture's edges."""
    rows, columns = (np.arange(_SURVEY_SIDE_PX) * (side - 1) // (_SURVEY_SIDE_PX - 1) for side in picture.shape[:2])
    return np.asarray(np.atleast_3d(picture.take(rows, 0).take(columns, 1)))


def _rim(grid: Array) -> Array:
    """The samples on a survey's edge, and a little way in, since some cameras and crops leave a border."""
    return np.concatenate([*grid[[0, 1, -2, -1]], *grid[:, [0, 1, -2, -1]].swapaxes(0, 1)])


def _quantile(values: Array, share: float) -> Array:
    # np.quantile's overhead alone is a tenth of the time for a small picture.
    return np.asarray(np.sort(values, axis=0)[round(share * (len(values) - 1))])


def _surface_terms() -> Array:
    """The terms (rows, columns, 5) of a lighting falloff, on the survey's grid."""
    y, x = np.mgrid[-1 : 1 : _SURVEY_SIDE_PX * 1j, -1 : 1 : _SURVEY_SIDE_PX * 1j]
    return np.dstack([np.ones_like(x), x, y, x * x + y * y, x * y]).astype(np.float32)


_TERMS = _surface_terms()
_RIM_TERMS = _rim(_TERMS)
_IN_CORNER = np.abs(_RIM_TERMS[:, 4]) > 0.75


def _backdrop(picture: Image) -> Image:
    """The picture without the object: a smooth surface through the rim, which follows uneven light."""
    weights = _fit_falloff(_rim(_survey(picture)).astype(np.float32))
    surface = np.clip(_TERMS[2::4, 2::4] @ weights + 0.5, 0, 255).astype(np.uint8)
    return np.asarray(cv2.resize(surface, picture.shape[1::-1]))


def _fit_falloff(rim: Array) -> Array:
    """The terms' weights (5, channels), fitted to the part of the rim that the object leaves clear."""
    weights = np.zeros((_TERMS.shape[2], rim.shape[1]), np.float32)
    weights[0] = _quantile(rim[_IN_CORNER], 0.5)
    for _ in range(3):
        misfit = rim - _RIM_TERMS @ weights
        distance = np.abs(misfit).max(1)
        clear = distance <= 2.5 * _quantile(distance[_IN_CORNER], 0.5)
        if not distance[clear].any():
            break
        terms = _RIM_TERMS[clear]
        weights += np.linalg.solve(terms.T @ terms + np.eye(len(weights)), terms.T @ misfit[clear])
    return weights


def _unevenness(contrast: Image) -> float:
    """The contrast that the backdrop reaches by itself, judged where the object is surely absent."""
    grid = np.ascontiguousarray(_survey(contrast)[..., 0])
    split = cv2.threshold(grid, 0, 1, cv2.THRESH_OTSU)[0]
    sure = (grid > 0.5 * split).view(np.uint8)
    rim = _rim(grid)
    noise = 3.0 * float(_quantile(rim, 0.5))
    # A dark part of the object may touch a side near the light parts, but seldom a corner.
    near, beside = (_rim(cv2.dilate(sure, _SQUARE, iterations=reach)) > 0 for reach in (7, 2))
    clear = ~near | (_IN_CORNER & ~beside)
    if not clear.any() or not rim[~beside].any():
        return noise + _LEAST_CONTRAST
    blotches = max(1.4 * float(_quantile(rim[clear], 0.99)), _UNSEEN_BLOTCHES * split)
    return max(noise, min(blotches, 0.5 * split)) + _LEAST_CONTRAST


def _main_parts(outlines: list[Array], contrast: Image) -> list[Array]:
    """The object's outlines: the one that stands out most, and sizeable ones close to it."""
    areas = np.array([cv2.contourArea(outline) for outline in outlines])
    if not len(areas) or areas.max() < max(16, 1e-4 * contrast.size):
        return []
    outlines = [outline for outline, area in zip(outlines, areas, strict=True) if area >= _LEAST_PART * areas.max()]
    if len(outlines) == 1:
        return outlines
    boxes = np.array([cv2.boundingRect(outline) for outline in outlines])
    weights = np.array([_total_contrast(outline, contrast) for outline in outlines])
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    # What reaches into the picture from outside is more often the table's edge than the object.
    weights[(low == 0).any(1) | (high == contrast.shape[::-1]).any(1)] *= 0.2
    main = weights.argmax()
    gaps = np.maximum(low - high[main], low[main] - high).max(1)
    kept = (weights >= _LEAST_PART * weights[main]) & (
        gaps <= 0.5 * boxes[:, 2:].max(1).clip(0, boxes[main, 2:].max() / 3)
    )
    return [outline for outline, keep in zip(outlines, kept, strict=True) if keep]


def _total_contrast(outline: Array, contrast: Image) -> float:
    x, y, width, height = cv2.boundingRect(outline)
    inside = np.zeros((height, width), np.uint8)
    cv2.drawContours(inside, [outline], 0, (1,), cv2.FILLED, offset=(-x, -y))
    return float(cv2.mean(contrast[y : y + height, x : x + width], inside)[0] * cv2.countNonZero(inside))


def _open_holes(mask: Mask, contrast: Image, threshold: float) -> None:
    """Clear the gaps that are wide, and match the backdrop around the object. Print of nearly that colour stays."""
    faint = (mask & (contrast <= threshold)).view(np.uint8)
    least_width = max(round(_LEAST_HOLE * np.count_nonzero(mask) ** 0.5), 3)
    cores = cv2.erode(faint, np.ones((least_width, least_width), np.uint8)).view(bool)
    cores |= cv2.erode((mask & (contrast == 0)).view(np.uint8), _SQUARE).view(bool)  # No print matches that well.
    if not cores.any() or mask.all():
        return
    tolerance = float(_quantile(contrast[~mask], 0.7)) + 1
    _, gaps = cv2.connectedComponents(faint, connectivity=4)
    for label in np.unique(gaps[cores]):
        gap = gaps == label
        if _quantile(contrast[gap], 0.5) <= tolerance:
            mask[gap] = False


def _less_than_half_covered(mask: Mask, contrast: Image) -> Mask:
    """The blurred fringe: pixels on the outline with under half the contrast of the object beside them."""
    solid = mask.view(np.uint8)
    outline = (solid > cv2.erode(solid, _SQUARE)).view(np.uint8)
    # Go inwards for as long as the contrast along the outline still climbs steeply. That is the blur's width.
    level, reach = cv2.dilate(contrast, _SQUARE), 1
    while reach < 2 + max(mask.shape) // 300:
        further = cv2.dilate(level, _SQUARE)
        if cv2.mean(further, outline)[0] <= 1.15 * cv2.mean(level, outline)[0]:
            break
        level, reach = further, reach + 1
    faint = (contrast < (level >> 1)).view(np.uint8)
    outside = 1 - solid
    for _ in range(2 * reach - 1):
        outside |= cv2.dilate(outside, _SQUARE) & faint
    return np.asarray(outside.view(bool))
