"""Settling between sightings that claim the same pixels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gbf_recognition.network import squared_distances
from turnsight.scene import Scene
from turnsight.sighting import Sighting, radius_px
from turnsight.symmetry import nearest_equivalent
from turnsight_imaging.rigid import rotation_angle_deg
from view_bubbles.agreement import score

# Two sightings of one model are of one object if their middles are closer than this many radii.
_SAME_PLACE_RADII = 0.45
# And they are one hypothesis if they are closer than these.
_SAME_POSE_DEG, _SAME_POSE_RADII = 8.0, 0.12
# A different pose that scores this share of the best casts doubt on it.
_RIVAL_SHARE, _RIVAL_DEG = 0.975, 20.0
# A vertex that agrees this well has claimed the pixels around it.
_CLAIM, _CLAIM_RADII = 0.5, 0.1
# How much a claimed vertex still counts against another sighting. Less forgives more cover by known objects.
_CLAIMED_WEIGHT = 0.4


def best_first(sightings: Sequence[Sighting]) -> list[Sighting]:
    """The sightings in the order of their scores."""
    return sorted(sightings, key=lambda each: -each.score)


def same_object(a: Sighting, b: Sighting, within_radii: float = _SAME_PLACE_RADII) -> bool:
    """Whether two sightings put one model in about one place, at about one size."""
    if a.model is not b.model:
        return False
    first, second = a.hypothesis, b.hypothesis
    cosine = float(first.middle @ second.middle) / (first.distance * second.distance)
    radius = max(first.radius, second.radius)
    return (
        2 * (1 - cosine) < (within_radii * radius) ** 2
        and min(first.radius, second.radius) > (1 - within_radii) * radius
    )


def contenders(sightings: Sequence[Sighting], share: float) -> list[Sighting]:
    """The best first, without those that have run into a better one or fall below a share of its score."""
    kept: list[Sighting] = []
    for sighting in best_first(sightings):
        better = [other for other in kept if other.model is sighting.model and same_object(sighting, other)]
        if not any(sighting.score < share * other.score or _same_pose(sighting, other) for other in better):
            kept.append(sighting)
    return kept


def explain(scene: Scene, sightings: Sequence[Sighting]) -> list[Sighting]:
    """One sighting for each object, the best first, scored so that no pixel serves two.

    What a sure object has claimed neither speaks for another nor counts fully against it, since it may hide it.
    """
    settled: list[Sighting] = []
    for sighting in best_first(sightings):
        twin = next((at for at, other in enumerate(settled) if same_object(sighting, other)), None)
        if twin is None:
            settled.append(_on_free_pixels(scene, sighting, settled))
        elif _rivals(settled[twin], sighting):
            settled[twin] = replace(settled[twin], rival=True)
    return best_first(settled)


def _same_pose(a: Sighting, b: Sighting) -> bool:
    return bool(
        same_object(a, b, _SAME_POSE_RADII)
        and rotation_angle_deg(a.hypothesis.pose, b.hypothesis.pose) < _SAME_POSE_DEG
    )


def _rivals(best: Sighting, other: Sighting) -> bool:
    if other.score < _RIVAL_SHARE * best.score:
        return False
    pose = nearest_equivalent(other.hypothesis.pose, best.hypothesis.pose, best.model.symmetries)
    return bool(rotation_angle_deg(pose, best.hypothesis.pose) > _RIVAL_DEG)


def _on_free_pixels(scene: Scene, sighting: Sighting, better: Sequence[Sighting]) -> Sighting:
    pixels, (matches, weights) = sighting.evidence[:2].T, sighting.evidence[2:]
    claimed = np.zeros(len(matches), bool)
    for other in better:
        claims = other.evidence[:2, other.evidence[2] > _CLAIM].T
        if other.score >= other.model.threshold and len(claims):
            claimed |= squared_distances(pixels, claims).min(1) < (_CLAIM_RADII * radius_px(scene, other)) ** 2
    return replace(sighting, score=float(score(matches * ~claimed, weights * np.where(claimed, _CLAIMED_WEIGHT, 1))))
