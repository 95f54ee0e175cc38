"""Running an evaluation on all cores, and writing its results."""

import json
import uuid
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path

from joblib import Parallel, delayed

from turnsight.evaluation import layout
from turnsight.evaluation.cases import Case, Cases, recordings_in
from turnsight.evaluation.exports import write_bags, write_bop_results
from turnsight.evaluation.journal import Journal, open_journal
from turnsight.evaluation.matching import Record
from turnsight.evaluation.plan import Plan
from turnsight.evaluation.report import report_page
from turnsight.evaluation.truth import bop_numbers, truth_table
from turnsight.evaluation.worker import process
from turnsight.finding import load_models
from turnsight.sources.files import naming, read_text, write_atomically
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, silent

_BATCH = 4  # Frames for each task. More would save little, and make the progress jerky.


def evaluate(
    plan: Plan,
    out: Path | str,
    *,
    overwrite: bool = False,
    compare: Path | str | None = None,
    with_bag: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Record:
    """Carry out a plan, or continue it, with its results in a folder. Returns what `summary.json` holds.

    The frames go to joblib's current backend, so `joblib.parallel_config("dask")` spreads them over a cluster.
    """
    names, out = [model.name for model in load_models(plan.models)], Path(out)
    recordings = _recordings(plan, names)
    compared = None if compare is None else _earlier_summary(Path(compare))
    description = plan.description() | {"recordings": {str(path): _state(path, plan) for path in recordings}}
    with open_journal(out, description, recordings, overwrite) as journal:
        _examine(journal, recordings, names, plan, jobs, progress)
        if not journal.tally.frames:
            journal.clear()
            raise Error(journal.tally.problems[0])
        numbers = bop_numbers(names, plan.truth_ids)
        numbers |= zip((name for name in names if name not in numbers), count(max(numbers.values(), default=0) + 1))
        summary = journal.tally.summary() | {"plan": description, "bop_numbers": numbers}
        summary |= {"compared": compared} if compared else {}
        write_atomically(out / layout.SUMMARY, json.dumps(summary, indent=1).encode())
        write_bop_results(out, journal.records, numbers)
        write_atomically(out / layout.REPORT, report_page(summary, journal.worst))
        if with_bag:
            write_bags(out, journal.records())
    return summary


def _examine(
    journal: Journal, recordings: list[Path], names: list[str], plan: Plan, jobs: int | None, progress: Progress
) -> None:
    """Add the frames that the journal lacks."""
    first = recordings.index(Path(journal.last_source)) if journal.last_source else 0
    cases, run_id = Cases(recordings[first:], names, plan, journal.done_in_last), uuid.uuid4().hex
    before = journal.tally.frames
    tasks = (delayed(process)(plan, run_id, batch) for batch in _batches(cases))
    for results in Parallel(n_jobs=jobs or -1, return_as="generator", batch_size=1)(tasks):
        journal.add(results)
        progress("Evaluating", journal.tally.frames, max(before + cases.expected(), journal.tally.frames))


def _recordings(plan: Plan, names: list[str]) -> list[Path]:
    found = [each for path in plan.inputs for each in recordings_in(Path(path).expanduser().resolve())]
    if not found:
        raise Error(f"{plan.inputs[0]}: The folder holds no bag, video, BOP scene or picture: give one that does.")
    if plan.truth and len(found) > 1:
        raise Error("--truth labels one recording, but there are several: put a truth.csv in each one's folder.")
    if unknown := set(plan.truth_ids) - set(names):
        raise Error(f"No model is called {min(unknown)!r}: give --truth-id one of {', '.join(names)}.")
    return list(dict.fromkeys(found))


def _state(recording: Path, plan: Plan) -> list[int]:
    """Changes when the recording or its truth does, so that old results are never passed off as its own."""
    with naming(recording):
        paths = [*recording.glob("*"), *recording.glob("rgb/*"), recording, truth_table(recording, plan)]
        # Reading an SQLite bag may touch the files of its journal.
        stats = [path.stat() for path in paths if path and path.is_file() and not path.name.endswith(("-shm", "-wal"))]
    return [sum(stat.st_size for stat in stats), max((stat.st_mtime_ns for stat in stats), default=0)]


def _earlier_summary(path: Path) -> Record:
    path = path / layout.SUMMARY if path.is_dir() else path
    try:
        summary = json.loads(read_text(path, limit_mb=100))
        return {"name": str(path.parent)} | {
            key: summary[key] for key in ("measures", "objects", "precision_by_recall")
        }
    except (KeyError, TypeError, ValueError):
        raise Error(f"{path}: The file is not a run's summary: give the --out of a finished run.") from None


def _batches(cases: Iterable[Case | Record]) -> Iterator[list[Case | Record]]:
    remaining = iter(cases)
    while batch := list(islice(remaining, _BATCH)):
        yield batch
