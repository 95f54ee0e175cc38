"""What a phone films of an object on the mat."""

import cv2
import numpy as np

from turnsight import Camera
from turnsight.mat import sheet
from turnsight.sim import scenes, textures
from turnsight.sim.render import Renderer
from turnsight_imaging.rigid import look_at, rigid, rotation_about

PHONE = Camera([[900, 0, 484], [0, 900, 355], [0, 0, 1]], [-0.08, 0.03, 0, 0, 0], (960, 720))


def table_with_mat():
    """A wooden table 0.8 m across, with an A4 mat in the middle, at 3 pixels a millimetre."""
    table = cv2.resize(textures.mottled((90, 130, 170), np.random.default_rng(0), grain=8), (2400, 2400))
    printed = np.pad(sheet.pattern(), ((28, 28), (9, 9)), constant_values=255).repeat(3, 0).repeat(3, 1)
    table[1200 - 444 : 1200 + 444, 1200 - 315 : 1200 + 315] = (printed * 0.8 + 30)[..., None]
    return table


def film(solid, angles_deg, seed=0):
    """Shots from a shaky hand, with blur, changing exposure and JPEG's loss."""
    rng = np.random.default_rng(seed)
    with Renderer([solid], table=table_with_mat(), backdrop=(170, 180, 185), reach_m=0.4) as renderer:
        for index, angles in enumerate(angles_deg):
            shake = rigid(rotation_about(rng.normal(0, 0.03, 3)), 0)
            place = shake @ look_at(*angles, rng.uniform(0.38, 0.44)) @ rigid(np.eye(3), (0, 0, -0.02))
            shot = renderer.render(PHONE, place, [scenes.upright(solid, 0.008, -0.005, 20)], noise=2, seed=index)
            picture = cv2.GaussianBlur(shot.image, (0, 0), rng.uniform(0.5, 0.9))
            picture = cv2.convertScaleAbs(picture, alpha=rng.uniform(0.85, 1.15))
            yield cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], 1), shot.truths[0]
