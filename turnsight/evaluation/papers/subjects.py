"""The objects of the experiments: generated ones, the user's meshes, or the user's photographs."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from turnsight.evaluation import specimens
from turnsight.sources import read_views
from turnsight.sources.mesh import MESH_SUFFIXES
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_grey, as_picture
from turnsight_imaging.progress import Progress
from turnsight_imaging.rigid import viewpoint
from turnsight_imaging.view import View

_TEST_VIEWS = 30
_TURNS_DEG, _TEST_OFFSET_DEG, _RING_ELEVATION_DEG = np.arange(16) * 22.5, 10, 20


@dataclass(frozen=True, eq=False)
class Subject:
    """An object's grey views, each with its angles: those to learn from, and others to test on."""

    name: str
    views: list[View]
    tests: list[View]


def angles_of(view: View) -> tuple[float, float]:
    """A view's azimuth and elevation."""
    return (view.azimuth_deg or 0.0, view.elevation_deg) if view.pose is None else viewpoint(view.pose)


def ring_of(name: str) -> Subject:
    """Pauli's 16 turns, and the 16 that lie 10 degrees on. Of photographs, the nearest are taken."""
    if _is_photographed(name):
        views = _photographs(name)
        azimuths, elevations = np.array([angles_of(view) for view in views]).T
        level = elevations[np.abs(elevations - _RING_ELEVATION_DEG).argmin()]
        apart = np.abs((azimuths - _TURNS_DEG[:, None] + 180) % 360 - 180) + np.abs(elevations - level)
        taught = np.unique(apart.argmin(1))
        apart = np.abs((azimuths - _TEST_OFFSET_DEG - _TURNS_DEG[:, None] + 180) % 360 - 180) + np.abs(
            elevations - level
        )
        apart[:, taught] = np.inf
        return Subject(
            Path(name).name, [views[each] for each in taught], [views[each] for each in np.unique(apart.argmin(1))]
        )
    solid = specimens.centred_solid(name)
    turns, between = ([(turn + offset, _RING_ELEVATION_DEG) for turn in _TURNS_DEG] for offset in (0, _TEST_OFFSET_DEG))
    return Subject(solid.name, specimens.grey_views(solid, turns), specimens.grey_views(solid, between))


def hemisphere_of(name: str, grid_deg: float, progress: Progress) -> Subject:
    """Peters' grid, and 30 views from between its points. Of photographs, up to 30 are held out."""
    rng = np.random.default_rng(0)
    if _is_photographed(name):
        views = _photographs(name)
        order, held_out = rng.permutation(len(views)), min(_TEST_VIEWS, len(views) // 4)
        return Subject(
            Path(name).name, *([views[each] for each in sorted(part)] for part in (order[held_out:], order[:held_out]))
        )
    solid = specimens.centred_solid(name)
    tests = specimens.grey_views(solid, specimens.off_grid_angles(_TEST_VIEWS, rng))
    return Subject(solid.name, specimens.hemisphere_views(solid, grid_deg, progress), tests)


def _is_photographed(name: str) -> bool:
    return Path(name).exists() and Path(name).suffix.lower() not in MESH_SUFFIXES


def _photographs(name: str) -> list[View]:
    views = read_views(name)
    if len(views) < 32:
        raise Error(f"{name}: There are {len(views)} views, and the experiments need 32 or more: take more turns.")
    return [replace(view, image=as_grey(as_picture(view.image))) for view in views]
