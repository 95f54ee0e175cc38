"""A run's folder, which takes each frame's record as it comes, so that an interrupted run can go on."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from turnsight.evaluation.cases import PLAN_FILE
from turnsight.evaluation.matching import Record
from turnsight.evaluation.tally import Tally
from turnsight.evaluation.worker import badness
from turnsight.sources.files import check_writable, listing, naming, read_text, write_atomically
from turnsight_imaging.errors import Error

FRAMES, WORST, BAGS = "frames.jsonl", "worst", "bags"
SUMMARY, REPORT, BOP_RESULTS = "summary.json", "report.html", "bop_results.csv"
_WORST_KEPT = 12


class Journal:
    """The records so far, their tally, and the worst frames' pictures.

    Attributes:
        last_source: The recording that the last record is from.
        done_in_last: How many of its frames have a record.
        worst: (picture, record) for the worst frames, worst first.
    """

    def __init__(self, folder: Path, description: Record, overwrite: bool) -> None:
        """Continues the run in the folder if that has the same description."""
        self.folder, self.tally, self.worst = folder, Tally(), list[tuple[Path, Record]]()
        self.last_source, self.done_in_last, self._count = "", 0, 0
        plan, text = folder / PLAN_FILE, json.dumps(description, indent=1)
        check_writable(folder)
        if not plan.exists() and listing(folder):
            raise Error(f"{folder}: The folder holds other files: give a new or empty one with --out.")
        if plan.exists() and not overwrite and read_text(plan, limit_mb=100) != text:
            raise Error(
                f"{folder}: The folder holds a run with other models, recordings or settings: "
                "give another --out, or --overwrite to replace it."
            )
        if overwrite:
            self.clear()
        write_atomically(plan, text.encode())
        with naming(folder / FRAMES), (folder / FRAMES).open("ab") as file:
            whole_bytes = 0
            for line, record in self._lines():
                whole_bytes += len(line)
                self._take_in(record, b"")
            file.truncate(whole_bytes)

    def clear(self) -> None:
        """Remove what a run wrote, and nothing else."""
        with naming(self.folder):
            for name in WORST, BAGS:
                shutil.rmtree(self.folder / name, ignore_errors=True)
            for name in FRAMES, SUMMARY, REPORT, BOP_RESULTS, PLAN_FILE:
                (self.folder / name).unlink(missing_ok=True)

    def add(self, results: list[tuple[Record, bytes]]) -> None:
        """Append records, each with its picture if it has one."""
        with naming(self.folder / FRAMES), (self.folder / FRAMES).open("a", encoding="ascii") as file:
            for record, picture in results:
                if "frame" in record or (record.get("error") or record["note"]) not in self.tally.problems:
                    self._take_in(record, picture)
                    file.write(json.dumps(record) + "\n")

    def records(self) -> Iterator[Record]:
        """The processed frames' records, read afresh."""
        return (record for _, record in self._lines() if "detections" in record)

    def _lines(self) -> Iterator[tuple[bytes, Record]]:
        """The lines up to the first that a crash cut short."""
        with (self.folder / FRAMES).open("rb") as file:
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
            path = self.folder / WORST / f"{self._count}.jpg"
            if picture:
                write_atomically(path, picture)
            self.worst = sorted([*self.worst, (path, record)], key=lambda each: -badness(each[1]))
            if len(self.worst) > _WORST_KEPT:
                self.worst.pop()[0].unlink(missing_ok=True)
