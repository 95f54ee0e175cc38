"""The edge scan: the operators of the edge filters, which propose textured objects in a few milliseconds."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np

from gbf_recognition.filters import COLOUR_EDGES, GREY_EDGES, Filter
from gbf_recognition.peaks import Peak
from gbf_recognition.scan import Scanner
from turnsight.model.model import Finder, Model
from turnsight.recognition.cues.jets import COARSE, FINE, MEDIUM
from turnsight.recognition.hypothesis import Hypothesis, Placing, place
from turnsight.recognition.scene import Scene
from turnsight_imaging.rigid import rotation_about, rotation_angle_deg
from view_bubbles.virtual import bubble

# So many peaks are tried, however poor they look.
_FEWEST_PEAKS = 6
# A peak's other hits are tried if they score at least the first, within the second of its best, and are turned this
# far from those before.
_CHOICE_SCORE, _CHOICE_MARGIN, _CHOICES_APART_DEG, _MOST_CHOICES = -1.5, 2.5, 18, 6
# Clutter seldom scores this.
_STRONG_SCORE = 1.0
# A model with no more views than this has its finer graphs built in advance too. More would delay the start.
_FEW_VIEWS = 40
_KEPT_BYTES = 30_000_000


class EdgeScan:
    """Scans scenes for a fixed set of models."""

    def __init__(self, models: Sequence[Model], max_roll: float) -> None:
        self._models, self._max_roll = list(models), max_roll
        # Once it has freed a block this large, glibc keeps the frames' temporaries, and spares a tenth of the time.
        np.empty(_KEPT_BYTES, np.uint8)
        self._frames = 0

    def propose(self, scene: Scene, radii_px: tuple[float, float], faint: bool, each: int) -> list[Hypothesis]:
        """Starts within a range of radii, from at least `each` peaks a model. Unless `faint`, only strong ones."""
        self._frames += 1
        if self._frames == 2:
            self._build_graphs()
        placings = []
        for filter_, models, scanner in self._colour_scans if scene.in_colour else self._grey_scans:
            for peak in scanner.scan(scene.picture if filter_.colour else scene.grey, *radii_px, _FEWEST_PEAKS, each):
                if faint or peak.scores[0] >= _STRONG_SCORE:
                    placings += _placings(models[peak.operator], models[peak.operator].finders[filter_.name], peak)
        return place(scene, placings)

    def _build_graphs(self) -> None:
        """False candidates land on any view, so every frame would build a few. A lone picture needn't wait for all."""
        for model in self._models:
            levels = (COARSE, MEDIUM, FINE) if model.view_count <= _FEW_VIEWS else (COARSE,)
            for view, level in product(range(model.view_count), levels):
                bubble(model.bubbles, view, level).jets(0)

    @cached_property
    def _colour_scans(self) -> list[tuple[Filter, list[Model], Scanner]]:
        coloured = [model for model in self._models if COLOUR_EDGES.name in model.finders]
        grey = [model for model in self._models if model not in coloured]
        return self._scan(COLOUR_EDGES, coloured) + self._scan(GREY_EDGES, grey)

    @cached_property
    def _grey_scans(self) -> list[tuple[Filter, list[Model], Scanner]]:
        return self._scan(GREY_EDGES, self._models)

    def _scan(self, filter_: Filter, models: list[Model]) -> list[tuple[Filter, list[Model], Scanner]]:
        operators = [model.finders[filter_.name].operator for model in models]
        return [(filter_, models, Scanner(operators, self._max_roll))] if models else []


def _placings(model: Model, finder: Finder, peak: Peak) -> list[Placing]:
    """A peak's best hit, and those in other poses that score nearly as well."""
    poses, radii, taken = finder.poses[peak.centres], finder.radii[peak.centres], [0]
    close = np.count_nonzero(peak.scores >= max(peak.scores[0] - _CHOICE_MARGIN, _CHOICE_SCORE))
    if close > 1:
        turns = rotation_about(peak.windows[:close, 3:] * (0, 0, 1)) @ poses[:close, :3, :3]
        for hit, alike in enumerate((rotation_angle_deg(turns[:, None], turns) < _CHOICES_APART_DEG).tolist()):
            if len(taken) < _MOST_CHOICES and not any(alike[other] for other in taken):
                taken.append(hit)
    return [Placing(model, peak.windows[hit], poses[hit], radii[hit]) for hit in taken]
