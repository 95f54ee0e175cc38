"""What teaching makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from gbf_recognition.operator import Operator
from turnsight.model.patterns import Patterns, learn_patterns
from turnsight.model.shape import Mesh, Symmetries, stable_sides
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import direction, rigid, rotation_about, spiral
from turnsight_imaging.silhouette import Silhouettes
from view_bubbles.cover import Cover
from view_bubbles.representation import Representation

USUAL_THRESHOLD = 0.5

_LONGEST_NAME_BYTES = 200
_WIDEST_GAP_DEG = 18


@dataclass(frozen=True, eq=False)
class Finder:
    """An operator, with the view that each of its M centres stands for.

    Attributes:
        operator: Pauli's operator.
        poses: (M, 4, 4): those centred views' cameras from the object.
        radii: (M,): the radii of the object's circle in them, in focal lengths.
    """

    operator: Operator
    poses: Array
    radii: Array


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """One taught object.

    Attributes:
        name: What its detections are called.
        finders: The operators that scan for it, by the names of their filters.
        bubbles: The view bubbles that verify a find, and give its pose.
        cover: Which taught views those are, how far they reach, and at what τ.
        palettes: (views, bins): the colours that it shows from each side, for `classify`.
        threshold: The lowest score that counts as a detection.
        mesh: Its visual hull. None if the views were not calibrated.
        symmetries: The motions that leave it looking the same.
        least_jets: How well the jets must agree, to rule out the look-alikes in its negatives. 0 if there were none.
        stored_patterns: Its `patterns`, if they are learned already.
    """

    name: str
    finders: Mapping[str, Finder]
    bubbles: Representation
    cover: Cover
    palettes: Array
    threshold: float = USUAL_THRESHOLD
    mesh: Mesh | None = None
    symmetries: Symmetries = field(default_factory=Symmetries)
    least_jets: float = 0.0
    stored_patterns: Patterns | None = None

    def __post_init__(self) -> None:
        check_name(self.name)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.view_count} views, {'metric' if self.metric else 'angles only'}>"

    @property
    def view_count(self) -> int:
        """How many views it keeps."""
        return len(self.bubbles.views)

    @property
    def metric(self) -> bool:
        """Whether it knows its size, and so can give a pose."""
        return self.bubbles.metric

    @cached_property
    def patterns(self) -> Patterns:
        """The operator on the pretrained filter. A model that was stored without it learns it now, from its views."""
        return self.stored_patterns or learn_patterns(self.bubbles)

    @cached_property
    def pattern_poses(self) -> Pose:
        """(T, 4, 4): the cameras from the object, as its typical patterns show it."""
        upright = np.array([view.pose for view in self.bubbles.views])[self.patterns.views]
        return np.asarray(rigid(rotation_about(self.patterns.rolls[:, None] * (0, 0, 1)), np.zeros(3)) @ upright)

    @cached_property
    def silhouettes(self) -> Silhouettes:
        """The outlines of its mesh, around the bubbles' centre."""
        assert self.mesh is not None
        return Silhouettes(
            (self.mesh.vertices - self.bubbles.centre).astype(np.float32), self.mesh.faces.astype(np.int32)
        )

    @cached_property
    def stable_sides(self) -> Array:
        """(K, 4): for each way that its mesh can rest, which way is up, and the height of the bubbles' centre."""
        assert self.mesh is not None
        heights = stable_sides(self.mesh)
        return np.column_stack([heights[:, :3], heights @ [*self.bubbles.centre, 1]])

    @cached_property
    def known_all_round(self) -> bool:
        """Whether it has a mesh that was carved from every side. One taught only from above reaches too far down."""
        nearest = np.abs(direction(*spiral(200)) @ self.bubbles.directions.T).max(1)
        return self.metric and bool(nearest.min() > np.cos(np.radians(_WIDEST_GAP_DEG)))

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """Write the model to one file. A file that is already there stays, unless `overwrite` is set."""
        from turnsight.model.file import save

        save(self, Path(path), overwrite)


def check_name(name: str) -> None:
    """Refuse a name that could not be the stem of a file in the model folder."""
    if not isinstance(name, str) or not name.strip():
        raise Error("The object has no name: give it one.")
    if not name.isprintable() or name.startswith(".") or "/" in name or "\\" in name:
        raise Error(f"The name {name!r} can't name a file: leave out slashes, control characters and a leading dot.")
    if len(name.encode()) > _LONGEST_NAME_BYTES:
        raise Error(f"The name is longer than {_LONGEST_NAME_BYTES} bytes: shorten it.")
