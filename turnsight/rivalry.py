"""Settling between sightings that claim the same pixels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gbf_recognition.network import squared_distances
from turnsight.sighting import MEDIUM, Scene, Sighting, radius_px
from turnsight.symmetry import nearest_equivalent
from turnsight_imaging.rigid import rotation_angle_deg
from view_bubbles.agreement import mean_agreement

# Two sightings of one model are of one object if their middles are closer than this many radii.
_SAME_PLACE_RADII = 0.45
# And they are one hypothesis if they are closer than these.
_SAME_POSE_DEG, _SAME_POSE_RADII = 12.0, 0.15
# A different pose that scores this share of the best casts doubt on it.
_RIVAL_SHARE, _RIVAL_DEG = 0.95, 20.0
# A vertex that agrees this well has claimed the pixels around it.
_CLAIM = 0.5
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


def distinct(sightings: Sequence[Sighting], most: int, each: int = 0) -> list[Sighting]:
    """The `most` best, and at least `each` for every model, without those that have run into a better one."""
    kept: list[Sighting] = []
    for sighting in best_first(sightings):
        own = [other for other in kept if other.model is sighting.model]
        if (len(kept) < most or len(own) < each) and not any(_same_pose(sighting, other) for other in own):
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
    claimed = np.zeros(len(sighting.matches), bool)
    for other in better:
        if other.score >= other.model.threshold and (other.matches > _CLAIM).any():
            apart = squared_distances(sighting.pixels.T, other.pixels.T[other.matches > _CLAIM]).min(1)
            claimed |= apart < (2 * radius_px(scene, other) / MEDIUM) ** 2
    score = mean_agreement(sighting.matches * ~claimed, sighting.weights * np.where(claimed, _CLAIMED_WEIGHT, 1))
    return replace(sighting, score=float(score))
