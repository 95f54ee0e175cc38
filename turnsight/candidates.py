"""Candidates: where the operators' scan says that objects may be, and in what poses."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gbf_recognition.filters import COLOUR_EDGES, GREY_EDGES
from gbf_recognition.scan import Peaks, Scanner
from turnsight.model import Model
from turnsight.settings import Search
from turnsight.sighting import Scene, Sighting, sightings_in_windows
from turnsight_imaging.rigid import rotation_angle_deg

# The diameter of an object's circle, over the longer side of its box: at the least, and for a near square.
_SLIMMEST, _SQUAREST = 1.03, 1.35
# The best peaks are each tried in several poses, at least this far apart.
_PEAKS_WITH_CHOICES, _CHOICES, _CHOICES_APART_DEG = 8, 3, 30


class Proposer:
    """Scans scenes for a fixed set of models."""

    def __init__(self, models: Sequence[Model], max_roll_deg: float) -> None:
        self._models, self._max_roll = list(models), float(np.radians(max_roll_deg))

    def propose(self, scene: Scene, search: Search, most: int, each: int) -> list[list[Sighting]]:
        """For each of the `most` best peaks, and at least `each` a model, the poses that are worth trying."""
        largest = (search.max_size_px or max(scene.width, scene.height)) * _SQUAREST / 2
        proposals = []
        for name, models, scanner in self._colour_scans if scene.in_colour else self._grey_scans:
            picture = scene.picture if name == COLOUR_EDGES.name else scene.grey
            peaks = scanner.scan(picture, search.min_size_px * _SLIMMEST / 2, largest, most, each)
            proposals += _sightings(scene, peaks, models, name)
        return proposals

    @cached_property
    def _colour_scans(self) -> list[tuple[str, list[Model], Scanner]]:
        coloured = [model for model in self._models if COLOUR_EDGES.name in model.finders]
        grey = [model for model in self._models if model not in coloured]
        return self._scan(COLOUR_EDGES.name, coloured) + self._scan(GREY_EDGES.name, grey)

    @cached_property
    def _grey_scans(self) -> list[tuple[str, list[Model], Scanner]]:
        return self._scan(GREY_EDGES.name, self._models)

    def _scan(self, name: str, models: list[Model]) -> list[tuple[str, list[Model], Scanner]]:
        operators = [model.finders[name].operator for model in models]
        return [(name, models, Scanner(operators, self._max_roll))] if models else []


def _sightings(scene: Scene, peaks: Peaks, models: Sequence[Model], name: str) -> list[list[Sighting]]:
    proposals: list[list[Sighting]] = [[] for _ in peaks.values]
    for owner in set(peaks.operators.tolist()):
        finder, own = models[owner].finders[name], np.flatnonzero(peaks.operators == owner)
        rows, columns = np.nonzero((own[:, None] < _PEAKS_WITH_CHOICES) | (np.arange(peaks.centres.shape[1]) == 0))
        centres, rolls = peaks.centres[own[rows], columns], peaks.rolls[own[rows], columns]
        windows = np.column_stack([peaks.circles[own[rows]], rolls])
        placed = sightings_in_windows(scene, models[owner], windows, finder.poses[centres], finder.radii[centres])
        poses = np.array([each.hypothesis.pose for each in placed])
        alike = ((rotation_angle_deg(poses[:, None], poses) < _CHOICES_APART_DEG) & (rows[:, None] == rows)).tolist()
        taken: list[int] = []
        for index, peak in enumerate(own[rows].tolist()):
            if len(proposals[peak]) < _CHOICES and not any(alike[index][other] for other in taken):
                proposals[peak].append(placed[index])
                taken.append(index)
    return proposals
