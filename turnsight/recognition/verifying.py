"""The rounds of refinement, in which many rough guesses thin out to a few exact poses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from turnsight.recognition.company import company
from turnsight.recognition.hypothesis import COARSE, FINE, FINEST, MEDIUM, Hypothesis, is_large, refine
from turnsight.recognition.rivals import best_first, contenders
from turnsight.recognition.scene import Scene


class _Round(NamedTuple):
    """One round of refinement, and what a hypothesis needs to go on from it.

    Attributes:
        level: The level of detail.
        share_of_needed: It needs this share of the score at which it would be reported.
        guess_margin: Or, where a best guess will do, to be within this of its model's best.
        share_of_best: And it needs this share of the best score of the same object.
        promise_weight: How much the scan's opinion counts, since a coarse graph says little of a thin object.
    """

    level: int
    share_of_needed: float
    guess_margin: float
    share_of_best: float
    promise_weight: float


# Lower shares and wider margins cost time, and miss less.
_ROUNDS = (
    _Round(COARSE, 0.7, 0.2, 0.75, 0.03),
    _Round(MEDIUM, 0.8, 0.13, 0.85, 0.015),
    _Round(MEDIUM, 0.95, 0.07, 0.92, 0.015),
)
# What it is worth to a best guess to stand on one surface with the other objects.
_COMPANY_WEIGHT = 0.3
# A hypothesis is sure if it scores this many times its threshold.
_SURE_SHARE = 1.35
# A pose that moved by more than this in its last round gets another, up to so many.
_STILL_MOVING, _MOST_EXTRA_ROUNDS = math.radians(0.7), 3


def verify(
    scene: Scene, guesses: Sequence[Hypothesis], min_score: float | None, strictness: float = 1.0
) -> list[Hypothesis]:
    """Refine guesses until their scores are final, and drop those that have no hope. `strictness` scales the bars."""
    hopefuls = list(guesses)
    for round_ in _ROUNDS:
        refined = refine(scene, hopefuls, round_.level)
        hopes = _hopes(refined, round_, min_score)
        bars = {}
        for best in sorted(refined, key=hopes.__getitem__):
            guessing = min_score == 0 and not is_sure(best)
            usual = strictness * round_.share_of_needed * needed_score(best, min_score)
            bars[best.model] = hopes[best] - round_.guess_margin if guessing else usual
        hopefuls = [each for each in refined if hopes[each] >= bars[each.model] or each.score >= each.model.threshold]
        hopefuls = contenders(hopefuls, strictness * round_.share_of_best)
    return refine(scene, hopefuls, FINE)


def reported(hypotheses: Sequence[Hypothesis], min_score: float | None) -> list[Hypothesis]:
    """Those that score enough. With `min_score` 0, each model that has none of those keeps its best guess."""
    enough = [each for each in hypotheses if each.score >= needed_score(each, min_score)]
    if min_score != 0:
        return enough
    ranked = sorted(hypotheses, key=_hopes(hypotheses, _ROUNDS[-1], min_score).__getitem__)
    guesses = {each.model: each for each in ranked if all(each.model is not other.model for other in enough)}
    return best_first([*enough, *guesses.values()])


def _hopes(hypotheses: Sequence[Hypothesis], round_: _Round, min_score: float | None) -> dict[Hypothesis, float]:
    """The hypotheses' scores, with what else speaks for them."""
    support = company(hypotheses).tolist() if min_score == 0 else [0] * len(hypotheses)
    return {
        each: each.score + round_.promise_weight * each.promise + _COMPANY_WEIGHT * more
        for each, more in zip(hypotheses, support, strict=True)
    }


def polish(scene: Scene, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Go on with the poses that were still moving, and end at the finest level where it helps. Scores stay."""
    polished = list(hypotheses)
    for _ in range(_MOST_EXTRA_ROUNDS):
        polished = _refine_some(scene, polished, [each for each in polished if each.orbit > _STILL_MOVING], FINE)
    return _refine_some(scene, polished, [each for each in polished if is_large(scene, each)], FINEST)


def _refine_some(
    scene: Scene, hypotheses: Sequence[Hypothesis], some: Sequence[Hypothesis], level: int
) -> list[Hypothesis]:
    refined = dict(zip(some, refine(scene, some, level, scoring=False), strict=True))
    return [refined.get(each, each) for each in hypotheses]


def is_sure(hypothesis: Hypothesis) -> bool:
    """Whether it scores well beyond anything that is not its object."""
    return hypothesis.score >= _SURE_SHARE * hypothesis.model.threshold


def needed_score(hypothesis: Hypothesis, min_score: float | None) -> float:
    """The lowest score at which a hypothesis is more than a best guess."""
    return min_score or hypothesis.model.threshold
