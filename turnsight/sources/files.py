"""Reading and writing files, with failures that name the file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from turnsight_imaging.errors import Error


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put a file's name before any `Error`, and turn the system's own failures into one."""
    try:
        yield
    except Error as error:
        raise Error(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from None
    except OSError as error:
        cure = "check the path, its permissions and the free space"
        raise Error(f"{path}: {error.strerror or error}: {cure}.") from None


def read_text(path: Path, limit_mb: int) -> str:
    """A UTF-8 file's text. Bytes of another encoding become U+FFFD."""
    with naming(path):
        if path.stat().st_size > limit_mb * 10**6:
            raise Error(f"The file is past the limit of {limit_mb} MB for its kind: check that it is the right one.")
        return path.read_text("utf-8-sig", "replace")


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a crash or a full disk leaves either the old one or the new one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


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
