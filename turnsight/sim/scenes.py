"""Ready-made teaching views and cluttered scenes."""

from collections.abc import Sequence

import numpy as np

from turnsight.sim.optics import Light
from turnsight.sim.placing import scatter, upright
from turnsight.sim.render import Renderer
from turnsight.sim.solid import Solid
from turnsight.sim.textures import Colour
from turnsight_imaging.arrays import Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.rigid import look_at, transform
from turnsight_imaging.view import View

__all__ = ["rings", "scatter", "studio_views", "upright"]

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
