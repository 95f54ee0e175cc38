"""Taking up a detection that was made elsewhere."""

import math
from dataclasses import replace

import numpy as np

from turnsight.model.model import Model
from turnsight.recognition.detection import Detection
from turnsight.recognition.hypothesis import Hypothesis, Placing, at_pose, place
from turnsight.recognition.rivals import RIVAL_MODEL, RIVAL_POSE, RIVAL_SIZE
from turnsight.recognition.scene import Scene
from turnsight_imaging.rigid import look_at
from view_bubbles.outline import outline

_FITTING_ROUNDS = 3


def as_hypothesis(scene: Scene, model: Model, seed: Detection) -> Hypothesis:
    """The model at the detection's own pose, or else at one that matches its angles and its box."""
    # A score of exactly 0 or 1 has no odds.
    odds = 2 * math.atanh(np.clip(2 * seed.score - 1, -0.999, 0.999))
    if seed.pose is not None and model.metric and scene.camera is not None:
        return replace(at_pose(model, np.asarray(seed.pose)), odds=odds)
    radius = model.bubbles.views[0].radius
    facing = look_at(seed.azimuth_deg, seed.elevation_deg, model.bubbles.radii[0] / radius)
    facing[:3, 3] -= facing[:3, :3] @ model.bubbles.centre
    corner, size = np.reshape(seed.box, (2, 2))
    middle = corner + (size - 1) / 2
    circle = np.array([*middle, np.hypot(*size) / 2, np.radians(seed.roll_deg)])
    for _ in range(_FITTING_ROUNDS):
        estimate = place(scene, [Placing(model, circle, facing, radius)])[0].estimate
        pixels = outline(estimate, scene.camera_for(model))
        circle[:2] += middle - (pixels.min(0) + pixels.max(0)) / 2
        circle[2] *= np.hypot(*size) / np.hypot(*np.ptp(pixels, axis=0))
    doubt = seed.no_pose_reason if seed.no_pose_reason in (RIVAL_POSE, RIVAL_MODEL, RIVAL_SIZE) else None
    return Hypothesis(model, estimate, odds=odds, doubt=doubt)
