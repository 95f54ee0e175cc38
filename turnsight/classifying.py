"""Telling which object a framed picture shows, and from where."""

from collections.abc import Sequence

import numpy as np

from turnsight.model import Model
from turnsight.palette import palette_likeness
from turnsight.rivalry import contenders
from turnsight.sighting import COARSE, FINE, MEDIUM, Placing, Scene, Sighting, place, refine
from turnsight.verifying import polish
from view_bubbles.rough import rough_estimate

# Bubbles are tried if they correlate within this much of the best, and lie at least this far apart.
_MARGIN, _APART_DEG, _MOST_TRIED = 0.06, 25, 5
# A pose goes on to the next round if it scores this share of the best.
_CLOSE_SHARE = 0.9
_LEAST_ROLL_DEG = 15
_MOST_MEDIUM_ROUNDS = 2


class Classifier:
    """Classifies pictures by a fixed set of models."""

    def __init__(self, models: Sequence[Model], max_roll_deg: float) -> None:
        self._models, self._max_roll = list(models), float(np.radians(max(max_roll_deg, _LEAST_ROLL_DEG)))
        self._palettes = np.concatenate([model.palettes for model in models], dtype=np.float32).T.copy()
        self._owners = np.repeat(np.arange(len(models)), [len(model.palettes) for model in models])
        self._framing = np.mean([view.framing for model in models for view in model.bubbles.views], axis=0)
        self._all_in_colour = all(model.bubbles.channels == 3 for model in models)

    def classify(self, scene: Scene) -> Sighting:
        """The model that the picture's colours point to, in its best pose."""
        model = self._models[0]
        if len(self._models) > 1:
            in_colour = scene.in_colour and self._all_in_colour
            likeness = palette_likeness(scene.picture.image, self._framing, self._palettes, in_colour)
            model = self._models[self._owners[likeness.argmax()]]
        sightings = contenders(refine(scene, self._rough_guesses(scene, model), COARSE, 2), _CLOSE_SHARE)
        if not model.metric and (model.bubbles.borders < 0).all():
            # Views this far apart hold nothing between them to refine towards.
            return sightings[0]
        for _ in range(_MOST_MEDIUM_ROUNDS):
            before = sightings[0].hypothesis.view
            sightings = contenders(refine(scene, sightings, MEDIUM, 2), _CLOSE_SHARE)
            if len(sightings) == 1 and sightings[0].hypothesis.view == before:
                break
        return polish(scene, refine(scene, sightings[:1], FINE, 2))[0]

    def _rough_guesses(self, scene: Scene, model: Model) -> list[Sighting]:
        indices, correlations, windows = rough_estimate(model.bubbles, scene.grey, self._max_roll)
        directions, open_ = model.bubbles.directions[indices], correlations >= correlations.max() - _MARGIN
        placings: list[Placing] = []
        while open_.any() and len(placings) < _MOST_TRIED:
            best = np.where(open_, correlations, -np.inf).argmax()
            view = model.bubbles.views[indices[best]]
            placings.append(Placing(model, windows[best], view.pose, view.radius))
            open_ &= directions @ directions[best] < np.cos(np.radians(_APART_DEG))
        return place(scene, placings)
