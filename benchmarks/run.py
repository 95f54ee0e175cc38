"""Measure Turnsight beside its peers, each on one thread. docs/benchmarks.md describes the suites."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import click
import cv2
import numpy as np
from peers import PEERS
from suites import SUITES, Suite
from threadpoolctl import threadpool_limits

import turnsight
from turnsight.evaluation.matching import completed, judge
from turnsight.evaluation.measures import shown
from turnsight.evaluation.plan import Scoring
from turnsight.evaluation.tally import Tally


class Turnsight:
    """The product at its defaults, through its public API."""

    def __init__(self, views: dict[str, list[turnsight.View]], max_views: int | None = None, **search: float) -> None:
        models = [turnsight.teach(taken, name, max_views=max_views) for name, taken in views.items()]
        recognizer = turnsight.Recognizer(models, **search)
        self.classify, self.detect = recognizer.classify, recognizer.detect
        self._tracker, self._stamps = turnsight.Tracker(recognizer), count(0, 1 / 30)

    def track(self, image: np.ndarray, camera: turnsight.Camera) -> list[turnsight.Detection]:
        return self._tracker.update(image, camera, next(self._stamps))


def measure(suite: Suite, method: str, every: int) -> Iterator[dict[str, Any]]:
    """Teach a method, such as `turnsight,max_views=45`, and score its answers to each group of questions."""
    kind, *pairs = method.split(",")
    options = suite.search | {name: json.loads(value) for name, value in (pair.split("=") for pair in pairs)}
    make, started = {"turnsight": Turnsight, **PEERS}[kind], time.perf_counter()
    solvers = {
        only: make({only: suite.views[only]} if only else suite.views, **options)
        for only in {question.only for question in suite.questions}
    }
    teaching_s = (time.perf_counter() - started) / len(suite.views)
    records = defaultdict(list)
    for group in dict.fromkeys(question.group for question in suite.questions):
        for question in [each for each in suite.questions if each.group == group][::every]:
            solver, size = solvers[question.only], question.image.shape[1::-1]
            started = time.perf_counter()
            found = (getattr(solver, suite.task, None) or solver.detect)(question.image, question.camera)
            record = {"ms": 1000 * (time.perf_counter() - started), "in_sequence": False}
            truths = [completed(truth, {}, question.camera, size) for truth in question.truths]
            found = found if isinstance(found, list) else [found]
            records[group].append(record | judge(found, truths, question.camera, size[0], Scoring()))
    for group, judged in records.items():
        yield {"group": group, "method": method, **_scores(suite, judged, kind), "teaching_s": teaching_s}


def _scores(suite: Suite, records: list[dict[str, Any]], kind: str) -> dict[str, float | None]:
    tally = Tally()
    for record in records:
        tally.add(record)
    summary = tally.summary()
    measures, times = summary["measures"], [record["ms"] for record in records]
    timing = {"median_ms": float(np.median(times)), "mean_ms": float(np.mean(times))}
    errors = [truth["viewpoint_deg"] for record in records for truth in record["truths"] if "viewpoint_deg" in truth]
    if errors:
        return {"mean_deg": float(np.mean(errors)), "median_deg": float(np.median(errors)), **timing}
    if suite.task == "classify":
        return {"wrong_percent": 100 * (1 - measures["recall"]), **timing}
    if kind != "turnsight":  # A peer has no threshold of its own, so it gets the best one in hindsight.
        curve = summary["precision_by_recall"]
        measures["f1"] = max(
            (2 * recall * precision / (recall + precision or 1) for recall, precision, _ in curve), default=0
        )
    names = "ap50", "f1", "ar_mssd", "median_rotation_deg", "median_translation_mm"
    return {name: measures[name] for name in names} | timing


def _table(rows: list[dict[str, Any]]) -> str:
    cells = [[value if isinstance(value, str) else shown(value) for value in row.values()] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in [list(rows[0]), ["---"] * len(rows[0]), *cells])


@click.command(help=__doc__)
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)))
@click.option("--method", "methods", multiple=True, help="turnsight or a peer. Repeatable.  [default: all that apply]")
@click.option("--every", default=1, type=click.IntRange(1), help="Answer one question in this many.")
@click.option("--seed", default=0, help="Another seed gives other questions.")
@click.option("--json", "in_json", is_flag=True, help="Print a line of JSON for each result, in place of tables.")
def main(suites: tuple[str, ...], methods: tuple[str, ...], every: int, seed: int, in_json: bool) -> None:
    cv2.setNumThreads(1)
    for name in suites or SUITES:
        click.echo(f"Rendering {name}...", err=True)
        suite, rows = SUITES[name](np.random.default_rng(seed)), []
        for method in methods or ("turnsight", *suite.peers):
            if method in PEERS and method not in suite.peers:
                continue
            if method == "line2d" and not hasattr(cv2, "linemod"):
                click.echo("Leaving out line2d: it needs 'opencv-contrib-python-headless<5'.", err=True)
                continue
            click.echo(f"Measuring {method}...", err=True)
            with threadpool_limits(1):
                rows += measure(suite, method, every)
        if rows:
            lines = (json.dumps({"suite": name, **row}) for row in rows)
            click.echo("\n".join(lines) if in_json else f"\n## {name}\n\n{_table(rows)}")


if __name__ == "__main__":
    main()
