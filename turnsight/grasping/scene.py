"""What a planner must be told to keep its scene true: which objects to add, move and remove."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from turnsight.shape import Mesh
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import inverse, rotation_angle_deg, transform

# Smaller changes are the pose's own jitter, and would only make the planner rebuild its scene.
_MOVED_M, _MOVED_DEG = 0.002, 1.0
_CELLS = 10


@dataclass(frozen=True, eq=False)
class Item:
    """An object in the fixed frame, with its grasps (G, 4, 4) in its own, and when it was last seen."""

    key: str
    name: str
    mesh: Mesh
    pose: Pose
    grasps: Array
    seen_s: float


class SceneKeeper:
    """Remembers what was sent. An object that the tool has been inside is held, until it is seen elsewhere."""

    def __init__(self, grasp_count: int) -> None:
        self._grasp_count = grasp_count
        self._sent: dict[str, Item] = {}
        self._held_at_s: dict[str, float] = {}

    def forget(self) -> None:
        """Add everything again, for a planner that has just started."""
        self._sent = {key: item for key, item in self._sent.items() if key in self._held_at_s}

    def update(self, now_s: float, items: Sequence[Item], tool: Array | None) -> list[tuple[str, Item]]:
        """The ADD, MOVE and REMOVE operations that follow from the objects known now, and the tool's position."""
        operations, free = [], []
        for item in items:
            if tool is not None and _contains(item, tool):
                self._held_at_s[item.key] = now_s
            elif item.seen_s > self._held_at_s.get(item.key, -np.inf):
                free.append(item)
        for item in free:
            # The planner has put a held object down by its own reckoning. A sighting replaces that.
            was_held, sent = self._held_at_s.pop(item.key, None) is not None, self._sent.get(item.key)
            if sent is None:
                self._release_one(item, items)
            if sent is None or was_held or sent.mesh is not item.mesh or not _still_offered(sent.grasps, item.grasps):
                self._sent[item.key] = replace(item, grasps=item.grasps[: self._grasp_count])
                operations.append(("ADD", self._sent[item.key]))
            elif _moved(sent.pose, item.pose):
                self._sent[item.key] = replace(sent, pose=item.pose)
                operations.append(("MOVE", self._sent[item.key]))
        gone = sorted(set(self._sent) - {item.key for item in free} - set(self._held_at_s))
        return [("REMOVE", self._sent.pop(key)) for key in gone] + operations

    def _release_one(self, new: Item, items: Sequence[Item]) -> None:
        """A new object is taken to be a held one of its name that has since gone from where it was picked."""
        present = {item.key for item in items}
        for key in [key for key in self._held_at_s if key not in present and self._sent.get(key, new).name == new.name][
            :1
        ]:
            del self._held_at_s[key]


def light_mesh(mesh: Mesh) -> Mesh:
    """A few hundred triangles, by merging the vertices in each cell of a coarse grid."""
    cells = ((mesh.vertices - mesh.vertices.min(axis=0)) / np.ptp(mesh.vertices, axis=0).max() * _CELLS).astype(int)
    groups = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    # Each cell keeps its outermost vertex, so that the mesh doesn't shrink.
    order = np.lexsort((-np.linalg.norm(mesh.vertices - mesh.vertices.mean(axis=0), axis=1), groups))
    kept, faces = order[np.unique(groups[order], return_index=True)[1]], groups[mesh.faces]
    return Mesh(mesh.vertices[kept], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def _contains(item: Item, point: Array) -> bool:
    (local,) = transform(point[None], inverse(item.pose))
    return bool((item.mesh.vertices.min(axis=0) <= local).all() and (local <= item.mesh.vertices.max(axis=0)).all())


def _moved(before: Pose, now: Pose) -> bool:
    return bool(np.linalg.norm(now[:3, 3] - before[:3, 3]) > _MOVED_M or rotation_angle_deg(before, now) > _MOVED_DEG)


def _still_offered(sent: Array, offered: Array) -> bool:
    if not len(sent) or not len(offered):
        return len(sent) == len(offered)
    return bool((np.abs(sent[:, None] - offered).max(axis=(2, 3)).min(axis=1) < 1e-6).all())
