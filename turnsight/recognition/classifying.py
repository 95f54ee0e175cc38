"""Telling which object a framed picture shows, and from where."""

from collections.abc import Sequence

import numpy as np

from turnsight.model.model import Model
from turnsight.model.palette import palette_likeness
from turnsight.recognition.hypothesis import Hypothesis, Placing, place
from turnsight.recognition.refining import COARSE_JETS, FINE_JETS, MEDIUM_JETS, best_fitting, improve, polish
from turnsight.recognition.scene import Scene
from view_bubbles.rough import rough_estimate

# Objects whose palettes fit within this much of the best are told apart by their bubbles, up to so many.
_ALIKE_IN_COLOUR, _ALIKE_IN_GREY, _MOST_ALIKE = 0.08, 0.3, 16
# Of those, the ones that correlate best are refined.
_MOST_REFINED = 3
# One of them overrules the colours if its jets agree this well, and this much better than their choice's.
_SURE_JETS, _LEAD = 0.56, 0.08
# An object's bubbles are tried if they correlate within this much of the best, and lie at least this far apart.
_MARGIN, _APART_DEG, _MOST_TRIED = 0.06, 25, 5
# A pose goes on to the next round if it scores this share of the best.
_CLOSE_SHARE = 0.9
# Even an upright picture is a little rolled from the nearest kept view.
_LEAST_ROLL_DEG = 15
_MOST_MEDIUM_ROUNDS = 2


class Classifier:
    """Classifies pictures by a fixed set of models."""

    def __init__(self, models: Sequence[Model], max_roll_deg: float) -> None:
        self._models, self._max_roll = list(models), float(np.radians(max(max_roll_deg, _LEAST_ROLL_DEG)))
        self._palettes = np.concatenate([model.palettes for model in models], dtype=np.float32).T.copy()
        self._firsts = np.cumsum([0, *(len(model.palettes) for model in models[:-1])])
        self._framing = np.mean([view.framing for model in models for view in model.bubbles.views], axis=0)
        self._all_in_colour = all(model.bubbles.channels == 3 for model in models)

    def classify(self, scene: Scene) -> Hypothesis:
        """The model that the picture's colours point to, unless another's bubbles clearly fit better."""
        (own_correlation, own), *others = (self._rough_guesses(scene, model) for model in self._alike(scene))
        others.sort(key=lambda each: -each[0])
        rivals = [guesses for correlation, guesses in others[:_MOST_REFINED] if correlation > own_correlation]
        best = _refined(scene, own, thoroughly=bool(rivals))
        rival = max(
            (_refined(scene, guesses, thoroughly=True) for guesses in rivals), key=lambda each: each.jets, default=best
        )
        if rival.jets > max(_SURE_JETS, best.jets + _LEAD):
            best = rival
        return polish(scene, [best], FINE_JETS)[0] if _interpolates(best.model) else best

    def _alike(self, scene: Scene) -> list[Model]:
        """The models whose colours fit the picture, the best first."""
        if len(self._models) == 1:
            return self._models
        in_colour = scene.in_colour and self._all_in_colour
        likeness = palette_likeness(scene.picture.image, self._framing, self._palettes, in_colour)
        likeness = np.maximum.reduceat(likeness, self._firsts)
        least = likeness.max() - (_ALIKE_IN_COLOUR if in_colour else _ALIKE_IN_GREY)
        return [self._models[at] for at in np.argsort(-likeness)[:_MOST_ALIKE] if likeness[at] >= least]

    def _rough_guesses(self, scene: Scene, model: Model) -> tuple[float, list[Placing]]:
        """A model's best correlation with the picture, and the poses that come near it."""
        indices, correlations, windows = rough_estimate(model.bubbles, scene.grey, self._max_roll)
        directions, open_ = model.bubbles.directions[indices], correlations >= correlations.max() - _MARGIN
        placings: list[Placing] = []
        while open_.any() and len(placings) < _MOST_TRIED:
            best = np.where(open_, correlations, -np.inf).argmax()
            view = model.bubbles.views[indices[best]]
            placings.append(Placing(model, windows[best], view.pose, view.radius))
            open_ &= directions @ directions[best] < np.cos(np.radians(_APART_DEG))
        return float(correlations.max()), placings


def _interpolates(model: Model) -> bool:
    return model.metric or bool((model.bubbles.borders >= 0).any())


def _refined(scene: Scene, guesses: Sequence[Placing], thoroughly: bool) -> Hypothesis:
    """The best of one model's guesses. Unless `thoroughly`, it stops early if there is nothing to interpolate."""
    hypotheses, model = (
        best_fitting(improve(scene, place(scene, guesses), COARSE_JETS), _MOST_TRIED, _CLOSE_SHARE),
        guesses[0].model,
    )
    if not (thoroughly or _interpolates(model)):
        return hypotheses[0]
    for _ in range(_MOST_MEDIUM_ROUNDS):
        before = hypotheses[0].estimate.view
        hypotheses = best_fitting(improve(scene, hypotheses, MEDIUM_JETS), _MOST_TRIED, _CLOSE_SHARE)
        if len(hypotheses) == 1 and hypotheses[0].estimate.view == before:
            break
    return improve(scene, hypotheses[:1], FINE_JETS)[0]
