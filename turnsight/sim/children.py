"""Child processes that never outlive this one. Linux only."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from turnsight_imaging.errors import Error

_PR_SET_PDEATHSIG = 1
_STOP_WAIT_S = 15


class Child:
    """A program with a log file. It has a session of its own, so Ctrl-C reaches it only by way of `stop_all`."""

    def __init__(self, name: str, command: list[str], log: Path) -> None:
        self._name, self._log, prctl = name, log, ctypes.CDLL(None).prctl
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("w") as file:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
                preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )

    def check(self) -> None:
        """Raise `Error` with its last words if it has ended."""
        if self.process.poll() is not None:
            lines = self._log.read_text(errors="replace").splitlines() or ["It said nothing."]
            raise Error(f"{self._name} ended, and its log is {self._log}: {lines[-1]}")


def stop_all(children: Iterable[Child]) -> None:
    """Ask each to end, along with its own children, and kill those that don't."""
    running = [child.process for child in children if child.process.poll() is None]
    for process in running:
        os.killpg(process.pid, signal.SIGTERM)
    for process in running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_WAIT_S)
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
