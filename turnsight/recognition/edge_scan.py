"""Candidates: where the operators' scan says that objects may be, and in what poses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from gbf_recognition.filters import COLOUR_EDGES, GREY_EDGES, Filter
from gbf_recognition.peaks import Peak
from gbf_recognition.scan import Scanner
from turnsight.model.model import Finder, Model
from turnsight.recognition.hypothesis import COARSE, FINE, MEDIUM, Hypothesis, Placing, radius_px
from turnsight.recognition.scene import Scene
from turnsight.settings import Search
from turnsight_imaging.rigid import rotation_about, rotation_angle_deg
from view_bubbles.virtual import bubble

# The diameter of an object's circle, over the longer side of its box: at the least, and for a near square.
_SLIMMEST, _SQUAREST = 1.03, 1.35
# So many peaks are tried, however poor they look.
_FEWEST_PEAKS = 6
# Hits are tried as other poses if they score at least this, and are turned this far from those before.
_CHOICE_SCORE, _CHOICES_APART_DEG = -1.5, 18
# Clutter seldom scores this. A plain object does, in several poses, and the first few may all be wrong.
_STRONG_SCORE = 4.0
# A model with no more views than this has its finer graphs built in advance too. More would delay the start.
_FEW_VIEWS = 40
# A hypothesis accounts for the peaks that lie within this share of its radius.
_ACCOUNTED_RADII = 0.8
# A candidate is outshone by one that scores this much more, within this share of that one's radius.
_OUTSHINING, _ECHO_RADII = 3.0, 0.5
_KEPT_BYTES = 30_000_000


@dataclass(frozen=True, eq=False)
class Candidate:
    """A peak of one of a model's operators."""

    model: Model
    finder: Finder
    peak: Peak

    def is_outshone(self, others: Sequence["Candidate"]) -> bool:
        """Whether it lies on a far better candidate, of which it is then most likely an echo."""
        x, y = self.peak.windows[0, :2].tolist()
        better = (each.peak.windows[0] for each in others if each.peak.scores[0] > self.peak.scores[0] + _OUTSHINING)
        return any(math.hypot(at[0] - x, at[1] - y) < _ECHO_RADII * at[2] for at in better)

    def placings(self, margin: float, most: int, however_poor: bool) -> list[Placing]:
        """Its best hit, and up to `most` in all of those in other poses that score within a margin of it."""
        peak, poses, taken = self.peak, self.finder.poses[self.peak.centres], [0]
        least = peak.scores[0] - margin
        close = np.count_nonzero(peak.scores >= (least if however_poor else max(least, _CHOICE_SCORE)))
        if close > 1:
            turns = rotation_about(peak.windows[:close, 3:] * (0, 0, 1)) @ poses[:close, :3, :3]
            for hit, alike in enumerate((rotation_angle_deg(turns[:, None], turns) < _CHOICES_APART_DEG).tolist()):
                if len(taken) < most and not any(alike[other] for other in taken):
                    taken.append(hit)
        radii = self.finder.radii[peak.centres]
        return [Placing(self.model, peak.windows[hit], poses[hit], radii[hit], peak.scores[hit]) for hit in taken]


def unexplained(
    scene: Scene, candidates: Sequence[Candidate], untried: Sequence[Candidate], sure: Sequence[Hypothesis]
) -> list[Candidate]:
    """The strong or untried candidates that lie on none of the sure hypotheses."""
    circles = [(scene.camera_for(each.model).project(each.estimate.middle), radius_px(scene, each)) for each in sure]
    return [
        each
        for each in candidates
        if (each.peak.scores[0] >= _STRONG_SCORE or each in untried)
        and all(np.hypot(*(each.peak.windows[0, :2] - at)) > _ACCOUNTED_RADII * radius for at, radius in circles)
    ]


class Proposer:
    """Scans scenes for a fixed set of models."""

    def __init__(self, models: Sequence[Model], max_roll_deg: float) -> None:
        self._models, self._max_roll = list(models), float(np.radians(max_roll_deg))
        # Once it has freed a block this large, glibc keeps the frames' temporaries, and spares a tenth of the time.
        np.empty(_KEPT_BYTES, np.uint8)
        self._frames = 0

    def propose(self, scene: Scene, search: Search, each: int) -> list[Candidate]:
        """The candidates in a scene, with at least `each` for every model."""
        self._frames += 1
        if self._frames == 2:
            self._build_graphs()
        radii_px = (
            search.min_size_px * _SLIMMEST / 2,
            (search.max_size_px or max(scene.width, scene.height)) * _SQUAREST / 2,
        )
        candidates = []
        for filter_, models, scanner in self._colour_scans if scene.in_colour else self._grey_scans:
            for peak in scanner.scan(scene.picture if filter_.colour else scene.grey, *radii_px, _FEWEST_PEAKS, each):
                candidates.append(Candidate(models[peak.operator], models[peak.operator].finders[filter_.name], peak))
        return candidates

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
