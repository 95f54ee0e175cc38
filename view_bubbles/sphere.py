"""Neighbours on the viewing sphere. Angles on it are in radians."""

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.rigid import unit

COMPASS = np.array([(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)])
"""East, north, west and south: the order of a bubble's borders."""

# Closer views show the same thing, and jets can't be tracked between views farther apart.
_NEAREST = np.radians(0.5)
_FARTHEST = np.radians(47)


def compass_axes(directions: Array) -> Array:
    """(..., 3, 3): east, north and the direction itself, at unit vectors (..., 3)."""
    azimuth = np.arctan2(directions[..., 1], directions[..., 0])
    east = np.stack([-np.sin(azimuth), np.cos(azimuth), np.zeros_like(azimuth)], axis=-1)
    return np.stack([east, np.cross(directions, east), directions], axis=-2)


def bearings(axes: Array, directions: Array) -> Array:
    """How far east and north (..., N, 2) unit vectors (..., N, 3) lie from the origin of compass axes."""
    local = directions @ axes.swapaxes(-1, -2)
    return np.asarray(
        unit(local[..., :2]) * np.arctan2(np.hypot(local[..., 0], local[..., 1]), local[..., 2])[..., None]
    )


def neighbours(directions: Array) -> Array:
    """(V, 4): each direction's nearest other towards the points of the `COMPASS`, or -1 for none."""
    found = np.full((len(directions), 4), -1)
    for index, axes in enumerate(compass_axes(directions)):
        offsets = bearings(axes, directions)
        apart, ahead = np.hypot(*offsets.T), COMPASS @ offsets.T
        usable = (ahead.argmax(0) == np.arange(4)[:, None]) & (apart > _NEAREST) & (apart < _FARTHEST)
        # Dividing by the squared cosine prefers a view that lies straight ahead.
        cost = np.where(usable, apart**3 / (ahead**2 + 1e-12), np.inf)
        found[index] = np.where(usable.any(1), cost.argmin(1), -1)
    return found
