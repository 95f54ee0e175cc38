"""Standing objects on a table."""

from collections.abc import Sequence

import numpy as np

from turnsight.sim.solid import Solid
from turnsight_imaging.arrays import Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import rigid, rotation_about


def upright(solid: Solid, x_m: float = 0.0, y_m: float = 0.0, turn_deg: float = 0.0) -> Pose:
    """Table from object, for the solid standing on the plane z = 0."""
    return rigid(rotation_about((0, 0, np.radians(turn_deg))), (x_m, y_m, 0)) @ rigid(np.eye(3), -solid.foot)


def scatter(
    solids: Sequence[Solid],
    rng: np.random.Generator,
    half_size_m: tuple[float, float] = (0.18, 0.18),
    gap_m: float = 0.01,
) -> list[Pose]:
    """Table from object for each solid: upright, turned at random and apart, with its foot within a rectangle."""
    radii = np.array([solid.radius_m for solid in solids])
    for _ in range(200):
        places = np.zeros((0, 2))
        for count, radius in enumerate(radii):
            tries = rng.uniform(-1, 1, (100, 2)) * half_size_m
            free = (np.linalg.norm(tries[:, None] - places, axis=-1) > radii[:count] + radius + gap_m).all(axis=1)
            if not free.any():
                break
            places = np.vstack([places, tries[free.argmax()]])
        else:
            return [upright(solid, x, y, rng.uniform(0, 360)) for solid, (x, y) in zip(solids, places, strict=True)]
    raise Error(f"These {len(solids)} objects don't fit on the table side by side: scatter fewer or smaller ones.")
