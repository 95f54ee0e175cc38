"""A run's folder, which takes each frame's record as it comes, so that an interrupted run can go on."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from turnsight.evaluation import layout
from turnsight.evaluation.exports import remove_result_bag
from turnsight.evaluation.layout import FRAMES, PLAN
from turnsight.evaluation.matching import Record
from turnsight.evaluation.tally import Tally
from turnsight.evaluation.worker import badness
from turnsight.sources.files import listing, naming, read_text, sole_writer, write_atomically
from turnsight_imaging.errors import Error

_WORST_KEPT = 12


class Journal:
    """The records so far, their tally, and the worst frames' pictures.

    Attributes:
        last_source: The recording that the last record is from.
        done_in_last: How many of its frames have a record.
        worst: (picture, record) for the worst frames, worst first.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.tally, self.worst = folder, Tally(), list[tuple[Path, Record]]()
        self.last_source, self.done_in_last, self._count = "", 0, 0

    def start(self, description: Record) -> None:
        """Begin a run, or continue the folder's if that has the same description."""
        plan, text = self.folder / PLAN, json.dumps(description, indent=1)
        if not plan.exists():
            write_atomically(plan, text.encode(), overwrite=False)
        elif read_text(plan, limit_mb=100) != text:
            raise Error(
                f"{self.folder}: The folder holds a run with other models, recordings or settings: "
                "give another --out, or --overwrite to replace it."
            )
        with naming(self.folder / FRAMES), (self.folder / FRAMES).open("ab") as file:
            whole_bytes = 0
            for line, record in self._lines():
                whole_bytes += len(line)
                self._take_in(record, b"")
            file.truncate(whole_bytes)

    def clear(self) -> None:
        """Remove what the run wrote, which its records tell, and nothing else."""
        folder = self.folder
        with naming(folder):
            for line, (_, record) in enumerate(self._lines(), 1):
                if badness(record):
                    layout.worst_picture(folder, line).unlink(missing_ok=True)
            for index, (source, _) in enumerate(groupby(self.records(), itemgetter("source"))):
                remove_result_bag(layout.result_bag(folder, index, source))
                if results := layout.toolkit_results(folder, source):
                    results.unlink(missing_ok=True)
            for name in layout.WORST, layout.BAGS:
                with suppress(OSError):  # It is missing, or holds the user's files.
                    (folder / name).rmdir()
            for name in layout.SUMMARY, layout.REPORT, layout.BOP_RESULTS, FRAMES, PLAN:
                (folder / name).unlink(missing_ok=True)

    def add(self, results: list[tuple[Record, bytes]]) -> None:
        """Append records, each with its picture if it has one."""
        for record, picture in results:
            if "frame" in record or (record.get("error") or record["note"]) not in self.tally.problems:
                self._append(json.dumps(record).encode() + b"\n")
                self._take_in(record, picture)

    def _append(self, line: bytes) -> None:
        """Write all of a line or none of it."""
        with naming(self.folder / FRAMES), (self.folder / FRAMES).open("ab", buffering=0) as file:
            whole_bytes = file.tell()
            try:
                while line:
                    line = line[file.write(line) :]
            except BaseException:
                file.truncate(whole_bytes)
                raise

    def records(self) -> Iterator[Record]:
        """The processed frames' records, read afresh."""
        return (record for _, record in self._lines() if "detections" in record)

    def _lines(self) -> Iterator[tuple[bytes, Record]]:
        """The lines up to the first that a crash cut short."""
        with suppress(FileNotFoundError), (self.folder / FRAMES).open("rb") as file:
            for line in file:
                try:
                    record = json.loads(line[: line.rindex(b"\n")])
                except ValueError:
                    return
                yield line, record

    def _take_in(self, record: Record, picture: bytes) -> None:
        self.tally.add(record)
        if record["source"] != self.last_source:
            self.last_source, self.done_in_last = record["source"], 0
        self.done_in_last += "frame" in record
        self._count += 1
        if badness(record) > (badness(self.worst[-1][1]) if len(self.worst) == _WORST_KEPT else 0):
            path = layout.worst_picture(self.folder, self._count)
            if picture:
                write_atomically(path, picture)
            self.worst = sorted([*self.worst, (path, record)], key=lambda each: -badness(each[1]))
            if len(self.worst) > _WORST_KEPT:
                self.worst.pop()[0].unlink(missing_ok=True)


@contextmanager
def open_journal(folder: Path, description: Record, recordings: Sequence[Path], overwrite: bool) -> Iterator[Journal]:
    """The journal of a folder that is new, empty or a run's. No other run can use the folder meanwhile."""
    if folder.is_dir() and listing(folder) and not layout.is_run(folder):
        raise Error(f"{folder}: The folder holds other files: give a new or empty one with --out.")
    if any(each.is_relative_to((folder / layout.WORST).resolve()) for each in recordings):
        raise Error(f"{folder}: The input is among this folder's results, which would be replaced: give another --out.")
    with sole_writer(folder):
        journal = Journal(folder)
        if overwrite:
            journal.clear()
        journal.start(description)
        yield journal
