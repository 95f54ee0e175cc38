"""Reading and writing files, with failures that name the file."""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from turnsight_imaging.errors import Error

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class DiskFullError(Error):
    """A write found no room. That is no fault of the input, so it must not be passed over as a bad one is."""


class TakenError(Error):
    """A file that was to be new exists."""

    def __init__(self, message: str = "The file exists already: choose another path, or ask to overwrite it.") -> None:
        super().__init__(message)


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put a file's name before any `Error`, and turn the system's own failures into one."""
    try:
        yield
    except Error as error:
        kind = type(error) if isinstance(error, DiskFullError | TakenError) else Error
        raise kind(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from None
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise DiskFullError(f"{path}: {error.strerror}: make room there, or write to another disk.") from None
        raise Error(f"{path}: {error.strerror or error}: check the path and its permissions.") from None


def read_text(path: Path, limit_mb: int) -> str:
    """A UTF-8 file's text. Bytes of another encoding become U+FFFD."""
    with naming(path):
        if path.stat().st_size > limit_mb * 10**6:
            raise Error(f"The file is past the limit of {limit_mb} MB for its kind: check that it is the right one.")
        return path.read_text("utf-8-sig", "replace")


def write_atomically(path: Path, content: bytes, overwrite: bool = True) -> None:
    """Write a file so that a crash or a full disk leaves either the old one or the new one."""
    with staged(path, overwrite) as partial:
        partial.write_bytes(content)


@contextmanager
def staged(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """A hidden place at which to write a file or a new folder. It moves to the path only once it is whole.

    Without `overwrite`, just one of any number of writers gets the path, and the others a `TakenError`.
    """
    partial = path.parent / f".{uuid.uuid4().hex}.partial" / path.name
    with naming(path):
        try:
            partial.parent.mkdir(parents=True)
            yield partial
            for each in filter(Path.is_file, partial.parent.rglob("*")):
                with each.open("r+b") as file:
                    os.fsync(file.fileno())
            if not overwrite:
                _claim(partial, path)
            partial.replace(path)
        finally:
            shutil.rmtree(partial.parent, ignore_errors=True)


def _claim(partial: Path, path: Path) -> None:
    """Take a free name in one step. A link is best, since no reader then meets an empty file."""
    try:
        try:
            path.hardlink_to(partial)
        except OSError:  # FAT and some network shares have no links. If the name is taken, this fails too.
            path.touch(exist_ok=False)
    except FileExistsError:
        raise TakenError from None


@contextmanager
def sole_writer(folder: Path, wait_s: float = 0) -> Iterator[None]:
    """Keep other writers out of a folder. The system lifts the lock if the program dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".turnsight.lock", timeout=wait_s)
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise Error("Another run is writing to this folder: wait for it to end, or give another.") from None
    try:
        yield
    finally:
        lock.release()


def check_writable(folder: Path) -> None:
    """Make the folder if need be, and refuse one that takes no files, before long work is done for it."""
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()


def listing(folder: Path) -> list[Path]:
    """What a folder shows, with 2 before 10. Hidden files, such as macOS's `._*`, are left out."""
    with naming(folder):
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name.casefold()), path.name
