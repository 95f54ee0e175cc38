"""Ready-made teaching views and cluttered scenes."""

from collections.abc import Sequence

import numpy as np

from turnsight.sim.optics import Light
from turnsight.sim.render import Renderer
from turnsight.sim.solid import Solid
from turnsight.sim.textures import Colour
from turnsight_imaging.arrays import Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.rigid import look_at, rigid, rotation_about, transform
from turnsight_imaging.view import View

_GAP_M = 0.01
# In the camera's frame: from above, behind and a little to the left, like a lamp over a turntable.
_STUDIO_LIGHT = Light(azimuth_deg=-110, elevation_deg=-45)


def rings(elevations_deg: Sequence[float] = (15, 40, 65), turns: int = 18, distance_m: float = 0.45) -> list[Pose]:
    """Camera from object, for `turns` equal steps at each elevation."""
    return [look_at(360 * turn / turns, up, distance_m) for up in elevations_deg for turn in range(turns)]


def studio_views(
    solid: Solid, camera: Camera, poses: Sequence[Pose], backdrop: Colour = (0, 0, 0), progress: Progress = silent
) -> list[View]:
    """Calibrated views of the solid alone, with their masks. The lamp stays with the camera."""
    reach_m = float(np.linalg.norm(transform(solid.vertices, poses[0]), axis=1).max())
    with Renderer([solid], backdrop=backdrop, reach_m=reach_m) as renderer:
        shots = [
            renderer.render(camera, np.eye(4), [pose], _STUDIO_LIGHT)
            for pose in reporting(poses, "rendering", progress)
        ]
    return [
        View(shot.image, shot.truths[0].mask, camera=camera, pose=pose, label=f"{solid.name}, view {index}")
        for index, (shot, pose) in enumerate(zip(shots, poses, strict=True))
    ]


def upright(solid: Solid, x_m: float = 0.0, y_m: float = 0.0, turn_deg: float = 0.0) -> Pose:
    """Table from object, for the solid standing on the plane z = 0."""
    return rigid(rotation_about((0, 0, np.radians(turn_deg))), (x_m, y_m, solid.foot_m))


def scatter(
    solids: Sequence[Solid], rng: np.random.Generator, half_size_m: tuple[float, float] = (0.18, 0.18)
) -> list[Pose]:
    """Table from object for each solid: upright, turned at random and apart, with its origin within a rectangle."""
    radii = np.array([solid.radius_m for solid in solids])
    for _ in range(200):
        places = np.zeros((0, 2))
        for count, radius in enumerate(radii):
            tries = rng.uniform(-1, 1, (100, 2)) * half_size_m
            free = (np.linalg.norm(tries[:, None] - places, axis=-1) > radii[:count] + radius + _GAP_M).all(axis=1)
            if not free.any():
                break
            places = np.vstack([places, tries[free.argmax()]])
        else:
            return [upright(solid, x, y, rng.uniform(0, 360)) for solid, (x, y) in zip(solids, places, strict=True)]
    raise Error(f"These {len(solids)} objects don't fit on the table side by side: scatter fewer or smaller ones.")
