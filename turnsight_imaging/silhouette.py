"""The outline of a closed mesh, as a camera sees it."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.compiled import compiled
from turnsight_imaging.rigid import direction, ray_rotation, spiral, unit

# The side of the mask that tells the outline from the edges that lie before other parts.
_SIDE_PX = 96
# Outlines are remembered from these directions, and from this many radii away.
_VIEWPOINTS, _USUAL_RADII = direction(*spiral(320)), 12


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """A mesh of vertices (V, 3) around its origin, and faces (F, 3) that are anticlockwise from outside."""

    vertices: Array
    faces: Array
    _remembered: dict[tuple[int, int], Array] = field(default_factory=dict)

    def outline(self, rotation: Array, distance: float, count: int) -> Array:
        """Points spread evenly along the outline, for a camera that faces the origin from some distance.

        Returns:
            (count, 8), in the mesh's frame: each point, its outward normal, and how far the silhouette goes on
            inwards and stays clear outwards.
        """
        seen = self.vertices @ rotation.T.astype(np.float32)
        flat = seen[:, :2] / np.maximum(1 + seen[:, 2:] / np.float32(distance), np.float32(0.1))
        pixel = float(np.abs(flat).max()) / (_SIDE_PX / 2 - 2)
        pixels = flat / np.float32(pixel) + np.float32(_SIDE_PX / 2)
        mask, facing = _fill(pixels, self.faces, _SIDE_PX)

        # An edge of the outline runs the way of the one face beside it that looks at the camera.
        edges = self._edges[facing[self._edges[:, 2]] != facing[self._edges[:, 3]]]
        ends = np.where(facing[edges[:, 2:3]], edges[:, :2], edges[:, 1::-1])
        along = pixels[ends[:, 1]] - pixels[ends[:, 0]]
        normals, middles = unit(along[:, ::-1] * (-1, 1)), pixels[ends].mean(1)
        x, y = np.rint(middles + normals).astype(int).T
        order = np.argsort(np.arctan2(y - _SIDE_PX / 2, x - _SIDE_PX / 2), kind="stable")
        lengths = (np.hypot(*along.T) * ~mask[y, x])[order] + 1e-9
        reached = np.cumsum(lengths)
        marks = (np.arange(count) + 0.5) / count * reached[-1]
        taken = np.searchsorted(reached, marks)
        share = ((reached[taken] - marks) / lengths[taken])[:, None]
        (first, second), normals = ends[order[taken]].T, normals[order[taken]]
        runs = _runs(mask, share * pixels[first] + (1 - share) * pixels[second], normals)
        points = share * self.vertices[first] + (1 - share) * self.vertices[second]
        return np.hstack([points, normals @ rotation[:2], runs * pixel], dtype=np.float32)

    def near_outline(self, towards: Array, count: int) -> Array:
        """The `outline` from a viewpoint within about 7° of a unit vector, which is worked out only once."""
        key = int((_VIEWPOINTS @ towards).argmax()), count
        if key not in self._remembered:
            rotation = ray_rotation(_VIEWPOINTS[key[0]]).T * np.array([[1], [-1], [-1]])
            self._remembered[key] = self.outline(rotation, _USUAL_RADII * float(np.abs(self.vertices).max()), count)
        return self._remembered[key]

    @cached_property
    def _edges(self) -> Array:
        """(E, 4): each edge's two vertices, the face that runs from the first to the second, and the other face."""
        halves = self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        undirected = np.sort(halves, axis=1)
        order = np.lexsort(undirected.T)
        paired = np.flatnonzero((undirected[order[1:]] == undirected[order[:-1]]).all(1))
        return np.asfortranarray(np.column_stack([halves[order[paired]], order[paired] // 3, order[paired + 1] // 3]))


@compiled
def _fill(pixels: Array, faces: Array, side: int) -> tuple[Array, Array]:
    """The mask that the faces cover, and which of them look at the camera."""
    mask, facing = np.zeros((side, side), np.bool_), np.empty(len(faces), np.bool_)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, bx, by, cx, cy = pixels[a, 0], pixels[a, 1], pixels[b, 0], pixels[b, 1], pixels[c, 0], pixels[c, 1]
        facing[face] = (bx - ax) * (cy - ay) < (by - ay) * (cx - ax)
        if facing[face]:
            for y in range(math.ceil(min(ay, by, cy)), int(max(ay, by, cy)) + 1):
                for x in range(math.ceil(min(ax, bx, cx)), int(max(ax, bx, cx)) + 1):
                    mask[y, x] |= (
                        ((bx - ax) * (y - ay) <= (by - ay) * (x - ax))
                        & ((cx - bx) * (y - by) <= (cy - by) * (x - bx))
                        & ((ax - cx) * (y - cy) <= (ay - cy) * (x - cx))
                    )
    return mask, facing


@compiled
def _runs(mask: Array, points: Array, normals: Array) -> Array:
    """(N, 2): the pixels from each point inwards to the first clear one, and outwards to the first covered one."""
    side = len(mask)
    runs = np.full((len(points), 2), side)
    for at in range(len(points)):
        for outwards in range(2):
            for run in range(2, side // 2):
                x = round(points[at, 0] + (2 * outwards - 1) * run * normals[at, 0])
                y = round(points[at, 1] + (2 * outwards - 1) * run * normals[at, 1])
                if (0 <= x < side and 0 <= y < side and mask[y, x]) == outwards:
                    runs[at, outwards] = run
                    break
    return runs
