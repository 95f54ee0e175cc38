"""Finding the turns that leave an object looking the same."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turnsight.model.model import Model
from turnsight.model.shape import Symmetries
from turnsight.recognition.hypothesis import Hypothesis, at_pose
from turnsight.recognition.refining import MEDIUM_JETS, improve
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import rotation_about, rotation_angle_deg, spread_out, transform, turn_about, unit
from view_bubbles.centring import Shot
from view_bubbles.estimate import Estimate
from view_bubbles.hull import Hull

_ORDERS = (12, 8, 7, 6, 5, 4, 3, 2)
# An object that looks the same after these turns, which fit no order, looks the same after any.
_ODD_TURNS = np.radians([39.0, 101.0, 167.0])
# How far the turned hull may lie from itself, on average, as a share of the object's radius.
_SHAPE_TOLERANCE = 0.04
# The turned model must score this share of the unturned one's score, in every picture that is tried.
_LEAST_SHARE = 0.9
# And no more of its vertices than this share may go from agreeing to disagreeing, so that a small logo counts.
_MOST_CONTRADICTED = 0.12
_PICTURES, _TAUGHT_WITHIN_DEG, _SAME_DEG, _MOST_DISCRETE = 10, 15.0, 5.0, 60


def find_symmetries(model: Model, hull: Hull, shots: Sequence[Shot]) -> Symmetries:
    """The turns about the upright and the hull's principal axes that keep both its shape and its look.

    A turn that would bring an untaught side into view can't be checked, and is not claimed.
    """
    solid = hull.corner + hull.step * np.argwhere(hull.distances < hull.step / 2)
    centre, principal = solid.mean(0), np.linalg.eigh(np.cov(solid.T, bias=True))[1].T
    chosen = spread_out(np.array([shot.pose[2, :3] for shot in shots]), _PICTURES)
    trial = _Trial(model, hull, centre, [shots[index] for index in chosen])
    axes, turns = [], []
    for axis in _distinct_axes(np.vstack([np.eye(3)[::-1], principal])):
        if all(trial.holds(turn * axis) for turn in _ODD_TURNS):
            axes.append(axis)
            continue
        for order in _ORDERS:
            if all(trial.holds(2 * np.pi * step / order * axis) for step in range(1, order // 2 + 1)):
                turns.append(rotation_about(2 * np.pi / order * axis))
                break
    if len(axes) > 1:
        return Symmetries(axes=np.eye(3), centre=centre)
    if axes:
        # Every half turn across the axis is the first one, followed by a turn about the axis.
        flips = [turn for turn in turns if axes[0] @ turn @ axes[0] < -0.99][:1]
        return Symmetries(turn_about(np.reshape(flips, (-1, 3, 3)), centre), np.array(axes), centre)
    return Symmetries(turn_about(_group(turns)[1:], centre), centre=centre)


@dataclass(frozen=True, eq=False)
class _Trial:
    """Tests turns about a centre against the hull, and against some of the taught pictures."""

    model: Model
    hull: Hull
    centre: Array
    shots: Sequence[Shot]

    def holds(self, turn: Array) -> bool:
        """Whether a rotation vector is a symmetry."""
        assert self.model.mesh is not None
        motion = turn_about(rotation_about(turn), self.centre)
        misfit = np.abs(self.hull.distances_at(transform(self.model.mesh.vertices[::7], motion))).mean()
        if misfit > _SHAPE_TOLERANCE * self.model.bubbles.radii.max():
            return False
        checkable = [shot for shot in self.shots if self._is_taught(shot.pose @ motion)]
        return 3 * len(checkable) >= len(self.shots) and all(self._looks_alike(shot, motion) for shot in checkable)

    def _is_taught(self, pose: Pose) -> bool:
        bubbles = self.model.bubbles
        estimate = Estimate(bubbles, pose)
        return estimate.degrees_untaught < _TAUGHT_WITHIN_DEG

    def _looks_alike(self, shot: Shot, motion: Pose) -> bool:
        scene = Scene(shot.image, shot.camera)
        own, turned = improve(
            scene, [at_pose(self.model, pose) for pose in (shot.pose, shot.pose @ motion)], MEDIUM_JETS
        )
        contradicted = _contradicted(turned) - _contradicted(own)
        return turned.jets >= _LEAST_SHARE * own.jets and contradicted <= _MOST_CONTRADICTED


def _contradicted(hypothesis: Hypothesis) -> float:
    matches, weights = hypothesis.vertices[2:]
    return float(weights[matches < 0.1].sum() / (weights.sum() + 1e-6))


def _distinct_axes(axes: Array) -> list[Array]:
    alike = np.abs(axes @ axes.T) > np.cos(np.radians(_SAME_DEG))
    return [unit(axis) for at, axis in enumerate(axes) if not alike[at, :at].any()]


def _group(generators: Sequence[Array]) -> Array:
    """(N, 3, 3): the identity, then every product of the rotations."""
    members = [np.eye(3)]
    for member in members:
        for generator in generators:
            new = member @ generator
            if len(members) < _MOST_DISCRETE and rotation_angle_deg(np.array(members), new).min() > 3 * _SAME_DEG:
                members.append(new)
    return np.array(members)
