"""Joining the views of an object that was taught resting on several sides."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from turnsight.model.model import Model
from turnsight.model.shape import nearest_equivalent
from turnsight.recognition.recognizer import Recognizer
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse, rigid, rotation_angle_deg, spread_out, transform, unit
from view_bubbles.centring import Shot, convex_outline

_MOST_TRIED = 48
# Views agree on how the object was turned over if they are within these, and at least so many must.
_AGREE_DEG, _AGREE_RADII, _FEWEST_AGREEING = 4.0, 0.15, 3
# A view counts if it was seen from within this angle of the first side's views.
_TAUGHT_WITHIN_DEG = 8.0
_SAME_DIRECTION_DEG = 2.0


def join_side(model: Model, shots: Sequence[Shot]) -> list[Shot]:
    """Bring the shots of another resting side into a model's frame, by finding the model in them."""
    turnovers, scores = _turnovers(model, shots)
    middles = transform(model.bubbles.centre[None], turnovers)[:, 0]
    best, agreeing = np.zeros((0, 4, 4)), np.zeros(0, bool)
    for turnover, middle in zip(turnovers, middles, strict=True):
        alike = np.array([nearest_equivalent(other, turnover, model.symmetries) for other in turnovers])
        near = np.linalg.norm(middles - middle, axis=1) < _AGREE_RADII * model.bubbles.radii.max()
        near &= rotation_angle_deg(alike, turnover) < _AGREE_DEG
        if not len(best) or scores[near].sum() > scores[agreeing].sum():
            best, agreeing = alike[near], near
    if len(best) < _FEWEST_AGREEING:
        raise Error(
            "One resting side shares too few views with those before it: add a side between them, or lower views."
        )
    left, _, right = np.linalg.svd(np.median(best[:, :3, :3], axis=0))
    rotation = left @ right
    side_from_model = rigid(rotation, np.median(middles[agreeing], axis=0) - rotation @ model.bubbles.centre)
    return [replace(shot, pose=shot.pose @ side_from_model) for shot in shots]


def check_pooling(shots: Sequence[Shot], more: Sequence[Shot]) -> None:
    """Views labelled with angles alone can only be pooled: nothing tells how the object was turned over."""
    known, new = (unit(inverse(np.array([shot.pose for shot in each]))[:, :3, 3]) for each in (shots, more))
    if (known @ new.T).max() > np.cos(np.radians(_SAME_DIRECTION_DEG)):
        raise Error(
            "Two sources show the object from the same angles, and only calibrated views can join resting sides: "
            "give each view its elevation, or teach each side as a model of its own."
        )


def _turnovers(model: Model, shots: Sequence[Shot]) -> tuple[Pose, Array]:
    """What each shot in which the model is found says of the side's frame from the model's, and its score."""
    recognizer, turnovers, scores = Recognizer([model], quick=True), [], []
    for index in spread_out(np.array([shot.pose[2, :3] for shot in shots]), _MOST_TRIED):
        shot = shots[index]
        size_px = max(float(np.ptp(convex_outline(shot.mask), axis=0).max()), 32)
        recognizer.search = replace(recognizer.search, min_size_px=0.8 * size_px, max_size_px=1.2 * size_px)
        for hypothesis in recognizer.find(Scene(shot.image, shot.camera))[:1]:
            if hypothesis.estimate.degrees_untaught < _TAUGHT_WITHIN_DEG:
                turnovers.append(inverse(shot.pose) @ hypothesis.estimate.pose)
                scores.append(hypothesis.jets**4)
    return np.reshape(turnovers, (-1, 4, 4)), np.array(scores)
