"""An estimate of an object's pose, and the bubble that it falls in."""

import math
from dataclasses import dataclass, field

import numpy as np

from turnsight_imaging.arrays import Array, Pose
from view_bubbles.representation import Representation
from view_bubbles.sphere import COMPASS, bearings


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
