"""Models of the generated objects, and scenes of them, for the tests of the core. Each model is taught once."""

from dataclasses import replace
from functools import cache

import numpy as np

import turnsight
from turnsight.sim import objects, scenes, textures
from turnsight.sim.optics import Light
from turnsight.sim.render import Renderer
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import look_at, rotation_angle_deg, viewpoint

STUDIO = Camera.centred(420, 160, 160)
CAMERA = Camera.centred(560, 480, 360)
OVERHEAD = look_at(0, 35, 0.55)
NARROW = {"min_size_px": 50, "max_roll_deg": 30}


@cache
def views(name, elevations_deg=(20, 45), turns=16):
    return tuple(scenes.studio_views(objects.generate(name), STUDIO, scenes.rings(elevations_deg, turns)))


def labelled(calibrated):
    """The same pictures with angles only, and no masks."""
    return [turnsight.View(view.image, None, *viewpoint(view.pose)) for view in calibrated]


@cache
def model(name):
    return turnsight.teach(views(name), name)


@cache
def ring_model(name):
    """Taught from one ring of photographs at 20° steps."""
    return turnsight.teach(labelled(views(name, (25,), 18)), name)


def stage(*solids):
    """A renderer of solids, or the names of generated ones, on a mottled table."""
    table = textures.mottled((120, 160, 190), np.random.default_rng(0), grain=8)
    return Renderer([objects.generate(each) if isinstance(each, str) else each for each in solids], table=table)


def standing(name, x_m=0.0, y_m=0.0, turn_deg=0.0):
    return scenes.upright(objects.generate(name), x_m, y_m, turn_deg)


def shot(name, turn_deg=37, camera=CAMERA, camera_from_table=OVERHEAD, light=Light()):  # noqa: B008
    """One solid, or a generated one by name, on the table."""
    solid = objects.generate(name) if isinstance(name, str) else name
    with stage(solid) as renderer:
        return renderer.render(camera, camera_from_table, [scenes.upright(solid, 0, 0, turn_deg)], light, noise=2)


def reprinted(name, seed):
    """The same shape in the same base colour, with another print on it."""
    solid = objects.generate(name)
    colour = tuple(np.median(solid.texture, axis=(0, 1)).astype(int).tolist())
    return replace(solid, name=f"other {name}", texture=textures.printed(colour, np.random.default_rng(seed)))


def errors(pose, truth):
    """Degrees and millimetres."""
    return float(rotation_angle_deg(pose, truth)), 1000 * float(np.linalg.norm(pose[:3, 3] - truth[:3, 3]))


def assert_pose(detection, truth, degrees=1.5, millimetres=5):
    assert detection.pose is not None, detection.no_pose_reason
    turned, moved = errors(detection.pose, truth)
    assert turned < degrees and moved < millimetres, (turned, moved)
