"""The rounds of refinement, in which many rough guesses thin out to a few exact poses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from turnsight.model import Model
from turnsight.rivalry import best_first, contenders
from turnsight.scene import Scene
from turnsight.sighting import COARSE, FINE, FINEST, MEDIUM, Sighting, is_large, refine


class _Round(NamedTuple):
    """A sighting goes on if it then has a share of the score that it will need, and of its object's best score.

    A coarse graph says little of a thin object, so the scan's opinion counts too, by `promise_weight`.
    """

    level: int
    share_of_needed: float
    share_of_best: float
    promise_weight: float


# Lower shares cost time, and miss less.
_ROUNDS = (
    _Round(COARSE, 0.6, 0.7, 0.03),
    _Round(COARSE, 0.7, 0.78, 0.03),
    _Round(MEDIUM, 0.8, 0.85, 0.015),
    _Round(MEDIUM, 0.95, 0.92, 0.015),
)
# A pose that moved by more than this in its last round gets another, up to so many.
_STILL_MOVING, _MOST_EXTRA_ROUNDS = math.radians(1.2), 3


def verify(
    scene: Scene, guesses: Sequence[Sighting], min_score: float | None, strictness: float = 1.0
) -> list[Sighting]:
    """Refine guesses until their scores are final, and drop those that have no hope. `strictness` scales the bars."""
    hopefuls = list(guesses)
    for level, share_of_needed, share_of_best, promise_weight in _ROUNDS:
        refined = refine(scene, hopefuls, level)
        hopes = [each.score + promise_weight * each.promise for each in refined]
        bests: dict[Model, float] = {}
        for sighting, hope in zip(refined, hopes, strict=True):
            bests[sighting.model] = max(hope, bests.get(sighting.model, hope))
        hopefuls = []
        for sighting, hope in zip(refined, hopes, strict=True):
            needed = needed_score(sighting, min_score or None)
            # A best guess need only keep up with its model's other guesses.
            needed = min(needed, bests[sighting.model]) if min_score == 0 else needed
            if hope >= min(needed, strictness * share_of_needed * needed):
                hopefuls.append(sighting)
        hopefuls = contenders(hopefuls, strictness * share_of_best)
    return refine(scene, hopefuls, FINE)


def reported(sightings: Sequence[Sighting], min_score: float | None) -> list[Sighting]:
    """Those that score enough. With `min_score` 0, each model that has none of those keeps its best guess."""
    enough = [each for each in sightings if each.score >= needed_score(each, min_score or None)]
    if min_score != 0:
        return enough
    ranked = sorted(sightings, key=lambda each: each.score + _ROUNDS[-1].promise_weight * each.promise)
    guesses = {each.model: each for each in ranked if all(each.model is not other.model for other in enough)}
    return best_first([*enough, *guesses.values()])


def polish(scene: Scene, sightings: Sequence[Sighting]) -> list[Sighting]:
    """Go on with the poses that were still moving, and end at the finest level where it helps. Scores stay."""
    polished = list(sightings)
    for _ in range(_MOST_EXTRA_ROUNDS):
        polished = _refine_some(scene, polished, [each for each in polished if each.orbit > _STILL_MOVING], FINE)
    return _refine_some(scene, polished, [each for each in polished if is_large(scene, each)], FINEST)


def _refine_some(scene: Scene, sightings: Sequence[Sighting], some: Sequence[Sighting], level: int) -> list[Sighting]:
    refined = dict(zip(some, refine(scene, some, level, scoring=False), strict=True))
    return [refined.get(each, each) for each in sightings]


def needed_score(sighting: Sighting, min_score: float | None) -> float:
    """The lowest score at which a sighting is reported."""
    return sighting.model.threshold if min_score is None else min_score
