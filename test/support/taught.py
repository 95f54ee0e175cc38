"""Small models, and scenes that show their objects. Each is made once, when a test first asks for it."""

from functools import cache

import numpy as np

import turnsight
from turnsight.sim import objects, scenes, textures
from turnsight.sim.render import Renderer
from turnsight.sources.bop import SceneWriter
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import look_at, rotation_angle_deg

CAMERA = Camera.centred(520, 400, 300)
CAMERA_FROM_TABLE = look_at(0, 35, 0.55)


class Taught:
    def __init__(self, folder):
        self._folder = folder

    def recording(self, name):
        """A BOP scene of the object on a turntable."""
        folder = self._folder / name
        if not folder.exists():
            writer = SceneWriter(folder)
            for view in scenes.studio_views(
                objects.generate(name), Camera.centred(480, 200, 200), scenes.rings((25, 45), 12)
            ):
                writer.add(view)
        return folder

    def model_path(self, name):
        path = self._folder / f"{name}.turnsight"
        if not path.exists():
            turnsight.teach(self.recording(name), name=name).save(path)
        return path


@cache
def scene(*names, camera=CAMERA, turn_deg=30):
    """The named objects in a row on a mottled table, with the truth about each."""
    solids = [objects.generate(name) for name in names]
    places = (np.arange(len(names)) - (len(names) - 1) / 2) * 0.15
    poses = [scenes.upright(solid, 0, y, turn_deg) for solid, y in zip(solids, places, strict=True)]
    table = textures.mottled((120, 160, 190), np.random.default_rng(0), grain=8)
    with Renderer(solids, table=table) as renderer:
        return renderer.render(camera, CAMERA_FROM_TABLE, poses, noise=1)


def is_near(pose, truth):
    """Near enough to show that the right pose came through. The core's own tests judge its accuracy."""
    return rotation_angle_deg(pose, truth) < 5 and np.linalg.norm(pose[:3, 3] - truth[:3, 3]) < 0.02
