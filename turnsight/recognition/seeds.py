"""Taking up a detection that was made elsewhere."""

import numpy as np

from turnsight.model.model import Model
from turnsight.recognition.detection import Detection
from turnsight.recognition.hypothesis import Hypothesis, Placing, place
from turnsight.recognition.reporting import RIVAL_REASON
from turnsight.recognition.scene import Scene
from turnsight_imaging.rigid import look_at
from view_bubbles.estimate import Estimate
from view_bubbles.outline import outline

_FITTING_ROUNDS = 3


def as_hypothesis(scene: Scene, model: Model, seed: Detection) -> Hypothesis:
    """The model at the detection's own pose, or else at one that matches its angles and its box."""
    if seed.pose is not None and model.metric and scene.camera is not None:
        return Hypothesis(model, Estimate(model.bubbles, np.asarray(seed.pose)))
    radius = model.bubbles.views[0].radius
    facing = look_at(seed.azimuth_deg, seed.elevation_deg, model.bubbles.radii[0] / radius)
    facing[:3, 3] -= facing[:3, :3] @ model.bubbles.centre
    corner, size = np.reshape(seed.box, (2, 2))
    middle = corner + (size - 1) / 2
    window = np.array([*middle, np.hypot(*size) / 2, np.radians(seed.roll_deg)])
    for _ in range(_FITTING_ROUNDS):
        estimate = place(scene, [Placing(model, window, facing, radius)])[0].estimate
        pixels = outline(estimate, scene.camera_for(model))
        window[:2] += middle - (pixels.min(0) + pixels.max(0)) / 2
        window[2] *= np.hypot(*size) / np.hypot(*np.ptp(pixels, axis=0))
    return Hypothesis(model, estimate, rival=seed.no_pose_reason == RIVAL_REASON)
