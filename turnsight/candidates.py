"""Candidates: where the operators' scan says that objects may be, and in what poses."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gbf_recognition.filters import COLOUR_EDGES, GREY_EDGES
from gbf_recognition.scan import Peak, Scanner
from turnsight.model import Model
from turnsight.settings import Search
from turnsight.sighting import COARSE, Placing, Scene, Sighting, place
from turnsight_imaging.rigid import rotation_about, rotation_angle_deg
from view_bubbles.virtual import bubble

# The diameter of an object's circle, over the longer side of its box: at the least, and for a near square.
_SLIMMEST, _SQUAREST = 1.03, 1.35
# So many peaks are tried, however poor they look.
_FEWEST_PEAKS = 6
# A peak's other hits are tried too if they score within this much of its best, and this much in any case.
_CHOICE_MARGIN, _CHOICE_SCORE = 0.8, 2.0
_MOST_CHOICES, _CHOICES_APART_DEG = 5, 18


class Proposer:
    """Scans scenes for a fixed set of models."""

    def __init__(self, models: Sequence[Model], max_roll_deg: float) -> None:
        self._models, self._max_roll = list(models), float(np.radians(max_roll_deg))
        # False candidates land on any view, so every frame would otherwise build a few of these.
        for model in models:
            for view in range(model.view_count):
                bubble(model.bubbles, view, COARSE)

    def propose(self, scene: Scene, search: Search, each: int) -> list[Sighting]:
        """The poses that are worth trying in a scene, from at least `each` peaks a model."""
        largest = (search.max_size_px or max(scene.width, scene.height)) * _SQUAREST / 2
        placings = []
        for name, models, scanner in self._colour_scans if scene.in_colour else self._grey_scans:
            picture = scene.picture if name == COLOUR_EDGES.name else scene.grey
            peaks = scanner.scan(picture, search.min_size_px * _SLIMMEST / 2, largest, _FEWEST_PEAKS, each)
            placings += [placing for peak in peaks for placing in _placings(peak, models[peak.operator], name)]
        return place(scene, placings)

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


def _placings(peak: Peak, model: Model, filter_name: str) -> list[Placing]:
    """A peak's best hit, and those in other poses that fit nearly as well."""
    finder, taken = model.finders[filter_name], [0]
    close = np.count_nonzero(peak.scores >= max(peak.scores[0] - _CHOICE_MARGIN, _CHOICE_SCORE))
    if close > 1:
        turns = rotation_about(peak.windows[:close, 3:] * (0, 0, 1)) @ finder.poses[peak.centres[:close], :3, :3]
        for hit, alike in enumerate((rotation_angle_deg(turns[:, None], turns) < _CHOICES_APART_DEG).tolist()):
            if len(taken) < _MOST_CHOICES and not any(alike[other] for other in taken):
                taken.append(hit)
    return [
        Placing(
            model, peak.windows[hit], finder.poses[peak.centres[hit]], finder.radii[peak.centres[hit]], peak.scores[hit]
        )
        for hit in taken
    ]
