"""From the objects' poses to the grasps that are possible among them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.special import erf

from turnsight.grasping.grasps import Grasp, Gripper
from turnsight.grasping.own_grasps import with_symmetries
from turnsight.grasping.planning import plan_grasps, surface_points
from turnsight.model.model import Model
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import cross_matrix, inverse, transform

_OBSTACLE_POINTS = 1000
# Kept between the gripper and the table or another object.
_MARGIN_M = 0.004
# What the hull and the robot add to the pose's own doubt.
_LEAST_DOUBT_M, _LEAST_DOUBT_DEG = 0.002, 1.0
_BATCH = 64


class Located(Protocol):
    """A `Detection`, or anything else with its name, pose and covariance."""

    @property
    def name(self) -> str: ...
    @property
    def pose(self) -> Pose | None: ...
    @property
    def covariance(self) -> Array | None: ...


@dataclass(frozen=True, eq=False)
class _Known:
    """A model's grasps, with their poses (G, 4, 4), and their widths, scores, slacks and openings (4, G)."""

    points: Array
    grasps: list[Grasp]
    poses: Pose
    figures: Array


class Grasper:
    """Ranks each taught object's grasps at its pose. Adding a model plans them, which takes about a second."""

    def __init__(self, models: Iterable[Model] = (), gripper: Gripper | None = None) -> None:
        self.gripper = gripper or Gripper()
        self._known: dict[str, _Known] = {}
        for model in models:
            self.add(model)

    def add(self, model: Model, own: Sequence[Grasp] = ()) -> None:
        """Take up a model, with the user's own grasps in its frame. One with no metric shape gets none."""
        self.remove(model.name)
        if model.mesh is not None:
            grasps = with_symmetries(list(own), model.symmetries)
            grasps += plan_grasps(model.mesh, self.gripper, model.bubbles.directions)
            poses = np.reshape([each.pose for each in grasps], (-1, 4, 4))
            figures = np.reshape(
                [(each.width_m, each.score, each.slack_deg, each.opening_m) for each in grasps], (-1, 4)
            )
            self._known[model.name] = _Known(surface_points(model.mesh, _OBSTACLE_POINTS)[0], grasps, poses, figures.T)

    def remove(self, name: str) -> None:
        """Forget a model."""
        self._known.pop(name, None)

    def grasps(
        self,
        target: Located,
        others: Iterable[Located] = (),
        table: Pose | None = None,
        max_tilt_deg: float = 180.0,
        count: int = 20,
    ) -> list[Grasp]:
        """The best grasps of one object, in the frame of its pose. An object with no pose has none.

        Args:
            target: The object to take.
            others: Objects not to hit. The target may be among them.
            table: The table's frame, whose z is up, in that of the poses.
            max_tilt_deg: How far an approach may lean from straight down onto the table.
            count: The most to return.
        """
        known = self._known.get(target.name)
        if known is None or target.pose is None:
            return []
        poses, (widths_m, scores, slacks_deg, openings_m) = target.pose @ known.poses, known.figures
        covariance = np.zeros((6, 6)) if target.covariance is None else target.covariance
        scores = scores * _tolerance(poses, target.pose, covariance, (openings_m - widths_m) / 2, slacks_deg)
        order = np.argsort(-scores, kind="stable")
        if table is not None:
            above = inverse(table) @ poses[order]
            steep = -above[:, 2, 2] >= np.cos(np.radians(max_tilt_deg)) - 1e-9
            order = order[steep & (self.gripper.lowest_m(above, openings_m[order]) > _MARGIN_M)]
        obstacles, free = self._obstacles(target, others), list[int]()
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            blocked = self.gripper.hits(transform(obstacles, inverse(poses[batch])), openings_m[batch], _MARGIN_M)
            free += batch[~blocked].tolist()
            if len(free) >= count:
                break
        return [replace(known.grasps[index], pose=poses[index], score=float(scores[index])) for index in free[:count]]

    def _obstacles(self, target: Located, others: Iterable[Located]) -> Array:
        clouds = [
            transform(self._known[each.name].points, each.pose)
            for each in others
            if each is not target and each.pose is not None and each.name in self._known
        ]
        return np.concatenate([np.zeros((0, 3)), *clouds])


def _tolerance(poses: Pose, object_pose: Pose, covariance: Array, gaps_m: Array, slacks_deg: Array) -> Array:
    """The chance that the fingers clear the object and that friction holds, given the doubt about its pose."""
    closing, levers = poses[:, :3, 1], poses[:, :3, 3] - object_pose[:3, 3]
    sideways = np.hstack([closing, np.cross(levers, closing)])
    doubts_m = np.sqrt(np.einsum("gi,ij,gj->g", sideways, covariance, sideways) + _LEAST_DOUBT_M**2)
    tilting = cross_matrix(closing)
    doubts_deg = np.degrees(np.sqrt(np.einsum("gij,jk,gik->g", tilting, covariance[3:, 3:], tilting).clip(0)))
    return np.asarray(
        erf(gaps_m / doubts_m / 2**0.5) * erf(slacks_deg / np.hypot(doubts_deg, _LEAST_DOUBT_DEG) / 2**0.5)
    )
