"""Ten models, and a film of three of their objects, for the timings."""

import numpy as np

import turnsight
from turnsight.sim import objects, scenes, textures
from turnsight.sim.render import Renderer
from turnsight_imaging.rigid import look_at

TAUGHT = (*objects.PRINTED, "bracket", "clamp")
SHOWN = ("carton", "duck", "mug")


def teach_missing(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name in TAUGHT:
        if not (folder / f"{name}.turnsight").exists():
            views = scenes.studio_views(objects.generate(name), turnsight.Camera.centred(800, 320, 240), scenes.rings())
            turnsight.teach(views, name=name).save(folder / f"{name}.turnsight")


def sway(camera, count):
    """Pictures from a camera that sways by 10° each way, which join into a loop."""
    solids = [objects.generate(name) for name in SHOWN]
    places = [scenes.upright(solid, 0, y, 30) for solid, y in zip(solids, (-0.14, 0, 0.14), strict=True)]
    swing = 10 * np.sin(np.linspace(0, 2 * np.pi, count, endpoint=False))
    with Renderer(solids, table=textures.mottled((120, 160, 190), np.random.default_rng(0), grain=8)) as renderer:
        return [
            renderer.render(camera, look_at(turn, 35, 0.6), places, noise=2, seed=seed).image
            for seed, turn in enumerate(swing)
        ]
