"""Two taught objects and some scenes with them, made once for the tests of the commands."""

from functools import cache

import numpy as np
from click.testing import CliRunner

import turnsight
from turnsight.cli.main import main
from turnsight.sim import objects, scenes, textures
from turnsight.sim.render import Renderer
from turnsight_imaging.rigid import look_at

CAMERA = turnsight.Camera.centred(420, 320, 240)
NARROW = ["--min-size-px", "48", "--max-size-px", "160", "--max-roll-deg", "20"]


@cache
def model(name):
    poses = scenes.rings((25, 50), 15)
    views = scenes.studio_views(objects.generate(name), turnsight.Camera.centred(400, 144, 144), poses)
    return turnsight.teach(views, name)


def saved_models(folder):
    folder.mkdir()
    for name in "duck", "carton":
        model(name).save(folder / f"{name}.turnsight")
    return folder


@cache
def shots():
    """Eight frames in which the duck and the carton turn, beside an untaught tin."""
    solids = [objects.generate(name) for name in ("duck", "carton", "tin")]
    places = (0.02, -0.1), (0.0, 0.08), (-0.18, -0.02)
    with Renderer(solids, table=textures.mottled((120, 160, 190), np.random.default_rng(0))) as renderer:
        turned = (
            [scenes.upright(s, *at, 40 + 2 * step) for s, at in zip(solids, places, strict=True)] for step in range(8)
        )
        return [renderer.render(CAMERA, look_at(0, 40, 0.55), poses, noise=2, seed=i) for i, poses in enumerate(turned)]


def run(*arguments, status=0):
    """Run a command, and return what it printed. It must end with that status, and with no traceback."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output
