"""Checking and mending the views' poses by their outlines alone.

Two planes through a pair of cameras just touch the object, and both outlines must touch the same two. A robot
whose mount or axis is a little off misses them by some pixels, which would carve the hull and blur the bubbles.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import inverse, rigid, rotation_about, unit
from view_bubbles.centring import Shot, convex_outline

_FEWEST_VIEWS = 8
# Each view is paired with so many others at random, among those between these angles from it.
_PARTNERS, _NEAREST_DEG, _FARTHEST_DEG = 12, 15, 130
_OUTLINE_POINTS = 96
# Standard deviations of a camera's error: of its place as a share of its distance, then of its turn in radians.
_DOUBTS = np.repeat([0.01, 0.02], 3)
# Exact poses miss by about this, from the masks' pixels alone.
_NOISE_PX = 0.4
# Shading bends the masks of real photographs by up to this share of the radius. A smaller miss is not the poses' fault.
_MASK_ERROR_RADII = 0.01
_ROUNDS = 4
# New poses are taken only if they leave less than this share of the miss. Poor masks can't be fitted so well.
_MOST_LEFT = 0.5
# A tangent is astray if it misses by more than this share of the object's radius, and by more than the pixels.
_ASTRAY_RADII, _ASTRAY_PX = 0.08, 2.0


@dataclass(frozen=True, eq=False)
class _Tangents:
    """N planes that should each touch two outlines.

    Attributes:
        views: (N, 2): whose outlines.
        misses_px: (N,): how far apart the two put it, at the object.
        slopes: (N, 2, 6): how that changes as each camera shifts, by shares of its distance, and turns.
    """

    views: Array
    misses_px: Array
    slopes: Array


def mend_poses(shots: Sequence[Shot], centre: Array, radius: float) -> tuple[list[Shot], float]:
    """The shots with better poses, if the outlines clearly call for them, and the share of tangents still astray.

    `centre` and `radius` give a sphere around the object.
    """
    cameras = inverse(np.array([shot.pose for shot in shots]))
    distances = np.linalg.norm(cameras[:, :3, 3] - centre, axis=1)
    pixel = float(np.median(distances / [shot.camera.focal_px for shot in shots]))
    outlines, pairs = np.array([_outline_rays(shot) for shot in shots]), _pairs(unit(cameras[:, :3, 3] - centre))

    def tangents_after(errors: Array) -> tuple[Pose, _Tangents]:
        turns, shifts = rotation_about(errors[:, 3:]), errors[:, :3] * distances[:, None]
        moved = rigid(turns @ cameras[:, :3, :3], cameras[:, :3, 3] + shifts)
        return moved, _tangents(moved, outlines, pairs, centre, pixel)

    errors = np.zeros((len(shots), 6))
    _, first = _, last = tangents_after(errors)
    if len(shots) < _FEWEST_VIEWS or len(first.views) < 6 * len(shots):
        return list(shots), 0.0
    if _typical(first) > max(_NOISE_PX, _MASK_ERROR_RADII * radius / pixel):
        for _ in range(_ROUNDS):
            errors = _next_errors(last, errors)
            moved, last = tangents_after(errors)
        if _typical(last) < _MOST_LEFT * _typical(first):
            shots = [_posed(shot, pose) for shot, pose in zip(shots, inverse(moved), strict=True)]
        else:
            last = first
    return list(shots), float(np.mean(np.abs(last.misses_px) > max(_ASTRAY_RADII * radius / pixel, _ASTRAY_PX)))


def _outline_rays(shot: Shot) -> Array:
    """(points, 4): rays through the convex outline, each followed by 1 if the frame's edge cuts the object there."""
    corners = convex_outline(shot.mask)
    corners = corners[np.arange(_OUTLINE_POINTS) * len(corners) // _OUTLINE_POINTS]
    cut = ((corners < 1) | (corners > np.array(shot.mask.shape[::-1]) - 2)).any(1)
    return np.column_stack([shot.camera.rays(corners), cut])


def _pairs(directions: Array) -> Array:
    """(P, 2): views that are neither alike nor opposite."""
    first = np.arange(len(directions)).repeat(_PARTNERS)
    pairs = np.column_stack([first, np.random.default_rng(0).permutation(first)])
    apart_deg = np.degrees(np.arccos(directions[pairs].prod(1).sum(-1).clip(-1, 1)))
    return np.asarray(pairs[(apart_deg > _NEAREST_DEG) & (apart_deg < _FARTHEST_DEG)])


def _tangents(cameras: Pose, outlines: Array, pairs: Array, centre: Array, pixel: float) -> _Tangents:
    """`cameras` are object from camera, and `pixel` is a pixel's length at the object."""
    places, rays = cameras[pairs, :3, 3], (outlines[..., :3] @ cameras[:, :3, :3].swapaxes(1, 2))[pairs]
    baselines = places[:, 1] - places[:, 0]
    sideways = np.cross(unit(baselines), centre - places[:, 0])
    reaches, sideways = np.linalg.norm(sideways, axis=1), unit(sideways)
    inwards = np.cross(sideways, unit(baselines))
    angles = np.arctan2(*(np.einsum("pvki,pi->pvk", rays, axis) for axis in (sideways, inwards)))

    # Each pair has two tangents: the least and the greatest turn about its baseline.
    pair, side = np.tile(np.arange(len(pairs)), 2)[:, None], np.arange(2)
    points = np.concatenate([angles.argmin(-1), angles.argmax(-1)])
    whole = ~outlines[pairs[pair, side], points, 3].any(1)
    pair, points = pair[whole], points[whole]
    angles, rays, pair = angles[pair, side, points], rays[pair, side, points], pair[:, 0]
    normals = np.cos(angles[:, :1]) * sideways[pair] - np.sin(angles[:, :1]) * inwards[pair]
    depths = np.linalg.norm(np.cross(baselines[pair, None], rays[:, ::-1]), axis=-1, keepdims=True)
    depths /= np.linalg.norm(np.cross(rays[:, :1], rays[:, 1:]), axis=-1, keepdims=True) + 1e-9
    distances = np.linalg.norm(places[pair] - centre, axis=-1, keepdims=True)
    slopes = np.concatenate([distances * normals[:, None], np.cross(depths * rays, normals[:, None])], -1)
    return _Tangents(pairs[pair], reaches[pair] * (angles[:, 0] - angles[:, 1]) / pixel, slopes * [[1], [-1]] / pixel)


def _typical(tangents: _Tangents) -> float:
    return float(np.median(np.abs(tangents.misses_px)))


def _next_errors(tangents: _Tangents, errors: Array) -> Array:
    """One Gauss-Newton step on the cameras' errors (V, 6), which passes over the tangents that a mask has spoilt."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.linalg import lsqr

    weights = 1 / np.hypot(max(2 * _typical(tangents), _NOISE_PX), tangents.misses_px)
    columns = (6 * tangents.views[..., None] + np.arange(6)).ravel()
    values = (tangents.slopes * _DOUBTS * weights[:, None, None]).ravel()
    system = csr_matrix((values, (np.arange(len(weights)).repeat(12), columns)), (len(weights), errors.size))
    wanted = system @ (errors / _DOUBTS).ravel() - weights * tangents.misses_px
    return np.asarray(lsqr(system, wanted, damp=1)[0].reshape(errors.shape) * _DOUBTS)


def _posed(shot: Shot, pose: Pose) -> Shot:
    """The table keeps its place in the object's frame."""
    return replace(shot, pose=pose, table=None if shot.table is None else shot.table @ shot.pose @ inverse(pose))
