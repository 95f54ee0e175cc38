"""Settling between hypotheses that claim the same pixels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from gbf_recognition.network import squared_distances
from turnsight.model.shape import nearest_equivalent
from turnsight.recognition.hypothesis import Hypothesis, at_pose, radius_px
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array
from turnsight_imaging.rigid import rotation_about, transform, turn_about, unit

RIVAL_POSE = "Two different poses fit equally well: show more of the object, or look from another side."
RIVAL_MODEL = "Another taught object fits equally well: look from a side where they differ."
RIVAL_SIZE = "A taught object that differs only in size fits equally well, and one camera can't tell the two apart."

# Two hypotheses of one model are of one object if their middles are closer than this many radii.
_SAME_PLACE_RADII = 0.6
# And they are one hypothesis if they are closer than these: in turn, in radii across, and in log size.
_SAME_POSE_DEG, _SAME_POSE_RADII, _SAME_SIZE = 8.0, 0.12, 0.04
# A pose differs from another if it moves some point of the object by more than this many radii.
_DIFFERENT_RADII = 0.7
# A rival casts doubt if its merit is within this of the best one's.
_RIVAL_MARGIN = 0.7
# A vertex that agrees this well has claimed the pixels around it. A hypothesis needs this share of its own unclaimed.
_CLAIM, _CLAIM_RADII, _LEAST_FREE = 0.25, 0.12, 0.5
# One vertex in so many is enough to tell.
_EVERY = 5


def merit(hypothesis: Hypothesis) -> float:
    """What ranks the hypotheses at one place. The jets see details there that are smaller than a patch."""
    return hypothesis.odds - 3 * float(np.log(1.02 - hypothesis.jets))


def settle(scene: Scene, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """One hypothesis for each object, the best first. A rival that comes close casts doubt on it."""
    settled: list[Hypothesis] = []
    for hypothesis in sorted(hypotheses, key=merit, reverse=True):
        ousting = (same_object(hypothesis, other) or _has_claimed(scene, other, hypothesis) for other in settled)
        at = next((at for at, ousts in enumerate(ousting) if ousts), None)
        if at is None:
            settled.append(hypothesis)
        elif merit(hypothesis) > merit(settled[at]) - _RIVAL_MARGIN:
            settled[at] = _beside(settled[at], hypothesis)
    return settled


def turned(hypothesis: Hypothesis, angles: Sequence[float]) -> list[Hypothesis]:
    """The object turned by some angles about each of its principal axes, where near symmetries lie."""
    model = hypothesis.model
    if model.mesh is None:
        return []
    axes = np.linalg.eigh(np.cov(model.mesh.vertices.T))[1].T
    turns = turn_about(rotation_about(np.multiply.outer(angles, axes).reshape(-1, 3)), model.bubbles.centre)
    return [at_pose(model, pose) for pose in hypothesis.estimate.pose @ turns]


def same_object(a: Hypothesis, b: Hypothesis) -> bool:
    """Whether two hypotheses put one model in about one place, at about one size."""
    if a.model is not b.model:
        return False
    first, second = a.estimate, b.estimate
    apart = math.dist(first.middle / first.distance, second.middle / second.distance) / max(first.radius, second.radius)
    return max(apart, abs(math.log(first.distance / second.distance))) < _SAME_PLACE_RADII


def same_pose(a: Hypothesis, b: Hypothesis) -> bool:
    """Whether two hypotheses of one model come to the same for a robot, allowing for symmetries."""
    bubbles = a.model.bubbles
    radius = bubbles.radii.max()
    ends = bubbles.centre + radius * np.vstack([np.eye(3), -np.eye(3)])
    poses = np.array([nearest_equivalent(a.estimate.pose, b.estimate.pose, a.model.symmetries), b.estimate.pose])
    moves = np.subtract(*transform(ends, poses))
    # With no scale, distance means nothing.
    moves -= 0 if a.model.metric else moves.mean(0)
    return bool(np.linalg.norm(moves, axis=1).max() < _DIFFERENT_RADII * radius)


def _beside(best: Hypothesis, rival: Hypothesis) -> Hypothesis:
    """The best hypothesis, as far as one that fits about as well leaves it certain."""
    if rival.model is not best.model or not same_pose(rival, best):
        return replace(best, doubt=best.doubt or _doubt(best, rival))
    pose = nearest_equivalent(rival.estimate.pose, best.estimate.pose, best.model.symmetries)
    turn = cv2.Rodrigues(pose[:3, :3] @ best.estimate.pose[:3, :3].T)[0].ravel()
    twist = np.append(transform(best.model.bubbles.centre[None], pose)[0] - best.estimate.middle, turn)
    return replace(best, scatter=best.scatter + np.outer(twist, twist) / 2)


def _doubt(best: Hypothesis, rival: Hypothesis) -> str:
    if rival.model is best.model:
        return RIVAL_POSE
    apart, sizes, _ = _differences([best, rival])
    alike = apart[0, 1] < _SAME_POSE_RADII and abs(np.log(best.estimate.radius / rival.estimate.radius)) < _SAME_SIZE
    scaled = best.model.metric and rival.model.metric and sizes[0, 1] > _SAME_SIZE
    return RIVAL_SIZE if alike and scaled else RIVAL_MODEL


def _has_claimed(scene: Scene, better: Hypothesis, hypothesis: Hypothesis) -> bool:
    """Whether most of what speaks for a hypothesis belongs to a better one."""
    apart = math.dist(better.vertices[:2, 0], hypothesis.vertices[:2, 0])
    if better.score < better.model.threshold or apart > 2 * (radius_px(scene, better) + radius_px(scene, hypothesis)):
        return False
    claims, vertices = better.vertices[:2, better.vertices[2] > _CLAIM].T, hypothesis.vertices[:, ::_EVERY]
    support = vertices[2:].prod(0)
    free = (
        squared_distances(vertices[:2].T, claims).min(1, initial=np.inf)
        > (_CLAIM_RADII * radius_px(scene, better)) ** 2
    )
    return bool(support @ free < _LEAST_FREE * support.sum())


def leaders(
    hypotheses: Sequence[Hypothesis], key: Callable[[Hypothesis], float], most: int, share: float = 0.0
) -> list[Hypothesis]:
    """Each model's `most` best poses at each place, within a share of the best one's key. No two are alike."""
    kept = []
    for model in dict.fromkeys(each.model for each in hypotheses):
        ranked = sorted((each for each in hypotheses if each.model is model), key=key, reverse=True)
        merits, (apart, sizes, turns) = np.array(list(map(key, ranked))), _differences(ranked)
        rivals = (apart < _SAME_PLACE_RADII) & (sizes < _SAME_PLACE_RADII)
        ousting = (apart < _SAME_POSE_RADII) & (sizes < _SAME_SIZE) & (turns < _SAME_POSE_DEG)
        ousting |= rivals & (merits < share * merits[:, None])
        outranked = np.zeros(len(ranked))
        for at, hypothesis in enumerate(ranked):
            if outranked[at] < most:
                kept.append(hypothesis)
                outranked += rivals[at] + most * ousting[at]
    return kept


def _differences(hypotheses: Sequence[Hypothesis]) -> tuple[Array, Array, Array]:
    """For every pair (N, N): how many radii apart they appear, their log size ratio, and the degrees between them."""
    rays = unit(np.array([each.estimate.middle for each in hypotheses]))
    radii = np.array([each.estimate.radius for each in hypotheses])
    distances = np.log([each.estimate.distance for each in hypotheses])
    rotations = np.array([each.estimate.pose[:3, :3] for each in hypotheses]).reshape(-1, 9)
    apart = np.linalg.norm(rays - rays[:, None], axis=-1) / np.maximum(radii, radii[:, None])
    turns = np.degrees(np.arccos(np.clip((rotations @ rotations.T - 1) / 2, -1, 1)))
    return apart, np.abs(distances - distances[:, None]), turns
