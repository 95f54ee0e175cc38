"""Windows: a part of the frame as a camera aimed at it would see it, under the pretrained filter."""

from dataclasses import dataclass

import numpy as np

from turnsight.model.features import describe
from turnsight.model.model import Model
from turnsight.model.patterns import BACKDROP, WINDOW_PX
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array
from turnsight_imaging.dinov2 import PATCH_PX
from view_bubbles.centring import REACH, grid_places

_PLACES = grid_places(WINDOW_PX).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Window:
    """A square around a circle, framed as a centred view is.

    Attributes:
        aim: The rotation from its own axes to the camera's.
        radius: The circle's radius, in focal lengths.
        vectors: (CELLS, CELLS, D): what the filter makes of its patches.
        in_frame: (CELLS, CELLS): which of those the frame holds.
    """

    aim: Array
    radius: float
    vectors: Array
    in_frame: Array


def cut_window(scene: Scene, model: Model, aim: Array, radius: float) -> Window:
    """Filter one window, in the colours that a model was taught in."""
    camera, axes = scene.camera_for(model), aim.T.astype(np.float32)
    pixels = camera.project(_PLACES @ (axes[:2] * np.float32(radius)) + axes[2])
    picture = scene.picture_for(model).sample(
        np.moveaxis(pixels, -1, 0), 2 * REACH * radius * camera.focal_px / WINDOW_PX
    )
    inside = scene.holds(pixels)
    picture[~inside] = BACKDROP
    return Window(aim, radius, describe(picture), inside[PATCH_PX // 2 :: PATCH_PX, PATCH_PX // 2 :: PATCH_PX])
