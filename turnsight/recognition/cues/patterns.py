"""The cue of the learned patterns: the operator's response, in a window that is aligned with a hypothesis."""

from typing import NamedTuple

import numpy as np

from turnsight.model.features import clutter_likeness
from turnsight.model.model import Model
from turnsight.recognition.scene import Scene
from turnsight.recognition.window import Window, cut_window
from turnsight_imaging.rigid import ray_rotation, rotation_about, transform, unit
from view_bubbles.estimate import Estimate

# The pattern that is compared is the nearest in viewpoint. Its roll counts this much, since the light rolls with it.
_ROLL_WEIGHT = 0.002


class Response(NamedTuple):
    """What the operator makes of a window.

    Attributes:
        support: How much of what tells the object from a plain silhouette is there: 1 in a taught view, 0 in clutter.
        clutter: How well ordinary clutter explains the same patches, as a cosine.
        window: The window.
    """

    support: float
    clutter: float
    window: Window


def respond(scene: Scene, model: Model, estimate: Estimate) -> Response:
    """Compare the frame with the typical pattern that is nearest to an estimate."""
    patterns, ray = model.patterns, ray_rotation(unit(estimate.middle))
    turns = ray.T @ estimate.pose[:3, :3] @ model.pattern_poses[:, :3, :3].swapaxes(1, 2)
    rolls = np.arctan2(turns[:, 1, 0] - turns[:, 0, 1], turns[:, 0, 0] + turns[:, 1, 1])
    nearest = int((turns[:, 2, 2] + _ROLL_WEIGHT * np.cos(rolls)).argmax())

    middle = transform(model.bubbles.centre[None], model.pattern_poses[nearest])[0]
    recentring = ray_rotation(unit(np.array([-middle[0], -middle[1], estimate.distance])))
    radius = model.bubbles.radii[patterns.views[nearest]] / estimate.distance
    window = cut_window(scene, model, ray @ rotation_about((0, 0, rolls[nearest])) @ recentring, radius)
    weights = patterns.operator.weights[nearest] * window.in_frame.ravel()
    support = patterns.operator.patch_values(nearest, window.vectors) @ weights
    clutter = clutter_likeness(window.vectors.reshape(len(weights), -1)) @ weights / (weights.sum() + 1e-9)
    return Response(float(support), float(clutter), window)
