"""Finding the mat in pictures, and from it the camera's calibration and pose."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from turnsight.mat import sheet
from turnsight_imaging.arrays import Array, Image, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_grey
from turnsight_imaging.rigid import rigid, rotation_about, transform
from turnsight_imaging.segmentation import working_copy

_LEAST_MARKERS = 10
_LEAST_SIGHTINGS = 6
_MOST_RESIDUAL = 1e-3  # As a share of the picture's longer side. More means a bent mat, or another lens.
_MOST_FOCAL_DOUBT = 0.02
_LEAST_TILT_DEG = 15


@dataclass(frozen=True, eq=False)
class Sighting:
    """The markers in one picture: their numbers (N,), their centres in pixels (N, 2), and its (width, height)."""

    numbers: Array
    pixels: Array
    size: tuple[int, int]


@dataclass(frozen=True)
class Calibration:
    """A camera, the root mean square of its residuals, and the number of pictures that it rests on."""

    camera: Camera
    residual_px: float
    residual_mm: float
    pictures: int


def sight(picture: Image) -> Sighting | None:
    """The mat's markers, or None if too few are seen."""
    grey, codes, aruco = working_copy(as_grey(picture)), sheet.dictionary(), cv2.aruco
    is_new = hasattr(aruco, "ArucoDetector")  # OpenCV 4.7 replaced the functions with a class.
    options = aruco.DetectorParameters() if is_new else aruco.DetectorParameters_create()
    options.cornerRefinementMethod, options.cornerRefinementWinSize = aruco.CORNER_REFINE_SUBPIX, 3
    options.minMarkerPerimeterRate = 0.05  # Spares it the chequer's thousand squares.
    detector = aruco.ArucoDetector(codes, options) if is_new else None
    corners, numbers, _ = (
        detector.detectMarkers(grey) if detector else aruco.detectMarkers(grey, codes, parameters=options)
    )
    if numbers is None:
        return None
    numbers = numbers.ravel()
    kept = (numbers < len(sheet.marker_centres_m(1))) & (np.bincount(numbers)[numbers] == 1)
    if kept.sum() < _LEAST_MARKERS:
        return None
    # Blur and exposure move a marker's corners in or out, but not the crossing of its diagonals.
    a, b, c, d = (
        np.pad(np.reshape(corners, (-1, 4, 2))[kept], ((0, 0), (0, 0), (0, 1)), constant_values=1)
        .swapaxes(0, 1)
        .astype(float)
    )
    centres = np.cross(np.cross(a, c), np.cross(b, d))
    pixels = (centres[:, :2] / centres[:, 2:] + 0.5) * picture.shape[1] / grey.shape[1] - 0.5
    return Sighting(numbers[kept], pixels, (picture.shape[1], picture.shape[0]))


def locate(sighting: Sighting, camera: Camera, scale: float = 1.0) -> Pose | None:
    """Camera from mat, or None if no pose explains the markers."""
    points, pixels = sheet.marker_centres_m(scale)[sighting.numbers], sighting.pixels
    while len(points) >= _LEAST_MARKERS and np.linalg.matrix_rank(points - points[0], 1e-6) == 2:
        _, turn, shift = cv2.solvePnP(
            points, pixels, camera.matrix, camera.distortion if camera.distortion.any() else None
        )
        pose = rigid(rotation_about(turn.ravel()), shift.ravel())
        misses = np.linalg.norm(camera.project(transform(points, pose)) - pixels, axis=1)
        # A marker that the object partly hides is seen off its place.
        if misses.max() <= max(4 * np.median(misses), 0.3):
            return pose if np.sqrt(np.mean(misses**2)) <= 2 * _MOST_RESIDUAL * max(sighting.size) else None
        points, pixels = (np.delete(each, misses.argmax(), 0) for each in (points, pixels))
    return None


def calibrate(sightings: Iterable[Sighting], scale: float = 1.0) -> Calibration:
    """The camera that took pictures of the mat. A set that leaves it in doubt is refused."""
    seen = list(sightings)
    if len(seen) < _LEAST_SIGHTINGS:
        raise Error(
            f"The mat is clearly seen in {len(seen)} pictures, and at least {_LEAST_SIGHTINGS} are needed: "
            "take more, from near enough that it fills half of the frame."
        )
    if len({each.size for each in seen}) > 1:
        raise Error("The pictures differ in size: take them all with one camera, at one zoom.")
    size = seen[0].size
    points = [sheet.marker_centres_m(scale)[each.numbers].astype(np.float32) for each in seen]
    pixels = [each.pixels.astype(np.float32) for each in seen]
    flags = cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_ASPECT_RATIO | cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3
    guess = Camera.centred(max(size), *size).matrix
    # A mat that only turns before a fixed camera lies in one plane, which can't also tell the principal point.
    fit = cv2.calibrateCameraExtended(points, pixels, size, guess, None, flags=flags | cv2.CALIB_FIX_PRINCIPAL_POINT)
    normals = rotation_about(np.reshape(fit[3], (-1, 3)))[:, :, 2]
    if np.abs(normals[:, 2]).min() > np.cos(np.radians(_LEAST_TILT_DEG)):
        raise Error(
            "Every picture faces the mat squarely, which hides the focal length: tilt the camera by 30 to 60 degrees."
        )
    if (normals @ normals.T).min() < np.cos(np.radians(_LEAST_TILT_DEG)):
        fit = cv2.calibrateCameraExtended(points, pixels, size, fit[1], fit[2], flags=flags)
    residual_px, matrix, distortion, _, shifts, deviations = fit[:6]
    if residual_px > _MOST_RESIDUAL * max(size):
        raise Error(f"No one lens fits the pictures ({residual_px:.1f} px off): keep the mat flat and the zoom fixed.")
    if deviations.ravel()[1] > _MOST_FOCAL_DOUBT * matrix[1, 1]:
        raise Error("The pictures leave the focal length in doubt: add some from nearer, and from other heights.")
    residual_mm = 1000 * residual_px * np.linalg.norm(np.reshape(shifts, (-1, 3)), axis=1).mean() / matrix[1, 1]
    return Calibration(Camera(matrix, distortion, size), float(residual_px), float(residual_mm), len(seen))
