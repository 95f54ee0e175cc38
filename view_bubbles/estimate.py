"""The fine estimate: the pose whose virtual view differs least from the picture.

Peters tries every virtual view in the best bubble. Gauss-Newton steps reach the same minimum, also
between her grid points, and fit the shift, scale and roll along with the viewpoint.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.rigid import ray_rotation, rigid, rotation_about, unit
from view_bubbles.comparison import Appearance, Comparison, compare
from view_bubbles.graphs import patch_from_picture
from view_bubbles.jet_space import SPACE
from view_bubbles.representation import Representation
from view_bubbles.sphere import COMPASS, bearings
from view_bubbles.virtual import bubble, centre_appearance, view_weights, virtual_appearance, virtual_points

# The six motions, in order: shifts in x and y (radii), roll, log scale, and orbits east and north.
_PROBE = 0.01
_PROBES = _PROBE * np.eye(7, 6, k=-1)
# About how far one round may move. It holds still what the picture leaves open.
_REACH = np.array([0.3, 0.3, 0.3, 0.2, 0.25, 0.25])
# The gain and the backdrop take up part of every shift, so plain steps would fall short.
_OVERSHOOT = 1.3
# A usual camera's blur, and the taught views'. A small object is enlarged to its graph's size, blur and all.
_CAMERA_BLUR_PX, _TAUGHT_BLUR_PX = 0.9, 0.7
_NORTH = 5


@dataclass(frozen=True, eq=False)
class Estimate:
    """A guess at an object's pose.

    Attributes:
        representation: The object.
        pose: Camera from object.
        middle: The object's middle, in the camera's frame.
        distance: How far that is.
        direction: The unit vector from there to the camera, in the object's frame.
        view: The index of the nearest bubble.
        radius: The radius of the object's circle, in focal lengths.
    """

    representation: Representation
    pose: Pose
    middle: Array = field(init=False)
    distance: float = field(init=False)
    direction: Array = field(init=False)
    view: int = field(init=False)
    radius: float = field(init=False)

    def __post_init__(self) -> None:
        rotation = self.pose[:3, :3]
        middle = rotation @ self.representation.centre + self.pose[:3, 3]
        distance = math.hypot(*middle.tolist())
        direction = middle @ rotation / -distance
        view = int((self.representation.directions @ direction).argmax())
        radius = self.representation.radii.item(view) / distance
        vars(self).update(middle=middle, distance=distance, direction=direction, view=view, radius=radius)

    @property
    def degrees_untaught(self) -> float:
        """How far the direction lies from its bubble's centre, towards a side that has no border."""
        ahead = COMPASS @ bearings(self.representation.axes[self.view], self.direction[None])[0]
        return float(np.degrees((ahead * (self.representation.borders[self.view] < 0)).max()))


@dataclass(frozen=True, eq=False)
class Fit:
    """The outcome of a round, for B estimates with N vertices each.

    Attributes:
        estimates: The improved estimates.
        appearance: Their virtual graphs.
        comparison: How those differ from the picture, before the last step.
        pixels: (B, 2, N): the vertices in the picture.
        spreads: (B, 6, 6): the motions' covariances, from how much the vertices disagree about them.
        orbits: (B,): how far the round moved each viewpoint, in radians.
    """

    estimates: list[Estimate]
    appearance: Appearance
    comparison: Comparison
    pixels: Array
    spreads: Array
    orbits: Array


def improve(
    estimates: Sequence[Estimate], picture: Pyramid, camera: Camera, cells: int, steps: int, blend: bool = True
) -> Fit:
    """One round: build each estimate's virtual graph, and take Gauss-Newton steps against it.

    Args:
        estimates: Of representations that have the same number of channels, and no fewer than the picture.
        picture: What the camera sees.
        camera: The calibration.
        cells: The level of detail, as cells a side of the graphs.
        steps: How many steps to take.
        blend: Whether to interpolate the jets. The centre view's alone are quicker.
    """
    bubbles = [bubble(each.representation, each.view, cells) for each in estimates]
    motions = Motions.around(estimates)
    rotations, middles = motions.apply(np.broadcast_to(_PROBES, (len(bubbles), 7, 6)))
    sectors = np.array([each.representation.sectors[each.view] for each in estimates])
    weights = view_weights(motions.axes, sectors, -unit(np.einsum("bdi,bdij->bdj", middles, rotations)))
    frames, jacobian = _linearise(virtual_points(bubbles, weights), rotations, middles, camera)
    channels = 1 if picture.image.ndim == 2 else 3
    appearance = virtual_appearance(bubbles, weights[:, 0], channels) if blend else centre_appearance(bubbles, channels)
    height, width = picture.image.shape[:2]
    x, y = frames[:, :, 0].swapaxes(0, 1)
    appearance.trust[(x < -1) | (x > width) | (y < -1) | (y > height)] = 0

    to_patch, steps_px = patch_from_picture(frames)
    appearance = appearance.blurred(np.sqrt(np.maximum((_CAMERA_BLUR_PX / steps_px) ** 2 - _TAUGHT_BLUR_PX**2, 0)))
    along = np.einsum("bijn,bmjn->bmin", to_patch, jacobian)
    flat = along.reshape(len(bubbles), 6, -1)
    stiffness = np.eye(6) / _REACH**2 * np.ones((len(bubbles), 1, 1))
    stiffness[motions.level, _NORTH, _NORTH] = 1e9
    start, motion = frames[:, :, 0].copy(), np.zeros((len(bubbles), 6))
    for _ in range(steps):
        comparison = compare(appearance, SPACE.jets([picture] * len(bubbles), frames, steps_px))
        gamma, phi = comparison.pulls(appearance.trust)
        weighted = np.einsum("bijn,bmjn->bmin", gamma, along).reshape(flat.shape)
        inverse = np.linalg.inv(weighted @ flat.swapaxes(1, 2) + stiffness)
        votes = np.einsum("bmin,bin->bmn", along, phi)
        motion = (motion + _OVERSHOOT * (inverse @ votes.sum(-1, keepdims=True))[..., 0]).clip(-2 * _REACH, 2 * _REACH)
        frames[:, :, 0] = start + np.einsum("bm,bmin->bin", motion.astype(np.float32), jacobian)
    rotations, middles = motions.apply(motion[:, None])
    centres = np.array([each.representation.centre for each in estimates])
    poses = rigid(rotations[:, 0], middles[:, 0] - np.einsum("bij,bj->bi", rotations[:, 0], centres))
    improved = [Estimate(each.representation, pose) for each, pose in zip(estimates, poses, strict=True)]
    votes = inverse @ (votes - votes.mean(-1, keepdims=True))
    spreads = votes @ votes.swapaxes(1, 2) + inverse
    return Fit(improved, appearance, comparison, frames[:, :, 0], spreads, np.hypot(*motion[:, 4:].T))


@dataclass(frozen=True, eq=False)
class Motions:
    """The six motions around B estimates. Only the orbits change the direction that the object is seen from.

    Attributes:
        aims: (B, 3, 3): the rotations that take the optical axis to the objects.
        rotations: (B, 3, 3): the objects' rotations, in those aimed frames.
        distances: (B,): how far away they are.
        radii: (B,): their radii, in focal lengths.
        axes: (B, 3, 3): the compass axes of their bubbles.
        level: (B,): whether the elevation can't be told, as from one uncalibrated ring of views.
    """

    aims: Array
    rotations: Array
    distances: Array
    radii: Array
    axes: Array
    level: Array

    @classmethod
    def around(cls, estimates: Sequence[Estimate]) -> "Motions":
        """Gather what the motions need."""
        aims = ray_rotation(np.array([each.middle / each.distance for each in estimates]))
        return cls(
            aims,
            aims.swapaxes(1, 2) @ np.array([each.pose[:3, :3] for each in estimates]),
            np.array([each.distance for each in estimates]),
            np.array([each.radius for each in estimates]),
            np.array([each.representation.axes[each.view] for each in estimates]),
            np.array([each.representation.level[each.view] for each in estimates]),
        )

    def apply(self, motions: Array) -> tuple[Array, Array]:
        """The objects' rotations (B, D, 3, 3) and middles (B, D, 3) after motions (B, D, 6)."""
        turns = np.zeros((3, *motions.shape[:2], 3))
        turns[0, ..., :2] = motions[..., 1::-1] * (self.radii[:, None, None] * (-1, 1))
        turns[1, ..., 2] = motions[..., 2]
        turns[2] = (motions[..., :3:-1] * (1, -1)) @ self.axes[:, :2]
        swing, roll, orbit = rotation_about(turns)
        aims = self.aims[:, None] @ swing
        middles = aims[..., 2] * (self.distances[:, None] * np.exp(-motions[..., 3]))[..., None]
        return aims @ roll @ self.rotations[:, None] @ orbit, middles


def _linearise(points: Array, rotations: Array, middles: Array, camera: Camera) -> tuple[Array, Array]:
    """The patch frames (B, 2, 3, N) in the picture, and how each motion moves the vertices (B, 6, 2, N)."""
    # The two axes' ends ride along as two more probes of the unmoved pose.
    ends = points[:, :1, :, 0] + points[:, 0, :, 1:].swapaxes(1, 2)
    probes = [*range(7), 0, 0]
    seen = rotations[:, probes].astype(np.float32) @ np.concatenate([points[:, :, :, 0], ends], axis=1)
    seen += middles[:, probes, :, None].astype(np.float32)
    pixels = np.ascontiguousarray(camera.project(seen.swapaxes(2, 3)).swapaxes(2, 3))
    pixels[:, 1:] -= pixels[:, :1]
    return np.ascontiguousarray(pixels[:, [0, 7, 8]].swapaxes(1, 2)), pixels[:, 1:7] / np.float32(_PROBE)
