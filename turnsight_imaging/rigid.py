"""Rigid transforms and viewpoints. In an object's frame z is up, and azimuth runs from x towards y."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from turnsight_imaging.arrays import Array, Pose

# Row k is the flattened cross-product matrix of the k-th unit vector.
_CROSS = np.cross(np.eye(3)[None], np.eye(3)[:, None]).reshape(3, 9)
_GOLDEN_ANGLE_DEG = 137.508


def rigid(rotation: ArrayLike, translation: ArrayLike) -> Pose:
    """The transforms (..., 4, 4) that rotate by (..., 3, 3) and then translate by (..., 3)."""
    rotation = np.asarray(rotation)
    pose = np.zeros((*rotation.shape[:-2], 4, 4))
    pose[..., :3, :3], pose[..., :3, 3], pose[..., 3, 3] = rotation, translation, 1
    return pose


def inverse(pose: Pose) -> Pose:
    """The inverses of transforms (..., 4, 4)."""
    back = pose[..., :3, :3].swapaxes(-1, -2)
    return rigid(back, -(back @ pose[..., :3, 3:])[..., 0])


def transform(points: Array, pose: Pose) -> Array:
    """Points (..., N, 3) carried by transforms (..., 4, 4)."""
    return np.asarray(points @ pose[..., :3, :3].swapaxes(-1, -2) + pose[..., None, :3, 3])


def cross_matrix(vector: Array) -> Array:
    """The matrices (..., 3, 3) that take the cross product with vectors (..., 3) from the left."""
    return np.asarray(vector @ _CROSS).reshape(*vector.shape[:-1], 3, 3)


def rotation_about(vector: ArrayLike) -> Array:
    """The matrices (..., 3, 3) of rotation vectors (..., 3), in radians.

    SciPy's `Rotation` gives the same, but importing it takes longer than detecting in a picture.
    """
    vector = np.asarray(vector, float)
    angle = np.sqrt((vector * vector).sum(-1, keepdims=True)) + 1e-300
    cross, angle = cross_matrix(vector / angle), angle[..., None]
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross))


def turn_about(rotation: Array, centre: Array) -> Pose:
    """The transforms (..., 4, 4) that rotate by (..., 3, 3), and leave a point where it is."""
    return rigid(rotation, centre - rotation @ centre)


def rotation_angle_deg(a: Array, b: Array) -> Array:
    """The angles between the rotations of matrices (..., 3, 3) or transforms (..., 4, 4)."""
    chord = np.linalg.norm(a[..., :3, :3] - b[..., :3, :3], axis=(-2, -1))
    return np.asarray(np.degrees(2 * np.arcsin(np.minimum(chord / 8**0.5, 1))))


def ray_rotation(ray: Array) -> Array:
    """The least rotations (..., 3, 3) that take the optical axis to unit vectors (..., 3)."""
    cross = cross_matrix(ray @ _CROSS[2].reshape(3, 3).T)
    return np.asarray(np.eye(3) + cross + cross @ cross / (1 + ray[..., 2, None, None]))


def unit(vector: Array) -> Array:
    """Vectors scaled to length 1 along the last axis. A zero vector stays zero."""
    return np.asarray(vector / (np.sqrt((vector * vector).sum(-1, keepdims=True)) + 1e-30))


def spread_out(vectors: Array, count: int, apart: float = 0.0, first: Sequence[int] = (0,)) -> list[int]:
    """The indices of up to `count` vectors (N, D): `first`, and then each as far as can be from those before.

    It stops early if that would be less than `apart`.
    """
    chosen, nearest = list(first), np.full(len(vectors), np.inf)
    for index in chosen:
        nearest = np.minimum(nearest, np.square(vectors - vectors[index]).sum(1))
        nearest[index] = -1
        if index == chosen[-1] and len(chosen) < count and nearest.max() >= apart**2:
            chosen.append(int(nearest.argmax()))
    return chosen


def spiral(count: int) -> tuple[Array, Array]:
    """The azimuths and elevations, in degrees, of directions that are spread evenly over the sphere."""
    steps = np.arange(count)
    return _GOLDEN_ANGLE_DEG * steps, np.degrees(np.arcsin(1 - (2 * steps + 1) / count))


def direction(azimuth_deg: ArrayLike, elevation_deg: ArrayLike) -> Array:
    """The unit vectors (..., 3) from the object to a camera at these angles."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    flat = np.cos(elevation)
    return np.stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)], axis=-1)


def viewpoint(camera_from_object: Pose) -> tuple[float, float]:
    """The azimuth (0 to 360) and the elevation of the camera's centre, in degrees."""
    x, y, z = -camera_from_object[:3, :3].T @ camera_from_object[:3, 3]
    return float(np.degrees(np.arctan2(y, x)) % 360), float(np.degrees(np.arctan2(z, np.hypot(x, y))))


def look_at(azimuth_deg: float, elevation_deg: float, distance_m: float) -> Pose:
    """Camera from object, for an upright camera that faces the object's origin."""
    forward, right = -direction(azimuth_deg, elevation_deg), direction(azimuth_deg + 90, 0)
    return rigid([right, np.cross(forward, right), forward], [0, 0, distance_m])
