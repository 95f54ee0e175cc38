"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from turnsight_imaging.progress import Progress

_LOG_EVERY_S = 10.0


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A `Progress` that shows the current stage, with the time that it still needs. A total of 0 means unknown."""
    if not sys.stderr.isatty():
        yield _LogLines()
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    # Results that go to the same terminal are printed above the bar. Those that go to a pipe stay there.
    terminal, shared = console.Console(stderr=True, soft_wrap=True), sys.stdout.isatty()
    with progress.Progress(*columns, console=terminal, transient=True, redirect_stdout=shared) as bars:

        def report(stage: str, done: int, total: int) -> None:
            if bars.tasks and bars.tasks[0].description != stage:
                bars.remove_task(bars.task_ids[0])
            if not bars.tasks:
                bars.add_task(stage, total=total or None)
            bars.update(bars.task_ids[0], completed=done, total=total or None)

        yield report


class _LogLines:
    def __init__(self) -> None:
        self._stage, self._done_at_start, self._started, self._written = "", 0, 0.0, 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._done_at_start, self._started, self._written = stage, done, now, now
            click.echo(f"{stage}...", err=True)
        elif now - self._written > _LOG_EVERY_S and done > self._done_at_start:
            self._written = now
            left_s = (now - self._started) / (done - self._done_at_start) * (total - done)
            click.echo(f"{stage}: {done}" + (f" of {total}, about {left_s:.0f} s left" if total else ""), err=True)
