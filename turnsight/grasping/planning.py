"""What follows from an object's shape alone: its grasps, and the poses that it can rest in."""

import numpy as np
import trimesh

from turnsight.grasping.grasps import Grasp, Gripper
from turnsight.model.shape import Mesh
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import inverse, ray_rotation, rigid, rotation_about, transform, unit

# Samples of the surface, about 2 mm apart on a 10 cm part. A share of them are tried as a pad's middle.
_SAMPLES, _SEEDS, _APPROACHES = 5000, 600, 12
# Surface this near to a pad counts as touching it, which bridges the hull's roughness.
_TOUCHING_M = 0.0015
_LEAST_GAP_M = 0.002
_MARGIN_M = 0.004
# A grasp this far from the centre of mass, in the object's radii, scores half.
_HALF_SCORE_RADII = 0.4
# Surface that no outline came this near to tangent to, or that no view faced, may be a filled hollow.
_TANGENT, _UNSEEN_WEIGHT = 0.35, 0.3
_SAME_SIDE = np.cos(np.radians(15))


def surface_points(mesh: Mesh, count: int) -> tuple[Array, Array]:
    """Points spread over a surface, and the outward normals there. They are the same every time."""
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    points, faces = trimesh.sample.sample_surface(solid, count, seed=0)
    return np.asarray(points), np.asarray(solid.face_normals[faces])


def plan_grasps(mesh: Mesh, gripper: Gripper, seen_from: Array | None = None) -> list[Grasp]:
    """Grasps in the mesh's frame, best first: opposite areas that fit the stroke, with room for the gripper.

    `seen_from` (V, 3) are the directions of the views that carved the mesh, if it is a visual hull.
    """
    points, normals = surface_points(mesh, _SAMPLES)
    centre = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).center_mass
    half_score_m = _HALF_SCORE_RADII * np.linalg.norm(points - centre, axis=1).max()
    trust = np.ones(len(points))
    if seen_from is not None:
        facing = normals @ seen_from.T
        trust[(facing.max(axis=1) < _TANGENT) | (np.abs(facing).min(axis=1) > _TANGENT)] = _UNSEEN_WEIGHT
    # Each turn has y along the z of `ray_rotation`, and approaches from another side.
    turns = rotation_about(np.outer(np.arange(_APPROACHES) * 2 * np.pi / _APPROACHES, (0, 0, 1)))
    turns = turns @ rotation_about((np.pi / 2, 0, 0))
    grasps = []
    for number, seed in enumerate(points[:_SEEDS]):
        near = np.linalg.norm(points - seed, axis=1)
        nearest = normals[near.argmin()]
        normal = unit(normals[(near < gripper.pad_width_m / 2) & (normals @ nearest > 0.5)].sum(axis=0))
        poses = rigid(ray_rotation(normal if normal[2] >= 0 else -normal) @ turns, seed)
        # Every other seed lies at the fingertips, which is how a flat part is taken from a table.
        poses = poses @ rigid(np.eye(3), (0, 0, -0.3 * gripper.pad_length_m * (number % 2)))
        grasps += _close(poses, points, normals, trust, gripper, (centre, half_score_m))
    return sorted(grasps, key=lambda grasp: -grasp.score)


def _close(
    poses: Pose, points: Array, normals: Array, trust: Array, gripper: Gripper, mass: tuple[Array, float]
) -> list[Grasp]:
    """Close the pads from poses (G, 4, 4) that share their y axis, and keep those that hold."""
    local = transform(points.astype(np.float32), inverse(poses).astype(np.float32))
    x, y, z = np.moveaxis(local, -1, 0)
    between = (np.abs(x) < gripper.pad_width_m / 2) & (z < gripper.pad_length_m / 2) & (np.abs(y) < gripper.stroke_m)
    high, low = np.where(between, y, -np.inf).max(axis=1), np.where(between, y, np.inf).min(axis=1)
    widths_m, axis = high - low, poses[0, :3, 1]
    local[..., 1] -= ((high + low) / 2)[:, None]
    openings_m = gripper.opening_m(widths_m)
    fits = (widths_m < gripper.stroke_m - 2 * _LEAST_GAP_M) & ~gripper.hits(local, openings_m, _MARGIN_M)
    grasps, cone = [], np.arctan(gripper.friction)
    for index in np.flatnonzero(fits):
        on_pad = between[index] & (z[index] > -gripper.pad_length_m / 2)
        sides = [on_pad & (side * y[index] > widths_m[index] / 2 - _TOUCHING_M) for side in (1, -1)]
        if min(side.sum() for side in sides) < 3:
            continue
        contacts = np.array([points[side].mean(axis=0) for side in sides])
        pushes = unit(np.array([normals[sides[0]].mean(axis=0), -normals[sides[1]].mean(axis=0)]))
        # The pads hold if they meet the surface squarely, and if the line between the contacts does.
        squareness = min((pushes @ axis).min(), unit(contacts[0] - contacts[1]) @ axis)
        slack = cone - np.arccos(min(squareness, 1))
        if slack > 0:
            pose = poses[index] @ rigid(np.eye(3), (0, (high[index] + low[index]) / 2, 0))
            lever = np.linalg.norm(contacts.mean(axis=0) - mass[0]) / mass[1]
            score = slack / cone / (1 + lever**2) * np.prod([trust[side].mean() for side in sides])
            sizes = float(widths_m[index]), float(score), float(np.degrees(slack)), float(openings_m[index])
            grasps.append(Grasp(pose, *sizes, gripper.approach_m))
    return grasps


def resting_poses(mesh: Mesh, min_share: float = 0.02) -> list[tuple[Pose, float]]:
    """Table from object for each stable way to rest on z = 0, and the share of drops that end so, likeliest first."""
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    poses, shares = solid.compute_stable_poses()
    # A hull's flat side is many facets, which are one way to rest.
    merged: list[tuple[Pose, float]] = []
    for pose, share in zip(poses, shares.tolist(), strict=True):
        same = next((n for n, (other, _) in enumerate(merged) if other[2, :3] @ pose[2, :3] > _SAME_SIDE), len(merged))
        merged[same : same + 1] = [(merged[same][0], merged[same][1] + share) if same < len(merged) else (pose, share)]
    return sorted((each for each in merged if each[1] >= min_share), key=lambda each: -each[1])
