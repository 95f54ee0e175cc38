"""Hypotheses about one picture, refined and scored together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from turnsight.model.model import Model
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import ray_rotation, rigid, rotation_about
from view_bubbles.agreement import agreement, score
from view_bubbles.estimate import Estimate, improve
from view_bubbles.graphs import SPACING_PX

COARSE, MEDIUM, FINE, FINEST = 8, 16, 32, 64
"""The levels of detail, as cells a side of their graphs."""

# Gauss-Newton steps a round. A new round helps more than a further step, since it renews the virtual graph.
_STEPS = {COARSE: 3, MEDIUM: 2, FINE: 2, FINEST: 2}
# Below this, the finest level would only enlarge the picture's pixels.
_LARGE_RADIUS_PX = 64
# Below this, vertices share their pixels and so tell less. Lower finds more small objects, and more false ones.
_TELLING_RADIUS_PX = 44


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A model at a pose, with what the last round of refinement found.

    Attributes:
        model: What may be there.
        estimate: Where.
        score: How well the picture agrees, from 0 to 1.
        evidence: (4, N): each vertex's x and y in the picture, how well it agrees, and how much it counts.
        spread: (6, 6): the covariance of the estimate's motions.
        orbit: How far that round moved the viewpoint, in radians.
        rival: Whether a quite different pose fits about as well.
        promise: What the scan thought of it, as a hit's score.
    """

    model: Model
    estimate: Estimate
    score: float = 0.0
    evidence: Array = field(default_factory=lambda: np.zeros((4, 0)))
    spread: Array = field(default_factory=lambda: np.zeros((6, 6)))
    orbit: float = 0.0
    rival: bool = False
    promise: float = 0.0


class Placing(NamedTuple):
    """Says that a centred view of a model, with this pose and radius, fills a window: x, y, radius and roll."""

    model: Model
    window: Array
    pose: Pose
    radius: float
    promise: float = 0.0


def place(scene: Scene, placings: Sequence[Placing]) -> list[Hypothesis]:
    """Turn placings in the picture into poses in space."""
    if not placings:
        return []
    models, windows, poses, radii, promises = (np.array(each) for each in zip(*placings, strict=True))
    ends = windows[:, None, :2] + windows[:, 2, None, None] * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    cameras, rays = np.array([scene.camera_for(model) for model in models]), np.empty((len(ends), 5, 3))
    for camera in set(cameras):
        rays[cameras == camera] = camera.rays(ends[cameras == camera])
    seen_radii = np.sqrt(np.einsum("ni,nki->nk", rays[:, 0], rays[:, 1:]).mean(1) ** -2 - 1) + 1e-9
    depths = np.einsum("ni,ni->n", poses[:, 2, :3], [model.bubbles.centre for model in models]) + poses[:, 2, 3]
    poses[:, 2, 3] += depths * (radii / seen_radii - 1)
    poses = rigid(ray_rotation(rays[:, 0]) @ rotation_about(windows[:, 3:] * (0, 0, 1)), np.zeros(3)) @ poses
    return [
        Hypothesis(model, Estimate(model.bubbles, pose), promise=promise)
        for model, pose, promise in zip(models, poses, promises.tolist(), strict=True)
    ]


def radius_px(scene: Scene, hypothesis: Hypothesis) -> float:
    """About how large the object's circle is in the picture."""
    return hypothesis.estimate.radius * scene.camera_for(hypothesis.model).focal_px


def is_large(scene: Scene, hypothesis: Hypothesis) -> bool:
    """Whether both the picture and the taught views have the pixels for the finest level."""
    return (
        radius_px(scene, hypothesis) >= _LARGE_RADIUS_PX
        and len(hypothesis.model.bubbles.views[0].image) >= FINEST * SPACING_PX
    )


def refine(scene: Scene, hypotheses: Sequence[Hypothesis], level: int, scoring: bool = True) -> list[Hypothesis]:
    """One round of refinement for each hypothesis.

    Without `scoring`, they keep their scores. The evidence of a fine round adds to that of the medium one before.
    """
    refined = list(hypotheses)
    kinds = [(each.model.metric, each.model.bubbles.channels) for each in hypotheses]
    for (_, channels), group in groupby(sorted(range(len(kinds)), key=kinds.__getitem__), kinds.__getitem__):
        indices = list(group)
        picture = scene.picture if channels == 3 else scene.grey
        camera = scene.camera_for(hypotheses[indices[0]].model)
        fit = improve(
            [hypotheses[index].estimate for index in indices], picture, camera, level, _STEPS[level], level > COARSE
        )
        evidence = [hypotheses[index].evidence for index in indices]
        scores = [hypotheses[index].score for index in indices]
        if scoring:
            fresh = np.concatenate([fit.pixels, np.stack(agreement(fit.appearance, fit.comparison), 1)], 1)
            radii_px = np.array([[each.radius * camera.focal_px] for each in fit.estimates])
            fresh[:, 3] *= np.minimum(radii_px / _TELLING_RADIUS_PX, 1)
            joined = np.concatenate([evidence, fresh], -1) if level > MEDIUM else fresh
            evidence, scores = list(joined), score(joined[:, 2], joined[:, 3]).tolist()
        for index, estimate, value, shown, spread, orbit in zip(
            indices, fit.estimates, scores, evidence, fit.spreads, fit.orbits, strict=True
        ):
            old = hypotheses[index]
            refined[index] = Hypothesis(old.model, estimate, value, shown, spread, orbit, old.rival, old.promise)
    return refined
