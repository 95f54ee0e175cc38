"""Which of the dense search's proposals are worth trying, given what has been found so far."""

import math
from collections.abc import Mapping, Sequence

from turnsight.model.model import Model
from turnsight.recognition.dense_search import Proposal
from turnsight.recognition.hypothesis import Hypothesis, radius_px
from turnsight.recognition.scene import Scene

# A model may fail so often, or so often where a best guess is wanted. Each copy that is found earns it another try.
_TRIES, _TRIES_FOR_A_GUESS = 3, 7
# Until it is found, a proposal needs this share of its best one's response.
_TRIED_SHARE = 0.6
# From then on it needs this share of the weakest response that led to a detection, or this many times the response
# of the clutter so far down its list.
_COPY_SHARE, _ABOVE_CLUTTER, _DOWN_THE_LIST = 0.85, 1.3, 4
# How far off the size of a proposal is, as the deviation of its log.
_SIZE_DOUBT = 0.45
# A proposal lies on a detection if it is within this many radii of its middle.
_ON_RADII = 0.6


class Schedule:
    """Hands out one frame's proposals."""

    def __init__(self, scene: Scene, proposals: Mapping[Model, Sequence[Proposal]], guessing: bool) -> None:
        self._scene, self._proposals, self._guessing = scene, proposals, guessing
        self._tries = _TRIES_FOR_A_GUESS if guessing else _TRIES
        self._tried: dict[Model, list[Proposal]] = {model: [] for model in proposals}

    def next_wave(self, settled: Sequence[Hypothesis]) -> list[Proposal]:
        """The proposals to try now: one for each model, or one for each copy of it that has been found."""
        found = {each: self._response_at(each) for each in settled if each.score >= each.model.threshold}
        wave = [each for model in self._proposals for each in self._next(model, found)]
        for each in wave:
            self._tried[each.model].append(each)
        return wave

    def _next(self, model: Model, found: Mapping[Hypothesis, float]) -> list[Proposal]:
        fruitful = [response for each, response in found.items() if each.model is model and response]
        if len(self._tried[model]) - len(fruitful) >= max(self._tries - bool(fruitful), len(fruitful)):
            return []
        responses = {each: each.response * self._suits_table(each) for each in self._proposals[model]}
        ranked = sorted(responses, key=responses.__getitem__, reverse=True)
        least = 0 if self._guessing else _TRIED_SHARE * max(responses.values(), default=0)
        if fruitful:
            clutter = ranked[len(fruitful) + _DOWN_THE_LIST :][:1]
            least = min([_COPY_SHARE * min(fruitful), *(_ABOVE_CLUTTER * responses[each] for each in clutter)])
        worthy = (each for each in ranked if responses[each] >= least and each not in self._tried[model])
        return [each for each in worthy if not self._is_explained(each, found)][: max(len(fruitful), 1)]

    def _response_at(self, hypothesis: Hypothesis) -> float:
        on_it = (each.response for each in self._proposals[hypothesis.model] if self._lies_on(each, hypothesis))
        return next(on_it, 0.0)

    def _is_explained(self, proposal: Proposal, found: Mapping[Hypothesis, float]) -> bool:
        """Another model's proposal on a detection is its rival, unless it responds far less."""
        under = (each for each in found if self._lies_on(proposal, each))
        return any(each.model is proposal.model or proposal.response < _COPY_SHARE * found[each] for each in under)

    def _lies_on(self, proposal: Proposal, hypothesis: Hypothesis) -> bool:
        middle = self._scene.camera_for(hypothesis.model).project(hypothesis.estimate.middle)
        radius = radius_px(self._scene, hypothesis)
        return math.dist(proposal.middle_px, middle) < _ON_RADII * radius and proposal.radius_px < 2 * radius

    def _suits_table(self, proposal: Proposal) -> float:
        """From a half to 1: whether a proposal is as large as its object would look there on the table."""
        model, table, camera = proposal.model, self._scene.table, self._scene.camera_for(proposal.model)
        if not (table and model.known_all_round):
            return 1.0
        distance = model.bubbles.radii.mean() * camera.focal_px / proposal.radius_px
        falling = max(-float(table.up @ camera.rays(proposal.middle_px)), 1e-3)
        stretch = max(table.offset - model.stable_sides[:, 3].mean(), 1e-3) / falling / distance
        return (1 + math.exp(-0.5 * (math.log(stretch) / _SIZE_DOUBT) ** 2)) / 2
