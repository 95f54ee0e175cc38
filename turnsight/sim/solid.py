"""An object as the simulators draw it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from turnsight.shape import Symmetries
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.rigid import unit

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
    """

    name: str
    vertices: Array
    faces: Array
    uv: Array
    texture: Image
    symmetries: Symmetries = field(default_factory=Symmetries)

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

    @property
    def radius_m(self) -> float:
        """How far it reaches from its z axis."""
        return float(np.hypot(*self.vertices[:, :2].T).max())

    @property
    def foot_m(self) -> float:
        """The height of its origin when it stands upright."""
        return float(-self.vertices[:, 2].min())
