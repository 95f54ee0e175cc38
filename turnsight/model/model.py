"""What teaching makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from gbf_recognition.operator import Operator
from turnsight.model.shape import Mesh, Symmetries
from turnsight_imaging.arrays import Array
from turnsight_imaging.errors import Error
from view_bubbles.cover import Cover
from view_bubbles.representation import Representation

_LONGEST_NAME_BYTES = 200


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
    """

    name: str
    finders: Mapping[str, Finder]
    bubbles: Representation
    cover: Cover
    palettes: Array
    threshold: float
    mesh: Mesh | None = None
    symmetries: Symmetries = field(default_factory=Symmetries)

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
