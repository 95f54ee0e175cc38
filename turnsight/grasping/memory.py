"""Where the objects are, including those that are out of view."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from turnsight.model.shape import Mesh
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import transform

# Two sightings of a name this near each other are one object, whose track was lost in between.
_SAME_PLACE_M = 0.03
_FOUND_FROM_PX = 48


@dataclass(frozen=True, eq=False)
class Remembered:
    """An object's last pose, in a fixed frame.

    Attributes:
        seen_s: When it had that pose.
        unsure: Since then it was seen with no sure pose.
        empty_since_s: From when its place has been in view without it.
    """

    name: str
    id: int
    pose: Pose
    covariance: Array
    seen_s: float
    unsure: bool = False
    empty_since_s: float | None = None

    @property
    def in_doubt(self) -> bool:
        """Whether it may have been moved or taken."""
        return self.unsure or self.empty_since_s is not None


class Memory:
    """Keeps each object until its place is seen empty, or it is released.

    Attributes:
        objects: By id.
    """

    def __init__(self, gone_after_s: float) -> None:
        self.objects: dict[int, Remembered] = {}
        self._gone_after_s, self._now_s = gone_after_s, -np.inf

    def update(
        self, now_s: float, seen: Sequence[Remembered], unsure: Collection[str], in_view: Callable[[Remembered], bool]
    ) -> None:
        """Take in one frame: the objects with a pose, the names of those without, and whether it shows a place."""
        if now_s < self._now_s:
            self.objects = {}
        self._now_s, kept = now_s, {}
        for old in self.objects.values():
            if any(is_same(old, new) for new in seen):
                continue
            if not in_view(old):
                kept[old.id] = replace(old, empty_since_s=None)
            elif old.name in unsure:
                kept[old.id] = replace(old, unsure=True, empty_since_s=None)
            elif now_s - (since_s := now_s if old.empty_since_s is None else old.empty_since_s) < self._gone_after_s:
                kept[old.id] = replace(old, empty_since_s=since_s)
        self.objects = kept | {new.id: new for new in seen}


def is_in_view(mesh: Mesh, camera_from_object: Pose, camera: Camera) -> bool:
    """Whether an object at this pose would be whole in the picture, and large enough to be found."""
    points = transform(mesh.vertices[:: 1 + len(mesh.vertices) // 200], camera_from_object)
    if camera.size is None or points[:, 2].min() <= 0:
        return False
    pixels = camera.project(points)
    return bool((pixels > 0).all() and (pixels < camera.size).all() and np.ptp(pixels, axis=0).max() > _FOUND_FROM_PX)


class _Placed(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def pose(self) -> Pose: ...


def is_same(old: _Placed, new: _Placed) -> bool:
    """Whether two sightings are of one object, whatever their ids."""
    return old.name == new.name and bool(np.linalg.norm(old.pose[:3, 3] - new.pose[:3, 3]) < _SAME_PLACE_M)
