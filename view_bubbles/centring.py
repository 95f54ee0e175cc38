"""Taught views, redrawn as a camera that looks straight at the object would see them.

Places in such a view are given from its middle, in radii of the circle around the object. From
here on the lens, the zoom and the framing of the teaching camera no longer matter.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image, Mask, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.rigid import inverse, look_at, ray_rotation, rigid, transform, unit

REACH = 8 / 7
"""Half the side of a centred view, in radii. The margin leaves room for the outline's jets."""

# With no calibration, a lens this long makes the projection as good as parallel.
_DISTANT_FOCAL_SIDES = 100
# A backdrop that varies by less than this many grey levels is plain.
_PLAIN_SPREAD = 12
# Where the object stands out by fewer grey levels than this, the mask is trusted over the pixels.
_FAINT = 12


@dataclass(frozen=True, eq=False)
class Shot:
    """A segmented picture of the object, with its camera and its camera-from-object pose.

    `table`, if known, gives a point's height above the table from its x, y, z and 1 in the camera's frame.
    """

    image: Image
    mask: Mask
    camera: Camera
    pose: Pose
    table: Array | None = None


@dataclass(frozen=True, eq=False)
class CentredView:
    """A square picture of the object on a flat backdrop.

    Attributes:
        image: (side, side, channels + 1) uint8. The last channel is the object's cover.
        pose: This view's camera from the object.
        radius: The radius of the object's circle, in focal lengths.
        framing: That circle in the original picture: x and y from the middle, and the radius, all as
            shares of the picture's mean side.
    """

    image: Image
    pose: Pose
    radius: float
    framing: Array

    @cached_property
    def pyramid(self) -> Pyramid:
        """The picture, for sampling."""
        return Pyramid(self.image)

    @property
    def radius_px(self) -> float:
        """The radius of the object's circle in `image`."""
        return len(self.image) / 2 / REACH

    @cached_property
    def backdrop(self) -> Array:
        """The backdrop's colour."""
        return np.asarray(self.image[0, 0, :-1], np.float32)

    @cached_property
    def position(self) -> Array:
        """The camera's centre in the object's frame."""
        return np.asarray(inverse(self.pose)[:3, 3])

    def pixels(self, places: Array) -> Array:
        """The pixels of `image` at places (..., 2)."""
        return places * self.radius_px + (len(self.image) - 1) / 2

    def project(self, points: Array) -> tuple[Array, Array]:
        """The places (..., 2) and depths (...) of points (..., 3) of the object's frame."""
        seen = transform(points, self.pose.astype(points.dtype))
        return seen[..., :2] / (seen[..., 2:] * self.radius), seen[..., 2]

    def lift(self, places: Array, depths: Array) -> Array:
        """The points (..., 3) of the object's frame at places (..., 2) and depths (...)."""
        rays = np.concatenate([places * self.radius, np.ones_like(places[..., :1])], axis=-1)
        return np.asarray((rays * depths[..., None]) @ self.pose[:3, :3] + self.position)


def grid_places(cells: int) -> Array:
    """The places (cells, cells, 2) of the middles of a square grid's cells."""
    line = ((np.arange(cells) + 0.5) * 2 / cells - 1) * REACH
    return np.stack(np.meshgrid(line, line), axis=-1)


def distant_camera(width: int, height: int) -> Camera:
    """The camera that stands in for an unknown one, for views labelled with angles alone."""
    return Camera.centred(_DISTANT_FOCAL_SIDES * max(width, height), width, height)


def shot_from_angles(image: Image, mask: Mask, azimuth_deg: float, elevation_deg: float) -> Shot:
    """Give a picture that has only angles a pose, in a frame where the object's circle has radius 1."""
    camera = distant_camera(*mask.shape[::-1])
    aim, radius = aim_at(convex_outline(mask), camera)
    return Shot(image, mask, camera, rigid(aim, np.zeros(3)) @ look_at(azimuth_deg, elevation_deg, 1 / radius))


def centre_view(shot: Shot, side_px: int) -> CentredView:
    """Redraw a shot as a centred view."""
    outline = convex_outline(shot.mask)
    aim, radius = aim_at(outline, shot.camera)
    (x, y), radius_px = cv2.minEnclosingCircle(outline)
    height, width = shot.mask.shape
    framing = np.array([x - (width - 1) / 2, y - (height - 1) / 2, radius_px + 0.5]) * 2 / (width + height)

    corner = np.maximum(outline.min(0) - 4, 0).astype(int)
    window = np.s_[corner[1] : int(outline[:, 1].max()) + 5, corner[0] : int(outline[:, 0].max()) + 5]
    backdrop = _backdrop(shot.image[window], shot.mask[window])
    cut_out = _cut_out(shot.image[window], shot.mask[window], backdrop)
    margin = int(radius_px / 16) + 2
    rays = np.insert(grid_places(side_px) * radius, 2, 1, axis=-1).astype(np.float32)
    pixels = shot.camera.project(rays @ aim.T.astype(np.float32)) - (corner - margin).astype(np.float32)
    padded = cv2.copyMakeBorder(cut_out, *[margin] * 4, cv2.BORDER_CONSTANT, value=[*backdrop.tolist(), 0])
    step_px = 2 * radius_px * REACH / side_px
    image = Pyramid(padded).sample(np.moveaxis(pixels, -1, 0), step_px, cv2.INTER_CUBIC)
    return CentredView(image, rigid(aim.T, np.zeros(3)) @ shot.pose, radius, framing)


def convex_outline(mask: Mask) -> Array:
    """(K, 2): the corners of the convex hull of a mask's pixels."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.convexHull(np.concatenate(contours))[:, 0].astype(np.float32))


def aim_at(outline: Array, camera: Camera) -> tuple[Array, float]:
    """The rotation of a camera that faces the outline's middle, and the outline's radius in focal lengths."""
    rays = camera.rays(outline)
    axis = unit(rays.mean(0))
    for _ in range(2):
        aim = ray_rotation(axis)
        turned = rays @ aim
        flat = (turned[:, :2] / turned[:, 2:] * camera.focal_px).astype(np.float32)
        (x, y), radius_px = cv2.minEnclosingCircle(flat)
        axis = aim @ unit(np.array([x, y, camera.focal_px]))
    return ray_rotation(axis), (radius_px + 0.5) / camera.focal_px


def _backdrop(image: Image, mask: Mask) -> Array:
    outside = np.atleast_3d(image)[~mask]
    return np.asarray(np.median(outside[:: len(outside) // 2000 + 1], axis=0) if len(outside) else outside.sum(0))


def _cut_out(image: Image, mask: Mask, backdrop: Array) -> Image:
    """The picture with all but the object painted flat, and the object's cover as a last channel."""
    image, cover = np.atleast_3d(image), mask.astype(np.uint8)
    fringe, beyond = (cv2.dilate(cover, np.ones((side, side), np.uint8)) > 0 for side in (3, 7))
    beyond &= ~fringe
    kept, share = mask, cover * np.uint8(255)
    # On a plain backdrop, the pixels on both sides of the mask's edge tell exactly where the outline is.
    if beyond.any() and np.abs(image[beyond] - backdrop).mean() < _PLAIN_SPREAD:
        core = cv2.erode(cover, np.ones((3, 3), np.uint8))
        kept, edge = fringe, np.nonzero(fringe & (core == 0))
        sums = cv2.boxFilter(np.dstack([image * core[..., None], core]), cv2.CV_32F, (5, 5), normalize=False)[edge]
        contrast = (sums[:, :-1] - sums[:, -1:] * backdrop) / np.maximum(sums[:, -1:], 1)
        mixed = ((image[edge] - backdrop) * contrast).mean(1) + _FAINT**2 * mask[edge]
        mixed /= np.square(contrast).mean(1) + _FAINT**2
        share[edge] = np.rint(255 * np.clip(mixed, 0.5 * mask[edge], 0.5 + 0.5 * mask[edge]))
    return np.dstack([np.where(kept[..., None], image, backdrop.round().astype(np.uint8)), share])
