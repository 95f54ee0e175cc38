"""Where the sampler takes its pictures, with whichever parts the cell has."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from turnsight.cell.settings import Sampling
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import direction, transform, viewpoint

_CHECKS_A_RING = 2
# The object's middle must lie this share of the picture inside its edges.
_MARGIN = 0.2
# For each elevation over the mat: how far the camera steps aside, and its relative distance. Turns about one axis,
# or one distance, would leave its mount open.
_MAT_VIEWS = {40.0: (0.0, 1.1), 55.0: (-35.0, 0.85), 65.0: (35.0, 1.0)}
_MAT_FIELD_M = 0.24


@dataclass(frozen=True)
class Abilities:
    """What can move. With `waypoints` None the arm is free, and with 0 it stays."""

    waypoints: int | None = 0
    turntable: bool = False
    focal_range_px: tuple[float, float] | None = None


@dataclass(frozen=True)
class Station:
    """One picture's place. None leaves that part as it is. A `check` is kept out of teaching, to test the model."""

    view_deg: tuple[float, float] | None = None
    waypoint: int | None = None
    focal_px: float | None = None
    turn_deg: float | None = None
    check: bool = False
    distance_m: float | None = None


def stations(can: Abilities, settings: Sampling) -> list[Station]:
    """The whole recording in order, with the turntable as the fastest wheel and the arm as the slowest."""
    focals = _focals(can, settings) or (None,)
    if can.waypoints is None:
        places = [Station(view_deg=(settings.azimuth_deg, up)) for up in settings.elevations_deg]
    else:
        places = [Station(waypoint=number) for number in range(can.waypoints)] or [Station()]
    rings = [replace(place, focal_px=focal) for place, focal in product(places, focals)]
    if not can.turntable and can.waypoints is not None:
        return rings
    planned = []
    for number, ring in enumerate(rings):
        # Staggered rings see more of the outline than aligned ones.
        steps = _ring(settings.turns, stagger=number / len(rings))
        if can.turntable:
            planned += [replace(ring, turn_deg=turn, check=check) for turn, check in steps]
        elif ring.view_deg:
            # An arm can't wind round for ever, so every other ring runs backwards.
            first, up = ring.view_deg[0] - 180, ring.view_deg[1]
            planned += [
                replace(ring, view_deg=(first + turn, up), check=check) for turn, check in steps[:: (-1) ** number]
            ]
    return planned


def mat_stations(can: Abilities, settings: Sampling, shorter_side_px: int) -> list[Station]:
    """Stations for calibration: at the widest zoom too, from far enough to see the mat, and from more sides."""
    focals = tuple(sorted({can.focal_range_px[0], *_focals(can, settings)})) if can.focal_range_px else ()
    fewer = replace(
        settings, turns=4 if can.turntable else 8, elevations_deg=tuple(_MAT_VIEWS), focal_lengths_px=focals
    )
    planned = []
    for each in stations(can, fewer):
        if each.view_deg:
            (azimuth_deg, up), (aside_deg, share) = each.view_deg, _MAT_VIEWS[each.view_deg[1]]
            distance_m = max(settings.distance_m, _MAT_FIELD_M * (each.focal_px or 0) / shorter_side_px)
            each = replace(each, view_deg=(azimuth_deg + aside_deg, up), distance_m=share * distance_m)
        planned += [] if each.check else [each]
    return planned


def _focals(can: Abilities, settings: Sampling) -> tuple[float, ...]:
    return (settings.focal_lengths_px or (sum(can.focal_range_px) / 2,)) if can.focal_range_px else ()


def _ring(turns: int, stagger: float) -> list[tuple[float, bool]]:
    """Rising angles, and whether each is a check. The checks lie midway between two others."""
    checks = [int((each + stagger) * turns / _CHECKS_A_RING) + 0.5 for each in range(_CHECKS_A_RING)]
    return [(360 * (step + stagger) / turns, step in checks) for step in sorted([*range(turns), *checks])]


def is_in_view(camera: Camera, size: tuple[int, int], pose: Pose, settings: Sampling) -> bool:
    """Whether the object's middle is well inside a picture of (width, height)."""
    middle = transform(np.array([[0, 0, settings.aim_height_m]]), pose)[0]
    return bool(middle[2] > 0 and (np.abs(camera.project(middle) / size - 0.5) < 0.5 - _MARGIN).all())


class Coverage:
    """The directions from which a passive recording has seen the object, and those that it still wants."""

    def __init__(self, settings: Sampling) -> None:
        step_deg = 360 / settings.turns
        self._wanted_deg = np.array(list(product(np.arange(settings.turns) * step_deg, settings.elevations_deg)))
        self._seen = np.zeros((0, 3))
        self._new_below, self._covered_above = np.cos(np.radians([step_deg / 2, step_deg * 0.8]))
        self.total = len(self._wanted_deg)

    def add(self, pose: Pose) -> bool:
        """Count a view, unless it is too near an earlier one. Returns whether it counted."""
        seen = direction(*viewpoint(pose))
        is_new = bool((self._seen @ seen < self._new_below).all())
        if is_new:
            self._seen = np.vstack([self._seen, seen])
        return is_new

    def missing_deg(self) -> Array:
        """The (azimuth, elevation) of each wanted direction that no view is near."""
        nearest = (direction(*self._wanted_deg.T) @ self._seen.T).max(axis=1, initial=-1)
        return np.asarray(self._wanted_deg[nearest < self._covered_above])

    @property
    def done(self) -> int:
        """How many of the `total` wanted directions have a view."""
        return self.total - len(self.missing_deg())

    def describe(self) -> str:
        """The missing azimuths at each elevation, in words."""
        missing = self.missing_deg()
        rings = {up: " ".join(f"{turn:.0f}" for turn in missing[missing[:, 1] == up, 0]) for up in missing[:, 1]}
        return "Missing azimuths " + "; ".join(
            f"at {up:.0f} degrees up: {turns}" for up, turns in sorted(rings.items())
        )
