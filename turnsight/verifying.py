"""The rounds of refinement, in which many rough guesses thin out to a few exact poses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from turnsight.rivalry import contenders
from turnsight.scene import Scene
from turnsight.sighting import COARSE, FINE, FINEST, MEDIUM, Sighting, is_large, refine


class _Round(NamedTuple):
    """A sighting goes on if it then has a share of the score that it will need, and of its object's best score."""

    level: int
    share_of_needed: float
    share_of_best: float


# Lower shares cost time, and miss less.
_ROUNDS = _Round(COARSE, 0.6, 0.7), _Round(COARSE, 0.7, 0.78), _Round(MEDIUM, 0.8, 0.85), _Round(MEDIUM, 0.95, 0.92)
# A pose that moved by more than this in its last round gets another, up to so many.
_STILL_MOVING, _MOST_EXTRA_ROUNDS = math.radians(1.2), 3
# In a coarse round, the scan's score adds this much for each unit that it has above the usual for clutter.
_PROMISE_WEIGHT, _USUAL_PROMISE = 0.12, 1.9


def verify(
    scene: Scene, guesses: Sequence[Sighting], min_score: float | None, strictness: float = 1.0
) -> list[Sighting]:
    """Refine guesses until their scores are final, and drop those that have no hope. `strictness` scales the bars."""
    hopefuls = list(guesses)
    for level, share_of_needed, share_of_best in _ROUNDS:
        refined = refine(scene, hopefuls, level)
        hopefuls = [
            each
            for each in refined
            if _hope(each, level) >= strictness * share_of_needed * needed_score(each, min_score)
        ]
        hopefuls = contenders(hopefuls, strictness * share_of_best)
    return refine(scene, hopefuls, FINE)


def _hope(sighting: Sighting, level: int) -> float:
    """A coarse graph says little of a thin object, so there the scan's opinion counts too."""
    return sighting.score + (level == COARSE) * _PROMISE_WEIGHT * max(sighting.promise - _USUAL_PROMISE, 0)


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
