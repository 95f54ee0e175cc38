"""The waypoints that the user taught. The arm goes only along the lines from each to the next."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from turnsight.cell.robot import Positions
from turnsight.sources.files import naming, read_text, write_atomically
from turnsight_imaging.errors import Error

# How far a joint may be from the taught lines when a motion starts: about a centimetre at an arm's length.
_ON_LINE = 0.01


class Waypoints:
    """A file that lists waypoints in the order taught, each as joint positions by name. It is read at every use."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> list[dict[str, float]]:
        """The waypoints. With no file there are none."""
        if not self.path.exists():
            return []
        with naming(self.path):
            try:
                entries = yaml.safe_load(read_text(self.path, limit_mb=1)) or []
                stops = [{name: float(position) for name, position in entry.items()} for entry in entries]
            except (yaml.YAMLError, AttributeError, RecursionError, TypeError, ValueError):
                raise Error("The file is not a list of joint positions by name: mend it, or delete it.") from None
            if not all(np.isfinite(list(stop.values())).all() for stop in stops):
                raise Error("A joint position is not finite: mend it, or delete the file.")
        return stops

    def add(self, positions: Positions) -> int:
        """Append a waypoint, and return its number."""
        stops = [*self.read(), dict(positions)]
        write_atomically(self.path, yaml.safe_dump(stops, default_flow_style=None, width=1000).encode())
        return len(stops) - 1

    def way(self, number: int, now: Positions, arm: Sequence[str], head: Sequence[str]) -> list[dict[str, float]]:
        """The waypoints to pass, up to the one of this number. The arm must be on a taught line."""
        stops = self.read()
        if number >= len(stops):
            raise Error(f"There are {len(stops)} waypoints: jog the arm, and call teach_waypoint at each.")
        if any(set(stop) != {*arm, *head} for stop in stops):
            raise Error(f"{self.path} was taught for other joints: delete it, and teach the waypoints again.")
        starts, here = np.array([[stop[name] for name in arm] for stop in stops]), np.array([now[n] for n in arm])
        lines = np.diff(starts, axis=0, append=starts[-1:])
        shares = np.clip(((here - starts) * lines).sum(axis=1) / ((lines**2).sum(axis=1) + 1e-18), 0, 1)
        on = np.flatnonzero(np.abs(starts + shares[:, None] * lines - here).max(axis=1) <= _ON_LINE)
        if not len(on):
            raise Error("The arm is not on the taught path: jog it to a waypoint, or teach this place as the next one.")
        place = min(on + shares[on], key=lambda each: abs(each - number))
        passed = range(int(place) + 1, number) if place < number else range(int(np.ceil(place)) - 1, number, -1)
        return [stops[index] for index in (*passed, number)]
