"""The rounds of refinement, in which many rough guesses thin out to a few exact poses."""

from collections.abc import Sequence

from turnsight.rivalry import distinct
from turnsight.sighting import COARSE, FINE, FINEST, MEDIUM, Scene, Sighting, finest_level, refine

# After the first medium round, a sighting goes on if it has this share of the score that it will need.
_HOPEFUL_SHARE = 0.65


def verify(
    scene: Scene, guesses: Sequence[Sighting], most: int, min_score: float | None, each: int = 0
) -> list[Sighting]:
    """Refine guesses until their scores are final. The `most` best, and `each` a model, pass the first round."""
    hopefuls = distinct(refine(scene, guesses, COARSE, 3), most, each)
    hopefuls = distinct(refine(scene, hopefuls, MEDIUM, 3), len(hopefuls))
    hopefuls = [each for each in hopefuls if each.score >= _HOPEFUL_SHARE * needed_score(each, min_score)]
    return refine(scene, hopefuls, MEDIUM, 2)


def polish(scene: Scene, sightings: Sequence[Sighting]) -> list[Sighting]:
    """Refine poses at each finer level that the picture has the pixels for."""
    polished = list(sightings)
    for level in FINE, FINEST:
        chosen = [at for at, each in enumerate(polished) if finest_level(scene, each) >= level]
        for at, sighting in zip(
            chosen, refine(scene, [polished[at] for at in chosen], level, 2, scoring=False), strict=True
        ):
            polished[at] = sighting
    return polished


def needed_score(sighting: Sighting, min_score: float | None) -> float:
    """The lowest score at which a sighting is reported."""
    return sighting.model.threshold if min_score is None else min_score
