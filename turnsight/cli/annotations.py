"""The folder of `detect --annotate`."""

from itertools import count
from pathlib import Path

import click

from turnsight.sources.files import TakenError, check_writable, naming, write_atomically
from turnsight.sources.picture_files import encoded
from turnsight_imaging.arrays import Image


class Annotations:
    """Saves each frame's picture under the frame's name, with a number if another picture has that name."""

    def __init__(self, folder: Path, overwrite: bool) -> None:
        """With `overwrite`, the pictures of earlier runs give way. Those of this run never do."""
        check_writable(folder)
        self._folder, self._overwrite, self._told = folder, overwrite, False
        self._used: set[Path] = set()

    def add(self, frame_name: str, picture: Image) -> None:
        """Save one."""
        stem, content = "_".join(Path(frame_name).parts).lstrip("/._"), encoded(picture, ".jpg")
        usual = path = self._folder / f"{stem}.found.jpg"
        numbers = count(2)
        while not self._place(path, content):
            path = self._folder / f"{stem}.{next(numbers)}.found.jpg"
        self._used.add(path)
        if path != usual and not self._told:
            self._told = True
            click.echo(f"{usual} exists, so the new picture is {path.name}. Others are numbered likewise.", err=True)

    def _place(self, path: Path, content: bytes) -> bool:
        """Whether the file now holds the picture. It may have done so already, after the same command."""
        if path in self._used:
            return False
        with naming(path):
            if path.is_file() and not self._overwrite:
                return path.read_bytes() == content
        try:
            write_atomically(path, content, self._overwrite)
        except TakenError:
            return False
        return True
