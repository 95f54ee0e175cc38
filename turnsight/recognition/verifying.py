"""Verification: weighing the evidence for and against a hypothesis.

Each piece of evidence adds to the log odds that the hypothesis is right. All are measured against the object's own
patterns, colours and outline, so that one set of factors serves every object.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from turnsight.recognition.cues.patterns import respond
from turnsight.recognition.hypothesis import Hypothesis
from turnsight.recognition.rivals import same_object, same_pose
from turnsight.recognition.scene import Scene

# The operator costs the most. It is asked only if the other evidence gives these log odds, and falls short of the
# best at that place by less than the second.
_LEAST_PROMISE, _SHORTFALL = -2.3, 1.5
# Nor is it asked twice about one pose, unless the other evidence has gained this much.
_GAIN = 0.4


def verify(
    scene: Scene, refined: Sequence[Hypothesis], known: Sequence[Hypothesis] = (), guessing: bool = False
) -> list[Hypothesis]:
    """Those that may be right beside the known ones, with their odds. With `guessing`, however poor they look."""
    least = -math.inf if guessing else _LEAST_PROMISE
    verified: list[Hypothesis] = []
    for promise, each in sorted(((_promise(scene, each), each) for each in refined), key=lambda pair: -pair[0]):
        before = {other: _promise(scene, other) for other in (*known, *verified) if same_object(each, other)}
        if promise > max([least, *(other - _SHORTFALL for other in before.values())]):
            alike = (other.patterns for other in before if before[other] + _GAIN > promise and same_pose(each, other))
            patterns = next(alike, None) or respond(scene, each.model, each.estimate)
            verified.append(weighed(scene, replace(each, patterns=patterns)))
    return verified


def weighed(scene: Scene, hypothesis: Hypothesis) -> Hypothesis:
    """A hypothesis that has the operator's response, with the odds that all its evidence gives."""
    assert hypothesis.patterns is not None
    support, clutter, _ = hypothesis.patterns
    odds = 5.5 * math.log(max(support, 1e-3) / 0.185) - 13 * (clutter - 0.4) + _other_evidence(scene, hypothesis)
    # Whatever agrees no better than a look-alike in the negatives did is one.
    bound = 100 * (hypothesis.jets - hypothesis.model.least_jets) - 1
    return replace(hypothesis, odds=min(odds, bound) if hypothesis.model.least_jets else odds)


def _promise(scene: Scene, hypothesis: Hypothesis) -> float:
    """The log odds before the operator has had its say. The jets stand in for it."""
    return _other_evidence(scene, hypothesis) + 9 * (hypothesis.jets - 0.38)


def _other_evidence(scene: Scene, hypothesis: Hypothesis) -> float:
    model = hypothesis.model
    # Light shifts colours, so they can only speak against an object, and only where they are plainly not its own.
    odds = 2 * math.log(min(scene.colours.likeness(model, hypothesis.vertices[:2].T).mean() / 0.35 + 0.01, 1))
    if hypothesis.outline is None:
        # A model with no shape was taught from photographs, so its jets should agree well.
        return odds + 30 * (hypothesis.jets - 0.53)
    odds += 6 * (hypothesis.jets - 0.35) + 4.3 * math.log(hypothesis.outline / 0.8 + 1e-3)
    # Clutter hardly ever gets the jets past this.
    odds += 20 * max(hypothesis.jets - 0.42, 0)
    # An overrun may be camouflage. If it is most of what the outline lacks, this is something larger.
    odds -= 150 * max(hypothesis.overrun**2 / (1.02 - hypothesis.outline) - 0.025, 0)
    if scene.table and model.known_all_round:
        odds += 1.5 if scene.table.bears(model, hypothesis.estimate) else -1.0
    return odds


def accepted(settled: Sequence[Hypothesis], min_score: float | None) -> list[Hypothesis]:
    """Those that score enough, the best first. With `min_score` 0, each model keeps at least its best guess."""
    bests = {each.model: each for each in reversed(settled)} if min_score == 0 else {}
    kept = [each for each in settled if each.score >= needed_score(each, min_score) or bests.get(each.model) is each]
    return sorted(kept, key=lambda each: -each.odds)


def needed_score(hypothesis: Hypothesis, min_score: float | None) -> float:
    """The lowest score at which a hypothesis is more than a best guess."""
    return min_score or hypothesis.model.threshold
