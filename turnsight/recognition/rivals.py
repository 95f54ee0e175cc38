"""Settling between hypotheses that claim the same pixels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gbf_recognition.network import squared_distances
from turnsight.model.shape import nearest_equivalent
from turnsight.recognition.hypothesis import Hypothesis, radius_px
from turnsight.recognition.scene import Scene
from turnsight_imaging.rigid import rotation_angle_deg
from view_bubbles.agreement import score

# Two hypotheses of one model are of one object if their middles are closer than this many radii.
_SAME_PLACE_RADII = 0.45
# And they are one estimate if they are closer than these.
_SAME_POSE_DEG, _SAME_POSE_RADII = 8.0, 0.12
# A different pose that scores this share of the best casts doubt on it.
_RIVAL_SHARE, _RIVAL_DEG = 0.975, 20.0
# A vertex that agrees this well has claimed the pixels around it.
_CLAIM, _CLAIM_RADII = 0.5, 0.1
# How much a claimed vertex still counts against another hypothesis. Less forgives more cover by known objects.
_CLAIMED_WEIGHT = 0.4


def best_first(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The hypotheses in the order of their scores."""
    return sorted(hypotheses, key=lambda each: -each.score)


def same_object(a: Hypothesis, b: Hypothesis, within_radii: float = _SAME_PLACE_RADII) -> bool:
    """Whether two hypotheses put one model in about one place, at about one size."""
    if a.model is not b.model:
        return False
    first, second = a.estimate, b.estimate
    cosine = float(first.middle @ second.middle) / (first.distance * second.distance)
    radius = max(first.radius, second.radius)
    return (
        2 * (1 - cosine) < (within_radii * radius) ** 2
        and min(first.radius, second.radius) > (1 - within_radii) * radius
    )


def contenders(hypotheses: Sequence[Hypothesis], share: float) -> list[Hypothesis]:
    """The best first, without those that have run into a better one or fall below a share of its score."""
    kept: list[Hypothesis] = []
    for hypothesis in best_first(hypotheses):
        better = [other for other in kept if other.model is hypothesis.model and same_object(hypothesis, other)]
        if not any(hypothesis.score < share * other.score or _same_pose(hypothesis, other) for other in better):
            kept.append(hypothesis)
    return kept


def explain(scene: Scene, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """One hypothesis for each object, the best first, scored so that no pixel serves two.

    What a sure object has claimed neither speaks for another nor counts fully against it, since it may hide it.
    """
    settled: list[Hypothesis] = []
    for hypothesis in best_first(hypotheses):
        twin = next((at for at, other in enumerate(settled) if same_object(hypothesis, other)), None)
        if twin is None:
            settled.append(_on_free_pixels(scene, hypothesis, settled))
        elif _rivals(settled[twin], hypothesis):
            settled[twin] = replace(settled[twin], rival=True)
    return best_first(settled)


def _same_pose(a: Hypothesis, b: Hypothesis) -> bool:
    return bool(
        same_object(a, b, _SAME_POSE_RADII) and rotation_angle_deg(a.estimate.pose, b.estimate.pose) < _SAME_POSE_DEG
    )


def _rivals(best: Hypothesis, other: Hypothesis) -> bool:
    if other.score < _RIVAL_SHARE * best.score:
        return False
    pose = nearest_equivalent(other.estimate.pose, best.estimate.pose, best.model.symmetries)
    return bool(rotation_angle_deg(pose, best.estimate.pose) > _RIVAL_DEG)


def _on_free_pixels(scene: Scene, hypothesis: Hypothesis, better: Sequence[Hypothesis]) -> Hypothesis:
    pixels, (matches, weights) = hypothesis.evidence[:2].T, hypothesis.evidence[2:]
    claimed = np.zeros(len(matches), bool)
    for other in better:
        claims = other.evidence[:2, other.evidence[2] > _CLAIM].T
        if other.score >= other.model.threshold and len(claims):
            claimed |= squared_distances(pixels, claims).min(1) < (_CLAIM_RADII * radius_px(scene, other)) ** 2
    return replace(hypothesis, score=float(score(matches * ~claimed, weights * np.where(claimed, _CLAIMED_WEIGHT, 1))))
