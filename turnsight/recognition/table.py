"""The table: an object that lies on it rests on one of its stable sides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turnsight.model.model import Model
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import ray_rotation, rigid, rotation_about, unit
from view_bubbles.estimate import Estimate

# How far a resting object seems to stray from the table, as standard deviations: in tilt, and in height over distance.
TILT, HEIGHT = np.radians(3), 0.006
# Up to this many of those, it rests on the table. Farther off, the table soon loses its hold.
RESTING = 5.0


@dataclass(frozen=True, eq=False)
class Table:
    """A plane in the camera's frame. A point's height above it is `up @ point + offset`."""

    up: Array
    offset: float

    def misfit(self, model: Model, estimate: Estimate) -> Array:
        """(4,): how its nearest stable side's up differs from the table's, and how far it floats, in deviations."""
        up, foot = self.stance(model, estimate)
        return np.append((up - self.up) / TILT, (self.up @ foot + self.offset) / (HEIGHT * estimate.distance))

    def stance(self, model: Model, estimate: Estimate) -> tuple[Array, Array]:
        """Which way is up for its nearest stable side, and the point of that side below its middle."""
        sides = model.stable_sides
        side = sides[(sides[:, :3] @ (self.up @ estimate.pose[:3, :3])).argmax()]
        up = estimate.pose[:3, :3] @ side[:3]
        return up, estimate.middle - side[3] * self.up

    def bears(self, model: Model, estimate: Estimate) -> bool:
        """Whether an estimate rests on the table."""
        return bool(np.linalg.norm(self.misfit(model, estimate)) < RESTING)

    def rested(self, model: Model, estimate: Estimate, turns: Sequence[float] = (0.0,)) -> list[Pose]:
        """An estimate, moved along its ray and tipped until it rests on the table, then spun by each of some angles."""
        up, foot = self.stance(model, estimate)
        stretch = 1 - (self.up @ foot + self.offset) / (self.up @ estimate.middle)
        aim = ray_rotation(self.up)
        tipped = aim @ ray_rotation(unit(up @ aim)).T @ aim.T @ estimate.pose[:3, :3]
        rotations = rotation_about(np.outer(turns, self.up)) @ tipped
        poses = rigid(rotations, stretch * estimate.middle - rotations @ model.bubbles.centre)
        return list(poses) if 0.6 < stretch < 1.5 else []
