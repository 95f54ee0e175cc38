"""What a planner must be told to keep its scene true: which objects to add, move and remove."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from turnsight.grasping.memory import is_same
from turnsight.model.shape import Mesh
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import inverse, rotation_angle_deg, transform

# Smaller changes are the pose's own jitter, and would only make the planner rebuild its scene.
_MOVED_M, _MOVED_DEG = 0.002, 1.0
_CELLS = 10
# From the tool to an object's box. Within the first it is held. Within the second a pick may be under way, and the
# gripper hides it. A wider reach would keep an object that has gone in the planner's way for longer.
_HELD_M, _REACH_M = 0.01, 0.2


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
    """Remembers what was sent. An object that the tool has been inside is held, until it is seen elsewhere.

    In MoveIt, removing an object also forgets which collisions it is allowed, and leaves nothing to attach. Adding an
    attached one puts a twin into the gripper's way. So near the tool, an object that was sent only moves.
    """

    def __init__(self, grasp_count: int) -> None:
        self._grasp_count = grasp_count
        self._sent: dict[str, Item] = {}  # the one that has waited longest first
        self._held_at_s: dict[str, float] = {}
        self._outdated: set[str] = set()
        self._picked: dict[str, Item] = {}  # by name
        self._removals: dict[str, Item] = {}
        self._awaited: set[str] = set()

    def forget(self) -> None:
        """Add everything again, for a planner that has just started."""
        self._outdated = set(self._sent)

    def update(
        self, now_s: float, items: Sequence[Item], tool: Array | None, most: int | None = None
    ) -> list[tuple[str, Item]]:
        """The ADD, MOVE and REMOVE operations that follow from the objects known now, and the tool's position.

        With `most`, only so many of the most urgent are given. The others follow from later calls, if they still do.
        """
        present = {item.key: item for item in items}
        near = {key for key, item in (self._sent | present).items() if _gap_m(item, tool) < _REACH_M}
        self._note_holds(now_s, present, tool, near)
        free = {key: item for key, item in present.items() if key not in self._held_at_s}
        # An object whose track was lost comes back under another id, but the pick knows it by the old one.
        hidden = [item for key, item in self._sent.items() if key in near and key not in present]
        new = [it for key, it in free.items() if key not in self._sent and not any(is_same(it, old) for old in hidden)]
        for item in new:
            if item.key not in self._awaited:
                self._take_for_picked(item, present)
        self._awaited = {item.key for item in new}
        gone = {key: item for key, item in self._sent.items() if key not in {*present, *near, *self._held_at_s}}
        known = [(sent, free[key]) for key, sent in self._sent.items() if key in free]
        renewed = [item for sent, item in known if item.key not in near and self._is_outdated(sent, item)]
        moved = [replace(sent, pose=it.pose) for sent, it in known if it not in renewed and _moved(sent.pose, it.pose)]
        operations = [
            *(("REMOVE", item) for item in (gone | self._removals).values()),
            *(("ADD", replace(item, grasps=item.grasps[: self._grasp_count])) for item in new + renewed),
            *(("MOVE", item) for item in moved),
        ][:most]
        for operation, item in operations:
            self._record(operation, item)
        return operations

    def _note_holds(self, now_s: float, present: dict[str, Item], tool: Array | None, near: set[str]) -> None:
        for key, item in (self._sent | present).items():
            if _gap_m(item, tool) < _HELD_M:
                self._held_at_s[key] = max(now_s, self._held_at_s.get(key, now_s))
            elif key in present and key not in near and item.seen_s > self._held_at_s.get(key, np.inf):
                # The planner has put it down by its own reckoning. A sighting replaces that.
                del self._held_at_s[key]
                self._outdated.add(key)
        self._held_at_s = {key: at_s for key, at_s in self._held_at_s.items() if key in self._sent or key in present}

    def _take_for_picked(self, new: Item, present: dict[str, Item]) -> None:
        """A new object is taken to be a held one of its name that has since gone from where it was picked.

        It may be a copy, and the held one still attached, which MoveIt won't remove. So each new one tries again.
        """
        held = [key for key in self._held_at_s if key not in present and self._sent[key].name == new.name]
        if held:
            del self._held_at_s[held[0]]
            self._picked[new.name] = self._sent.pop(held[0])
        if (picked := self._picked.get(new.name)) and picked.key not in present:
            self._removals[picked.key] = picked

    def _is_outdated(self, sent: Item, item: Item) -> bool:
        return item.key in self._outdated or sent.mesh is not item.mesh or not _still_offered(sent.grasps, item.grasps)

    def _record(self, operation: str, item: Item) -> None:
        self._sent.pop(item.key, None)
        self._removals.pop(item.key, None)
        if operation != "MOVE":
            self._outdated.discard(item.key)
        if operation != "REMOVE":
            self._sent[item.key] = item


def light_mesh(mesh: Mesh) -> Mesh:
    """A few hundred triangles, by merging the vertices in each cell of a coarse grid."""
    cells = ((mesh.vertices - mesh.vertices.min(axis=0)) / np.ptp(mesh.vertices, axis=0).max() * _CELLS).astype(int)
    groups = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    # Each cell keeps its outermost vertex, so that the mesh doesn't shrink.
    order = np.lexsort((-np.linalg.norm(mesh.vertices - mesh.vertices.mean(axis=0), axis=1), groups))
    kept, faces = order[np.unique(groups[order], return_index=True)[1]], groups[mesh.faces]
    return Mesh(mesh.vertices[kept], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def _gap_m(item: Item, point: Array | None) -> float:
    """From an object's box to a point, which may be nowhere."""
    if point is None:
        return np.inf
    (local,), vertices = transform(point[None], inverse(item.pose)), item.mesh.vertices
    return float(np.linalg.norm(local - np.clip(local, vertices.min(axis=0), vertices.max(axis=0))))


def _moved(before: Pose, now: Pose) -> bool:
    return bool(np.linalg.norm(now[:3, 3] - before[:3, 3]) > _MOVED_M or rotation_angle_deg(before, now) > _MOVED_DEG)


def _still_offered(sent: Array, offered: Array) -> bool:
    if not len(sent) or not len(offered):
        return len(sent) == len(offered)
    return bool((np.abs(sent[:, None] - offered).max(axis=(2, 3)).min(axis=1) < 1e-6).all())
