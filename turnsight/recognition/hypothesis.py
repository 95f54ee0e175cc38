"""A hypothesis: a model at a pose, with the evidence for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from turnsight.model.model import Model
from turnsight.recognition.cues.patterns import Response
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import ray_rotation, rigid, rotation_about
from view_bubbles.estimate import Estimate

_NO_VERTICES, _NO_SPREAD = np.zeros((4, 0)), np.zeros((6, 6))


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A model at a pose, with what the cues last found there.

    Attributes:
        model: What may be there.
        estimate: Where.
        outline: The share of its outline that the picture shows. None until that cue has looked.
        overrun: The share of its outline past which the object seems to go on.
        jets: How well the jets agree, from 0 to 1.
        vertices: (4, N): each jet's x and y in the picture, how well it agrees, and how much it counts.
        patterns: The operator's response. None until that cue has looked.
        odds: The log odds that it is right, once it is verified.
        doubt: Why its pose can't be given, if a rival fits about as well.
        spread: (6, 6): the covariance of the estimate's motions.
        scatter: (6, 6): how its middle and its turn vary among nearby poses that fit as well, in the camera's frame.
        orbit: How far the last round moved the viewpoint, in radians.
    """

    model: Model
    estimate: Estimate
    outline: float | None = None
    overrun: float = 0.0
    jets: float = 0.0
    vertices: Array = field(default_factory=lambda: _NO_VERTICES)
    patterns: Response | None = None
    odds: float = -math.inf
    doubt: str | None = None
    spread: Array = field(default_factory=lambda: _NO_SPREAD)
    scatter: Array = field(default_factory=lambda: _NO_SPREAD)
    orbit: float = 0.0

    @property
    def score(self) -> float:
        """The chance that it is right."""
        return (1 + math.tanh(self.odds / 2)) / 2


def at_pose(model: Model, pose: Pose) -> Hypothesis:
    """A hypothesis with no evidence yet."""
    return Hypothesis(model, Estimate(model.bubbles, pose))


class Placing(NamedTuple):
    """Says that a centred view of a model, with this pose and radius, fills a circle: x, y, radius and roll."""

    model: Model
    circle: Array
    pose: Pose
    radius: float


def place(scene: Scene, placings: Sequence[Placing]) -> list[Hypothesis]:
    """Turn placings in the picture into poses in space."""
    if not placings:
        return []
    models, circles, poses, radii = (np.array(each) for each in zip(*placings, strict=True))
    ends = circles[:, None, :2] + circles[:, 2, None, None] * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    cameras, rays = np.array([scene.camera_for(model) for model in models]), np.empty((len(ends), 5, 3))
    for camera in set(cameras):
        rays[cameras == camera] = camera.rays(ends[cameras == camera])
    seen_radii = np.sqrt(np.einsum("ni,nki->nk", rays[:, 0], rays[:, 1:]).mean(1) ** -2 - 1) + 1e-9
    aims = ray_rotation(rays[:, 0]) @ rotation_about(circles[:, 3:] * (0, 0, 1))
    centres = np.array([model.bubbles.centre for model in models])
    return list(map(at_pose, models, reframed(poses, centres, radii / seen_radii, aims)))


def reframed(poses: Pose, centres: Array, recessions: Array, aims: Array) -> Pose:
    """Centred views' poses (N, 4, 4), so many times (N,) as far away, and seen along other axes (N, 3, 3)."""
    poses = poses.copy()
    poses[:, 2, 3] += ((poses[:, 2, :3] * centres).sum(1) + poses[:, 2, 3]) * (recessions - 1)
    return np.asarray(rigid(aims, np.zeros(3)) @ poses)


def radius_px(scene: Scene, hypothesis: Hypothesis) -> float:
    """About how large the object's circle is in the picture."""
    return hypothesis.estimate.radius * scene.camera_for(hypothesis.model).focal_px
