"""An object as the simulators draw it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from turnsight.model.shape import Symmetries
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.rigid import direction, unit

# Faces that meet at less than this are shaded as one curved surface, and the others as an edge.
_CREASE_DEG = 35


@dataclass(frozen=True, eq=False)
class Solid:
    """A painted triangle mesh in metres, with z up.

    Attributes:
        name: What it is called in the cell.
        vertices: (V, 3) positions.
        faces: (F, 3) indices of vertices, anticlockwise as seen from outside.
        uv: (F, 3, 2) each corner's place in the texture, from (0, 0) at its top left to (1, 1).
        texture: A BGR picture.
        symmetries: The true ones, for scoring.
        gloss: How strongly it mirrors the lamp, from 0 for chalk to 1 for polished metal.
    """

    name: str
    vertices: Array
    faces: Array
    uv: Array
    texture: Image
    symmetries: Symmetries = field(default_factory=Symmetries)
    gloss: float = 0.03

    @cached_property
    def normals(self) -> Array:
        """(F, 3, 3) each corner's shading normal."""
        corners = self.vertices[self.faces]
        weighted = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).repeat(3, axis=0)
        flat, count = unit(weighted), self.faces.size
        at_vertex = sparse.csr_matrix((np.ones(count), (np.arange(count), self.faces.ravel())))
        pairs = (at_vertex @ at_vertex.T).tocoo()
        pairs.data = 1.0 * (np.einsum("ij,ij->i", flat[pairs.row], flat[pairs.col]) > np.cos(np.radians(_CREASE_DEG)))
        smooth = unit(pairs @ weighted)
        smooth[~smooth.any(axis=1), 2] = 1
        return smooth.reshape(-1, 3, 3)

    @cached_property
    def foot(self) -> Array:
        """The middle of its box's bottom face."""
        low, high = self.vertices.min(axis=0), self.vertices.max(axis=0)
        return np.append((low + high)[:2] / 2, low[2])

    @property
    def radius_m(self) -> float:
        """How far it reaches from the upright through its foot."""
        return float(np.hypot(*(self.vertices - self.foot)[:, :2].T).max())


def slab(name: str, size_m: tuple[float, float], texture: Image) -> Solid:
    """A rectangle at z = 0 that shows a picture from above."""
    # Mesa speckles large triangles with their own shadow, so it is a grid of small ones.
    side = 9
    uv = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 2), axis=-1).reshape(-1, 2)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1, 1)
    faces = (corners + np.array([(0, side, side + 1), (0, side + 1, 1)])).reshape(-1, 3)
    return Solid(name, np.c_[(uv - 0.5) * size_m * (1, -1), np.zeros(len(uv))], faces, uv[faces], texture)


def disc(name: str, radius_m: float, texture: Image) -> Solid:
    """A disc at z = 0 that shows a picture from above."""
    rim = np.arange(96)
    flat = np.vstack([direction(rim * 360 / len(rim), 0), np.zeros(3)])
    faces = np.stack([rim, np.roll(rim, -1), np.full_like(rim, len(rim))], axis=-1)
    return Solid(name, flat * radius_m, faces, (flat[faces, :2] * (1, -1) + 1) / 2, texture)
