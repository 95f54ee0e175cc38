"""An object's taught shape, in its own frame and in metres."""

from dataclasses import dataclass, field

import numpy as np

from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import rotation_about, rotation_angle_deg, spread_out, turn_about

# A side is stable if the centre of mass lies above it, within this share of the radius. Sides lie this far apart.
_TOTTERING, _SIDES_APART = 0.003, np.radians(4)
_MOST_SIDES = 2000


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


def nearest_equivalent(pose: Pose, reference: Pose, symmetries: Symmetries) -> Pose:
    """Of the poses that look like `pose`, the one that is turned least from `reference`."""
    if not symmetries:
        return pose
    if len(symmetries.axes) > 1:
        return np.asarray(pose @ turn_about(pose[:3, :3].T @ reference[:3, :3], symmetries.centre))
    choices = pose @ np.concatenate([np.eye(4)[None], symmetries.discrete])
    for axis in symmetries.axes:
        apart = choices[:, :3, :3].swapaxes(1, 2) @ reference[:3, :3]
        sine = (apart - apart.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]] @ axis
        turns = np.arctan2(sine, np.trace(apart, axis1=1, axis2=2) - axis @ apart @ axis)
        choices = choices @ turn_about(rotation_about(turns[:, None] * axis), symmetries.centre)
    return np.asarray(choices[rotation_angle_deg(choices, reference).argmin()])


def stable_sides(mesh: Mesh) -> Array:
    """(K, 4): the planes that a solid can rest on, as the height above each from x, y, z and 1."""
    from scipy.spatial import ConvexHull

    corners = mesh.vertices[mesh.faces].astype(float)
    volumes = np.linalg.det(corners)
    centre = np.append(volumes @ corners.sum(1) / (4 * volumes.sum()), 1)
    planes = -ConvexHull(mesh.vertices, qhull_options="QJ").equations
    heights = planes @ centre
    feet = centre - heights[:, None] * planes * (1, 1, 1, 0)
    overhangs = np.array([-(planes @ foot).min() for foot in feet])
    stable = planes[np.argsort(overhangs)[: max(np.count_nonzero(overhangs < _TOTTERING * heights.max()), 1)]]
    return np.asarray(stable[spread_out(stable[:, :3], _MOST_SIDES, _SIDES_APART)])
