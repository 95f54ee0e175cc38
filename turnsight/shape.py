"""An object's taught shape, in its own frame and in metres."""

from dataclasses import dataclass, field

import numpy as np

from turnsight_imaging.arrays import Array


@dataclass(frozen=True, eq=False)
class Mesh:
    """A closed surface.

    Attributes:
        vertices: (V, 3) positions.
        faces: (F, 3) indices of vertices, anticlockwise as seen from outside.
    """

    vertices: Array
    faces: Array


@dataclass(frozen=True, eq=False)
class Symmetries:
    """The motions that leave the object looking the same. False if there are none.

    Attributes:
        discrete: (N, 4, 4) transforms S, without the identity: `pose @ S` looks like `pose`.
        axes: (M, 3) unit vectors, about which any turn looks the same.
        centre: A point on all of those axes.
    """

    discrete: Array = field(default_factory=lambda: np.zeros((0, 4, 4)))
    axes: Array = field(default_factory=lambda: np.zeros((0, 3)))
    centre: Array = field(default_factory=lambda: np.zeros(3))

    def __len__(self) -> int:
        return len(self.discrete) + len(self.axes)
