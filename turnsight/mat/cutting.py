"""Cutting an object from the mat, and from the table around it."""

from dataclasses import dataclass

import cv2
import numpy as np

from turnsight.mat import sheet
from turnsight_imaging.arrays import Array, Image, Mask, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.pictures import as_bgr
from turnsight_imaging.rigid import transform
from turnsight_imaging.segmentation import cut_out, strongest, window_around

_GREY = 0.3  # As a share of the paper's brightness. Ink is darker than this, and paper in a shadow is lighter.
_TINT = 0.1  # How far the paper's colour may stray, as a share of its brightness.
_ALIKE = 0.2  # Colours within this share of the paper's brightness may be one surface's.
_THRESHOLD = 10  # The contrasts below are scaled so that the background stays under this.
_REACH_M, _HEIGHT_M = 0.09, 0.25  # The object is taken to stand in a cylinder of this radius and height.
_PALE_OBJECT = 0.3  # An object counts as pale if this share of it could pass for paper.
_BANDS, _LEAST_TABLE = 12, 0.05  # The table is judged in bands of rows, if it fills this share of them.
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Cut:
    """A picture's object, and all the pixels where something hides the print."""

    mask: Mask
    hidden: Mask


def cut_from_mat(picture: Image, camera: Camera, pose: Pose, scale: float) -> Cut:
    """The object that stands on the mat, in a picture with no distortion. `pose` is camera from mat."""
    picture = cv2.GaussianBlur(as_bgr(picture), (0, 0), 0.7)
    ink, on_print, on_paper = _mat_seen(picture.shape[1::-1], camera, pose, scale)
    lightest, darkest = cv2.dilate(ink, _SQUARE), cv2.erode(ink, _SQUARE)
    paper = np.median(picture[on_print & (ink > 240)], axis=0) + 1
    seen = cv2.transform(picture.astype(np.float32), np.diag(1 / paper))
    brightness = cv2.transform(seen, np.full((1, 3), 1 / 3))
    contrast = strongest(cv2.absdiff(seen, cv2.merge([brightness] * 3))) * np.float32(_THRESHOLD / _TINT)
    pale = (contrast < _THRESHOLD) & (brightness > _GREY)

    # A part with no colour shows only against every other square, so the squares between are filled in.
    square_px = sheet.SQUARE_MM * scale / 1000 * camera.focal_px / float(np.linalg.norm(pose[:3, 3]))
    wrong_shade = on_print & np.where(brightness > _GREY, lightest < 30, darkest > 225)
    wrong_shade = _closed(_without_specks(wrong_shade) | (on_print & (contrast > 2 * _THRESHOLD)), 1.5 * square_px)
    contrast[wrong_shade & (contrast < 2 * _THRESHOLD)] = 3 * _THRESHOLD
    hidden = on_print & (contrast > _THRESHOLD)

    column, margin = _column_seen(picture.shape[1::-1], camera, pose, scale), on_paper & ~on_print
    asked, table, band_px = column & ~on_print, ~column & ~on_paper, len(picture) // _BANDS + 1
    for top in range(0, len(picture), band_px):
        # The rows beside it tell what is behind the object. A grey wall farther up must not hide a grey part.
        band, beside = np.s_[top : top + band_px], np.s_[max(top - band_px // 4, 0) : top + band_px + band_px // 4]
        if asked[band].any():
            colours = picture[beside][table[beside]] if table[beside].mean() > _LEAST_TABLE else picture[table]
            contrast[band][asked[band]] = _against_table(picture[band][asked[band]], colours[::5])
    contrast[~column | (margin & pale)] = 0
    if (hidden & pale).sum() > _PALE_OBJECT * hidden.sum():  # It can't be told from the paper's margin.
        as_dark = brightness < np.quantile(brightness[hidden & pale], 0.95) + _ALIKE / 2
        contrast[margin & pale & as_dark & _closed(contrast > 2 * _THRESHOLD, 8 * square_px)] = 3 * _THRESHOLD
    mask = cut_out(contrast.clip(0, 255).astype(np.uint8), _THRESHOLD)
    if mask.any():
        window = window_around(mask, round(3 * square_px))
        mask[window] |= _continued(mask[window], seen[window], square_px) & on_print[window]
        mask[window] |= _closed(mask[window], square_px) & on_paper[window]
    return Cut(mask, hidden)


def _continued(mask: Mask, seen: Array, square_px: float) -> Mask:
    """The mask, carried on over the squares and the markers' cells that have the colour of the object beside them."""
    core = cv2.erode(mask.view(np.uint8), _SQUARE)
    if not core.any():
        return mask
    distances, nearest = cv2.distanceTransformWithLabels(1 - core, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    alike = strongest(cv2.absdiff(seen, seen[core > 0][nearest - 1])) < _ALIKE
    # The whole of such a square is alike, but the part that is not the object's stands out as a tooth.
    reached = (mask | (alike & (distances < 2 * square_px))).view(np.uint8)
    return np.asarray(cv2.morphologyEx(reached, cv2.MORPH_OPEN, _disc(1.3 * square_px)).view(bool))


def _disc(width_px: float) -> Array:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(width_px) | 1,) * 2))


def _without_specks(mask: Mask) -> Mask:
    return np.asarray(mask & (cv2.boxFilter(mask.view(np.uint8), -1, (3, 3), normalize=False) >= 4))


def _closed(mask: Mask, gap_px: float) -> Mask:
    kernel = np.ones((round(gap_px) | 1,) * 2, np.uint8)
    return np.asarray(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, kernel).view(bool))


def _mat_seen(size: tuple[int, ...], camera: Camera, pose: Pose, scale: float) -> tuple[Image, Mask, Mask]:
    """The print as the camera would see it, the pixels that it covers, and those that the paper may."""

    def laid(picture: Image, pixels_per_mm: int) -> Image:
        (height, width), step_m = picture.shape, scale / 1000 / pixels_per_mm
        mat_from_pixel = np.array([[1, 0, (1 - width) / 2], [0, -1, (height - 1) / 2], [0, 0, 1 / step_m]]) * step_m
        return np.asarray(cv2.warpPerspective(picture, camera.matrix @ pose[:3, [0, 1, 3]] @ mat_from_pixel, size))

    print_mm, paper_mm = sheet.SIZE_MM[::-1], np.ceil(np.max(list(sheet.PAPERS_MM.values()), 0))[::-1].astype(int) + 4
    on_print, on_paper = (laid(np.full(each, 255, np.uint8), 1) > 250 for each in (print_mm, paper_mm))
    return laid(sheet.pattern().repeat(4, 0).repeat(4, 1), 4), on_print, on_paper


def _column_seen(size: tuple[int, ...], camera: Camera, pose: Pose, scale: float) -> Mask:
    """The pixels that may show the object."""
    turns, heights = (
        each.ravel() for each in np.meshgrid(np.linspace(0, 2 * np.pi, 24), np.linspace(0, _HEIGHT_M, 12))
    )
    points = transform(np.c_[_REACH_M * np.cos(turns), _REACH_M * np.sin(turns), heights] * scale, pose)
    points[:, 2] = np.maximum(points[:, 2], 0.02 * scale)
    column = np.zeros(size[::-1], np.uint8)
    cv2.fillConvexPoly(column, cv2.convexHull(camera.project(points).round().astype(np.int32)), (1,))
    return column.view(bool)


def _against_table(asked: Array, colours: Array) -> Array:
    """How far the asked colours (N, 3) are from all the table's, in the light or in a shadow."""
    from scipy.ndimage import distance_transform_edt

    counts = np.zeros((32, 32, 32), int)
    for shade in 1.0, 0.85, 0.7, 0.55:
        np.add.at(counts, tuple((colours * shade / 8).astype(int).T), 1)
    distances = 8 * distance_transform_edt(counts <= 3e-4 * len(colours))
    return np.asarray(distances[tuple((asked >> 3).T)])
