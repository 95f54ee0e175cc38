"""Folders of photographs, with their angles in the names or in a `views.csv`."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np

from turnsight.sources.files import listing
from turnsight.sources.picture_files import pictures_in, read_cut_out, read_mask
from turnsight.sources.tables import Row, read_table
from turnsight_imaging.errors import Error
from turnsight_imaging.view import View

_NAME_AND_ANGLE = re.compile(r"(?P<name>.*?)(?:^|[_ ]+|-)(?P<angle>[+-]?\d+(?:[.,]\d+)?)(?:°|_?deg)?", re.I)
_OTHER_WAYS = "list the angles in a views.csv, or give the turn between pictures with --step-deg"


@dataclass(frozen=True)
class Photograph:
    """A view that has not been read yet."""

    path: Path
    azimuth_deg: float
    elevation_deg: float = 0.0
    mask_path: Path | None = None

    def read(self) -> View:
        """The view, with a mask if a file or transparency gives one."""
        picture, mask = read_cut_out(self.path)
        if self.mask_path:
            mask = read_mask(self.mask_path, picture)
        return View(picture, mask, self.azimuth_deg, self.elevation_deg, label=str(self.path))


def photographs_in(folder: Path, step_deg: float | None = None) -> list[Photograph]:
    """A folder's photographs and their angles: from the step if given, else from `views.csv`, else the names."""
    if step_deg is None and (table := _table_in(folder)):
        return photographs_listed(table)
    paths = pictures_in(folder)
    if not paths:
        raise Error("The folder holds no PNG, JPEG, TIFF, PGM, BMP or WebP pictures: give the one with the views.")
    if step_deg == 0:
        raise Error("The step is 0 degrees: give the turn from one picture to the next.")
    angles = _angles_in_names(paths) if step_deg is None else [index * step_deg for index in range(len(paths))]
    photographs = [Photograph(path, angle % 360) for path, angle in zip(paths, angles, strict=True)]
    return sorted(photographs, key=lambda photograph: photograph.azimuth_deg)


def lacks_angles(folder: Path) -> bool:
    """Whether a folder holds pictures, but neither a table nor names that give their angles."""
    if _table_in(folder) or not (paths := pictures_in(folder)):
        return False
    try:
        _angles_in_names(paths)
    except Error:
        return True
    return False


def _table_in(folder: Path) -> Path | None:
    return next((path for path in listing(folder) if path.name.lower() == "views.csv"), None)


def photographs_listed(table: Path) -> list[Photograph]:
    """The photographs in a table with the columns file and azimuth_deg, and optionally elevation_deg and mask."""
    finder, photographs = FileFinder(table.parent), []
    for row in read_table(table, ["file", "azimuth_deg"]):
        azimuth_deg, elevation_deg = row.number("azimuth_deg"), row.number("elevation_deg", 0.0)
        if abs(elevation_deg) > 90:
            raise Error(f"{row.place}: elevation_deg is {elevation_deg:g}: give an angle from -90 to 90.")
        if abs(azimuth_deg) > 3600:
            raise Error(f"{row.place}: azimuth_deg is {azimuth_deg:g}: give an angle from -3600 to 3600.")
        mask_path = finder.find(row, "mask") if row.text("mask") else None
        photographs.append(Photograph(finder.find(row, "file"), azimuth_deg % 360, elevation_deg, mask_path))
    if not photographs:
        raise Error(f"{table}: The table lists no views: add a row for each picture.")
    return sorted(photographs, key=lambda photograph: (photograph.elevation_deg, photograph.azimuth_deg))


class FileFinder:
    """Finds the files that a table names, as Windows and macOS would: in any letter case and with either slash."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._contents = cache(lambda folder: {folded(path.name): path for path in listing(folder)})

    def find(self, row: Row, column: str) -> Path:
        """The file that a cell names, relative to the table."""
        path = self._folder
        for part in PureWindowsPath(row.text(column)).as_posix().split("/"):
            exact = path / (part or "/")
            path = exact if exact.exists() or not path.is_dir() else self._contents(path).get(folded(part), exact)
        if not path.is_file():
            cure = "save the table as CSV in UTF-8" if "\ufffd" in path.name else "correct the name, or remove the row"
            raise Error(f"{row.place}: There is no file {row.text(column)!r}: {cure}.")
        return path


def folded(name: str) -> str:
    """A name without the differences that people don't see or mean: letter case, and how accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()


def _angles_in_names(paths: list[Path]) -> list[float]:
    names, angles = set(), []
    for path in paths:
        match = _NAME_AND_ANGLE.fullmatch(path.stem.strip())
        if not match:
            raise Error(f"{path}: The name holds no angle: name it like duck__45.png, move it away, {_OTHER_WAYS}.")
        names.add(folded(match["name"]))
        angles.append(float(match["angle"].replace(",", ".")))
    if len(names) > 1:
        first, second, *_ = sorted(names)
        raise Error(
            f"The names differ in more than the angle, as {first!r} and {second!r} do: "
            f"keep one object in a folder, {_OTHER_WAYS}."
        )
    if _may_count_pictures(angles):
        raise Error(
            f"The numbers in the names, {min(angles):g} to {max(angles):g}, may count pictures and not degrees: "
            f"{_OTHER_WAYS}."
        )
    return angles


def _may_count_pictures(numbers: list[float]) -> bool:
    """True for a camera's IMG_0001 onwards, and for COIL-20's 0 to 71, even with some left out."""
    values = np.unique(numbers)
    if np.abs(values).max() > 360:
        return True
    if len(values) < 2 or (values % 1).any():
        return False
    step, span = np.median(np.diff(values)), np.ptp(values)
    return bool((step < 2 and span < 355) or (step < 5 and span < 180))
