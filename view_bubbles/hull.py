"""The visual hull: the largest shape that casts every taught silhouette."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse, spread_out, transform, unit
from view_bubbles.centring import CentredView, Shot, aim_at, convex_outline, grid_places
from view_bubbles.graphs import resampled

_VOXELS = 56
# More silhouettes than this cost time and carve next to nothing.
_MOST_SHOTS = 150
# One view in this many may wrongly cut a part away, such as a dark one, and the hull keeps it.
_VIEWS_PER_MISTAKE = 20
_RAY_STEPS = 64
_DISAGREEMENT = "The views' outlines share no point: check that each pose is camera from object, in metres."


@dataclass(frozen=True, eq=False)
class Hull:
    """Distances to the hull's surface on a grid of cubes, negative inside.

    Attributes:
        distances: (X, Y, Z), in the poses' unit.
        corner: The position of the first sample.
        step: The distance between samples.
    """

    distances: Array
    corner: Array
    step: float

    @cached_property
    def bounds(self) -> Array:
        """(2, 3): the lowest and the highest corner of the box around the hull."""
        inside = np.argwhere(self.distances < self.step / 2)
        return np.asarray(self.corner + self.step * np.array([inside.min(0), inside.max(0)]))

    def distances_at(self, points: Array) -> Array:
        """The signed distances (...) of points (..., 3) from the surface."""
        from scipy.ndimage import map_coordinates

        voxels = (points - self.corner) / self.step
        beyond = np.abs(voxels - np.clip(voxels, 0, np.array(self.distances.shape) - 1)) @ np.full(3, self.step)
        return np.asarray(map_coordinates(self.distances, np.moveaxis(voxels, -1, 0), order=1, mode="nearest") + beyond)

    def surface(self) -> tuple[Array, Array]:
        """The hull as a closed mesh: vertices (V, 3), and faces (F, 3) anticlockwise from outside."""
        from skimage.measure import marching_cubes

        closed = np.pad(self.distances, 1, constant_values=self.step)
        # A sample that lies on the surface itself would give triangles with no area.
        closed[np.abs(closed) < self.step / 12] = self.step / 12
        vertices, faces, _, _ = marching_cubes(closed, 0.0)
        return (self.corner + self.step * (np.round(vertices * 32) / 32 - 1)).astype(np.float32), faces

    def depths(self, view: CentredView, cells: int) -> Array:
        """The depth (cells, cells) where each ray of a grid enters the hull or, if it misses, comes nearest."""
        from scipy.ndimage import distance_transform_edt

        _, ends = view.project(np.stack(np.meshgrid(*self.bounds.T), axis=-1).reshape(-1, 3))
        steps, step = np.linspace(ends.min() - self.step, ends.max() + self.step, _RAY_STEPS, retstep=True)
        along = self.distances_at(view.lift(grid_places(cells)[:, :, None], steps))
        # A ray that only grazes the hull takes the depth of the rim, which is where its outline lies.
        nearness = np.exp((along.min(-1, keepdims=True) - along) / (self.step / 4))
        rim = nearness @ steps / nearness.sum(-1)
        entry = np.maximum((along < 0).argmax(-1), 1)[..., None]
        before, after = (np.take_along_axis(along, index, -1)[..., 0] for index in (entry - 1, entry))
        front = steps[entry[..., 0]] - step * np.clip(after / np.minimum(after - before, -1e-12), 0, 1)
        solid = np.clip(-along.min(-1) / (2 * self.step), 0, 1)
        # Beside the object, a ray may pass nearest to any part of it. The nearest cell on it is safer.
        cover = resampled(view.image[..., -1], cells)
        nearest = distance_transform_edt(cover < cover.max() / 4, return_distances=False, return_indices=True)
        return np.asarray((solid * front + (1 - solid) * rim)[tuple(nearest)])


def bounding_sphere(shots: Sequence[Shot]) -> tuple[Array, float]:
    """The point nearest to the rays through the outlines' middles, and a radius about it that holds the object."""
    aims, radii = zip(*(aim_at(convex_outline(shot.mask), shot.camera) for shot in shots), strict=True)
    cameras = inverse(np.array([shot.pose for shot in shots]))
    axes, positions = (cameras[:, :3, :3] @ np.array(aims))[..., 2], cameras[:, :3, 3]
    across = np.eye(3) - axes[:, :, None] * axes[:, None, :]
    # Parallel axes leave the depth open. The least-norm answer then takes that of the frame's origin.
    centre = np.linalg.lstsq(across.sum(0), (across @ positions[..., None]).sum(0), rcond=1e-3)[0][:, 0]
    depths = np.einsum("vi,vi->v", centre - positions, axes)
    if not (depths > 0).all():
        raise Error(_DISAGREEMENT)
    aside = np.linalg.norm(centre - positions - depths[:, None] * axes, axis=1)
    return centre, float(np.quantile(radii * depths + aside, 0.95))


def carve(shots: Sequence[Shot], centre: Array, radius: float) -> Hull:
    """Intersect the silhouettes' cones, first coarsely around a sphere and then finely around what is left."""
    directions = unit(inverse(np.array([shot.pose for shot in shots]))[:, :3, 3] - centre)
    chosen = [shots[index] for index in spread_out(directions, _MOST_SHOTS)]
    outlines = [_signed_distances(shot) for shot in chosen]
    rough = _carve_box(chosen, outlines, centre + np.array([[-1.2], [1.2]]) * radius, _VOXELS // 2)
    return _carve_box(chosen, outlines, rough.bounds + np.array([[-1], [1]]) * rough.step, _VOXELS)


def _signed_distances(shot: Shot) -> Array:
    """Pixels to the silhouette's edge, negative inside. The frame's edge is no edge of the object."""
    inside = shot.mask.astype(np.uint8)
    outward, inward = (cv2.distanceTransform(side, cv2.DIST_L2, cv2.DIST_MASK_5) for side in (1 - inside, inside))
    return np.asarray(np.where(shot.mask, 0.5 - inward, outward - 0.5).astype(np.float32))


def _carve_box(shots: Sequence[Shot], outlines: Sequence[Array], bounds: Array, voxels: int) -> Hull:
    step = float(np.ptp(bounds, axis=0).max()) / (voxels - 1)
    lines = [np.arange(low, high + step / 2, step, dtype=np.float32) for low, high in bounds.T]
    points = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
    flat = points.reshape(len(points), -1, 3)
    largest = np.full((1 + len(shots) // _VIEWS_PER_MISTAKE, *flat.shape[:2]), -np.inf, np.float32)
    above_tables = np.full(flat.shape[:2], np.inf)
    for shot, outline in zip(shots, outlines, strict=True):
        seen = transform(flat, shot.pose.astype(np.float32))
        pixels = shot.camera.project(seen).reshape(*flat.shape[:2], 2)
        distances = cv2.remap(
            outline, pixels[..., 0], pixels[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        distances = distances * seen[..., 2] / shot.camera.focal_px
        if shot.table is not None:
            above_tables = np.minimum(above_tables, seen @ shot.table[:3] + shot.table[3])
        for rank in largest:
            rank[:], distances = np.maximum(rank, distances), np.minimum(rank, distances)
    # Where the views nearly agree, the tightest is right. Only a gross disagreement is a mistake.
    distances = np.maximum(np.minimum(largest[0], largest[-1] + step / 2), -above_tables, dtype=np.float32)
    if not distances.min() < step / 2:
        raise Error(_DISAGREEMENT)
    return Hull(distances.reshape(points.shape[:3]), bounds[0], step)
