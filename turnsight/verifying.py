"""The rounds of refinement, in which many rough guesses thin out to a few exact poses."""

from collections.abc import Sequence

from turnsight.rivalry import contenders
from turnsight.sighting import COARSE, FINE, FINEST, MEDIUM, Scene, Sighting, finest_level, refine

# Each round's level and steps. A sighting goes on if it then has a share of the score that it will need,
# and a share of the best score for the same object. Lower shares cost time, and miss less.
_ROUNDS = (COARSE, 2, 0.62, 0.75), (COARSE, 2, 0.75, 0.82), (MEDIUM, 2, 0.72, 0.85), (MEDIUM, 2, 0.9, 0.92)
_FINE_STEPS = 2


def verify(scene: Scene, guesses: Sequence[Sighting], min_score: float | None) -> list[Sighting]:
    """Refine guesses until their scores are final, and drop those that have no hope."""
    hopefuls = list(guesses)
    for level, steps, share_of_needed, share_of_best in _ROUNDS:
        refined = refine(scene, hopefuls, level, steps)
        hopefuls = [each for each in refined if each.score >= share_of_needed * needed_score(each, min_score)]
        hopefuls = contenders(hopefuls, share_of_best)
    return sharpen(scene, hopefuls)


def sharpen(scene: Scene, sightings: Sequence[Sighting]) -> list[Sighting]:
    """The fine round, which completes the scores of a medium one."""
    return _where_large_enough(scene, sightings, FINE)


def polish(scene: Scene, sightings: Sequence[Sighting]) -> list[Sighting]:
    """The finest round, which only improves the poses."""
    return _where_large_enough(scene, sightings, FINEST)


def _where_large_enough(scene: Scene, sightings: Sequence[Sighting], level: int) -> list[Sighting]:
    large = [each for each in sightings if finest_level(scene, each) >= level]
    refined = dict(zip(large, refine(scene, large, level, _FINE_STEPS, scoring=level == FINE), strict=True))
    return [refined.get(each, each) for each in sightings]


def needed_score(sighting: Sighting, min_score: float | None) -> float:
    """The lowest score at which a sighting is reported."""
    return sighting.model.threshold if min_score is None else min_score
