"""The fine estimate: the motion that cues agree on.

Peters tries every virtual view in the best bubble. Gauss-Newton steps reach the same minimum, also
between her grid points, and fit the shift, scale and roll along with the viewpoint.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.rigid import ray_rotation, rigid, rotation_about
from view_bubbles.estimate import Estimate

# About how far one round may move. It holds still what the picture leaves open.
_REACH = np.array([0.3, 0.3, 0.3, 0.2, 0.25, 0.25])
# Each cue's own unknowns, such as a gain or a backdrop, take up part of every shift, so plain steps would fall short.
_OVERSHOOT = 1.3
_NORTH = 5


class Cue(Protocol):
    """Something in a picture that pulls on B estimates, at N places each."""

    def pull(self, motion: Array) -> tuple[Array, Array]:
        """After motions (B, 6): the information matrices (B, 6, 6), and each place's gradient (B, 6, N)."""


@dataclass(frozen=True, eq=False)
class Motions:
    """The six motions around B estimates: shifts in x and y (radii), roll, log scale, and orbits east and north.

    Only the orbits change the direction that the object is seen from.

    Attributes:
        estimates: Where the motions start.
        aims: (B, 3, 3): the rotations that take the optical axis to the objects.
        rotations: (B, 3, 3): the objects' rotations, in those aimed frames.
        distances: (B,): how far away they are.
        radii: (B,): their radii, in focal lengths.
        axes: (B, 3, 3): the compass axes of their bubbles.
        level: (B,): whether the elevation can't be told, as from one uncalibrated ring of views.
    """

    estimates: Sequence[Estimate]
    aims: Array
    rotations: Array
    distances: Array
    radii: Array
    axes: Array
    level: Array

    @classmethod
    def around(cls, estimates: Sequence[Estimate]) -> "Motions":
        """Gather what the motions need."""
        aims = ray_rotation(np.array([each.middle / each.distance for each in estimates]))
        return cls(
            estimates,
            aims,
            aims.swapaxes(1, 2) @ np.array([each.pose[:3, :3] for each in estimates]),
            np.array([each.distance for each in estimates]),
            np.array([each.radius for each in estimates]),
            np.array([each.representation.axes[each.view] for each in estimates]),
            np.array([each.representation.level[each.view] for each in estimates]),
        )

    def apply(self, motions: Array) -> tuple[Array, Array]:
        """The objects' rotations (B, D, 3, 3) and middles (B, D, 3) after motions (B, D, 6)."""
        turns = np.zeros((3, *motions.shape[:2], 3))
        turns[0, ..., :2] = motions[..., 1::-1] * (self.radii[:, None, None] * (-1, 1))
        turns[1, ..., 2] = motions[..., 2]
        turns[2] = (motions[..., :3:-1] * (1, -1)) @ self.axes[:, :2]
        swing, roll, orbit = rotation_about(turns)
        aims = self.aims[:, None] @ swing
        middles = aims[..., 2] * (self.distances[:, None] * np.exp(-motions[..., 3]))[..., None]
        return aims @ roll @ self.rotations[:, None] @ orbit, middles

    def twists(self) -> Array:
        """(B, 6, 6): for each motion, how the object's middle moves and how it turns, in the camera's frame."""
        x, y, z = np.moveaxis(self.aims, -1, 0)
        east, north, _ = np.moveaxis(self.aims @ self.rotations @ self.axes.swapaxes(1, 2), -1, 0)
        radii, distances, none = self.radii[:, None], self.distances[:, None], np.zeros_like(x)
        shifts = [distances * radii * x, distances * radii * y, none, -distances * z, none, none]
        return np.concatenate([shifts, [radii * y, -radii * x, z, none, -north, east]], axis=-1).swapaxes(0, 1)

    def moved(self, motion: Array) -> list[Estimate]:
        """The estimates after motions (B, 6)."""
        rotations, middles = self.apply(motion[:, None])
        centres = np.array([each.representation.centre for each in self.estimates])
        poses = rigid(rotations[:, 0], middles[:, 0] - np.einsum("bij,bj->bi", rotations[:, 0], centres))
        return [Estimate(each.representation, pose) for each, pose in zip(self.estimates, poses, strict=True)]


def descend(motions: Motions, cues: Sequence[Cue], steps: int) -> tuple[Array, Array]:
    """Take Gauss-Newton steps on the sum of some cues.

    Returns:
        The motions (B, 6), and their covariances (B, 6, 6), from how much the cues' places disagree about them.
    """
    stiffness = np.eye(6) / _REACH**2 * np.ones((len(motions.estimates), 1, 1))
    stiffness[motions.level, _NORTH, _NORTH] = 1e9
    motion = np.zeros((len(stiffness), 6))
    for _ in range(steps):
        informations, gradients = zip(*(cue.pull(motion) for cue in cues), strict=True)
        inverse, votes = np.linalg.inv(sum(informations, stiffness)), np.concatenate(gradients, axis=-1)
        motion = (motion + _OVERSHOOT * (inverse @ votes.sum(-1, keepdims=True))[..., 0]).clip(-2 * _REACH, 2 * _REACH)
    votes = inverse @ (votes - votes.mean(-1, keepdims=True))
    return motion, votes @ votes.swapaxes(1, 2) + inverse
