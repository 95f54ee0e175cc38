"""Writing views to disk as they come: of the empty cell once, and of each object beside those."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from turnsight.cell.settings import Sampling
from turnsight.sources import bop
from turnsight.sources.files import listing, naming, write_atomically
from turnsight_imaging.arrays import Array
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import transform
from turnsight_imaging.view import View

# A robot returns to a place better than this, and segmentation bears this much.
_SAME_PLACE_PX = 2.0
_PROBES_M = 0.05 * np.vstack([np.eye(3), -np.eye(3)])
_RECORD_IT = "take the object away and send a sample goal with empty_cell, or set plain_backdrop"


class NoEmptyCell(Error):
    """There is no picture to cut the object out against."""


class Recorded(NamedTuple):
    """The folders of a finished recording."""

    scene: Path
    checks: Path | None
    negatives: list[Path]


class EmptyRecording:
    """A recording of the empty cell. It stays hidden, and the last one stays in force, until it is whole."""

    def __init__(self, settings: Sampling) -> None:
        self._writer = bop.SceneWriter(Path(settings.empty_cell).expanduser().absolute() / f".{time.time_ns()}")
        self.count = 0

    def add(self, view: View, stamp: float, check: bool) -> None:
        """Record a view."""
        self._writer.add(view, stamp=stamp)
        self.count += 1

    def finish(self) -> Recorded:
        """Put it in force."""
        hidden = self._writer.folder
        with naming(hidden):
            scene = hidden.rename(hidden.with_name(hidden.name[1:]))
        return Recorded(scene, None, [scene / "rgb"])


class ObjectRecording:
    """A BOP scene of an object, with the empty cell's picture for each view, and a scene of checks inside it."""

    def __init__(self, folder: str, settings: Sampling) -> None:
        path, store = Path(folder).expanduser(), Path(settings.empty_cell).expanduser()
        if not path.is_absolute() or (path.exists() and listing(path)):
            raise Error(f"{folder!r} is not the absolute path of a new or empty folder: give one.")
        needs_empty_cell = not (settings.plain_backdrop or settings.mat_bar_mm)
        recordings = [*filter(bop.is_scene, listing(store))] if needs_empty_cell and store.is_dir() else []
        if needs_empty_cell and not recordings:
            raise NoEmptyCell(f"The empty cell has not been recorded: {_RECORD_IT}.")
        self._empties = bop.shots_in(recordings[-1]) if recordings else []
        self._places = np.array([_place(shot.camera, shot.pose) for shot in self._empties])
        self._scene, self._checks = bop.SceneWriter(path, settings.mat_bar_mm or None), bop.SceneWriter(path / "checks")

    @property
    def count(self) -> int:
        """The views to teach from so far."""
        return len(self._scene)

    def add(self, view: View, stamp: float, check: bool) -> None:
        """Record a view with a camera and a pose."""
        writer, empty = self._checks if check else self._scene, None
        if self._empties:
            assert isinstance(view.camera, Camera) and view.pose is not None
            shifts_px = np.abs(self._places - _place(view.camera, view.pose)).max(axis=(1, 2))
            if shifts_px.min() > _SAME_PLACE_PX:
                raise NoEmptyCell(f"The empty cell was recorded from other places than this view: {_RECORD_IT}.")
            empty, source = f"{bop.EMPTY}/{len(writer):06d}.png", self._empties[shifts_px.argmin()].path
            with naming(source):
                write_atomically(writer.folder / empty, source.read_bytes())
        writer.add(view, empty, stamp)

    def finish(self) -> Recorded:
        """Where it all is."""
        scene = self._scene.folder
        return Recorded(
            scene, self._checks.folder if len(self._checks) else None, [scene / bop.EMPTY] * bool(self._empties)
        )


def _place(camera: Camera, pose: Array) -> Array:
    """Pixels that move with any change of the pose or the zoom."""
    return camera.project(transform(_PROBES_M, pose))
