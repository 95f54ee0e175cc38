"""Finding the recordings, and streaming their frames with their truth."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from turnsight.evaluation.layout import is_run
from turnsight.evaluation.matching import Record
from turnsight.evaluation.plan import Plan
from turnsight.evaluation.truth import Truth, labels_for
from turnsight.sources import Frame, bop, read_frames
from turnsight.sources.files import DiskFullError, listing, naming
from turnsight.sources.kinds import bag_files, is_video
from turnsight.sources.picture_files import is_picture
from turnsight_imaging.errors import Error

_MOST_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Case:
    """A frame to detect in. `in_sequence` says that it follows the one before it closely in time."""

    source: Path
    frame: Frame
    truths: list[Truth] | None
    in_sequence: bool


def recordings_in(path: Path, levels: int = _MOST_LEVELS) -> list[Path]:
    """The bags, videos, BOP scenes and folders of pictures at or below a path."""
    with naming(path):
        path.stat()
    files = bag_files(path)
    # The parts of one split bag differ only in their numbers.
    if (
        not path.is_dir()
        or bop.is_scene(path)
        or len({file.name.rpartition("_")[0] or file.name for file in files}) == 1
    ):
        return [path]
    entries = listing(path)
    found = [path] if not files and any(map(is_picture, entries)) else []
    for entry in entries:
        if entry.is_dir():
            is_data = not is_run(entry) and not (entry / "models_info.json").exists()
            found += recordings_in(entry, levels - 1) if levels and is_data else []
        elif is_video(entry) or bag_files(entry) == [entry]:
            found.append(entry)
    return found


class Cases:
    """Yields the recordings' cases, and a record for each problem on the way. A bad recording stops only itself."""

    def __init__(self, recordings: list[Path], names: list[str], plan: Plan, done_in_first: int = 0) -> None:
        self._recordings, self._names, self._plan, self._skipped = recordings, names, plan, done_in_first
        self._sizes = {path: _size(path) for path in recordings}
        self._frames_opened, self._bytes_opened = 0, 0

    def expected(self) -> int:
        """How many frames there will be, supposing that the recordings to come are like those so far."""
        return round(self._frames_opened * sum(self._sizes.values()) / max(self._bytes_opened, 1)) - self._skipped

    def __iter__(self) -> Iterator[Case | Record]:
        for index, path in enumerate(self._recordings):
            with _warnings() as notes:
                try:
                    with naming(path):
                        yield from islice(self._cases(path), 0 if index else self._skipped, None)
                except DiskFullError:
                    raise
                except Error as error:
                    yield {"source": str(path), "error": str(error)}
            yield from ({"source": str(path), "note": note} for note in notes)

    def _cases(self, path: Path) -> Iterator[Case]:
        frames = read_frames(path, self._plan.reading, with_motion=True)
        self._frames_opened += frames.total
        self._bytes_opened += self._sizes[path]
        labels = labels_for(path, frames, self._names, self._plan)
        for frame in frames:
            yield Case(path, frame, labels(frame), in_sequence=not isinstance(frames.source, list))


def _size(path: Path) -> int:
    files = (path / "rgb" if (path / "rgb").is_dir() else path).glob("*") if path.is_dir() else [path]
    return 1 + sum(file.stat().st_size for file in files if file.is_file())


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Collects what the sources warn of, such as a bag that is cut short."""
    notes: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notes.append(record.getMessage())

    log, collector = logging.getLogger("turnsight.sources"), Collector(logging.WARNING)
    log.addHandler(collector)
    try:
        yield notes
    finally:
        log.removeHandler(collector)
