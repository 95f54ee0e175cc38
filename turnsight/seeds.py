"""Taking up a detection that was made elsewhere."""

import numpy as np

from turnsight.detection import Detection
from turnsight.model import Model
from turnsight.reporting import RIVAL_REASON
from turnsight.scene import Scene
from turnsight.sighting import Placing, Sighting, place
from turnsight_imaging.rigid import look_at
from view_bubbles.estimate import Hypothesis
from view_bubbles.outline import outline

_FITTING_ROUNDS = 3


def as_sighting(scene: Scene, model: Model, seed: Detection) -> Sighting:
    """The model at the detection's own pose, or else at one that matches its angles and its box."""
    if seed.pose is not None and model.metric and scene.camera is not None:
        return Sighting(model, Hypothesis(model.bubbles, np.asarray(seed.pose)))
    radius = model.bubbles.views[0].radius
    facing = look_at(seed.azimuth_deg, seed.elevation_deg, model.bubbles.radii[0] / radius)
    facing[:3, 3] -= facing[:3, :3] @ model.bubbles.centre
    corner, size = np.reshape(seed.box, (2, 2))
    middle = corner + (size - 1) / 2
    window = np.array([*middle, np.hypot(*size) / 2, np.radians(seed.roll_deg)])
    for _ in range(_FITTING_ROUNDS):
        hypothesis = place(scene, [Placing(model, window, facing, radius)])[0].hypothesis
        pixels = outline(hypothesis, scene.camera_for(model))
        window[:2] += middle - (pixels.min(0) + pixels.max(0)) / 2
        window[2] *= np.hypot(*size) / np.hypot(*np.ptp(pixels, axis=0))
    return Sighting(model, hypothesis, rival=seed.no_pose_reason == RIVAL_REASON)
