"""Refinement: rounds in which the cues move hypotheses, and many rough ones thin out to a few exact ones."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from turnsight.recognition.cues.jets import COARSE, FINE, FINEST, MEDIUM, Jets
from turnsight.recognition.cues.outline import Lines, Outline
from turnsight.recognition.cues.table import OnTable
from turnsight.recognition.hypothesis import Hypothesis, radius_px
from turnsight.recognition.rivals import leaders
from turnsight.recognition.scene import Scene
from view_bubbles.agreement import score
from view_bubbles.graphs import SPACING_PX
from view_bubbles.motions import Cue, Motions, descend


class Round(NamedTuple):
    """The cues of one round: the jets' level of detail, and the lines across the outline. Either may be left out."""

    level: int | None
    lines: Lines | None = None
    steps: int = 2


COARSE_JETS, MEDIUM_JETS, FINE_JETS = Round(COARSE, None, 3), Round(MEDIUM), Round(FINE)
MEDIUM_ROUND, FINE_ROUND = Round(MEDIUM, Lines(0.025, 1.2)), Round(FINE, Lines(0.018, 1))
EXACT_ROUND = Round(FINE, Lines(0.018, 1, 96, exact=True))
_FINEST_ROUND = Round(FINEST)
_WIDE_OUTLINES = [Round(None, Lines(*each), 3) for each in [(0.06, 3), (0.05, 3), (0.05, 2.5), (0.038, 2.5)]]
_NEAR_OUTLINES = [Round(None, Lines(*each), 3) for each in [(0.038, 2), (0.025, 2), (0.025, 1.5)]]

# Below this, the finest level would only enlarge the picture's pixels.
_LARGE_RADIUS_PX = 64
# A pose that moved by more than this in its last round gets another, up to so many.
_STILL_MOVING, _MOST_EXTRA_ROUNDS = math.radians(0.7), 3

# After each stage, so many poses go on at each place. More miss less, and cost time.
_AFTER_WIDE, _AFTER_NEAR, _AFTER_JETS = 8, 4, 3
# They also need these shares of the best fit there, round by round, and this agreement of their jets in any case.
_SHARES, _LEAST_JETS = (0.75, 0.8, 0.88), 0.16
# A known pose is tried again if this much more of the outline shows.
_CLEARLY = 0.06


class Starts(NamedTuple):
    """Hypotheses to refine.

    Attributes:
        rough: Those up to about 30° and a fifth of their size off, which the outline brings nearer.
        near: Those that the jets can take up at once.
    """

    rough: list[Hypothesis]
    near: list[Hypothesis]


def refine(scene: Scene, starts: Starts, known: Sequence[Hypothesis] = (), guessing: bool = False) -> list[Hypothesis]:
    """The few best poses at each place, apart from the known ones. With `guessing`, however poorly they fit."""
    least = 0.0 if guessing else _LEAST_JETS
    shaped = improve(scene, [each for each in starts.rough if each.model.metric], *_WIDE_OUTLINES)
    shaped = improve(scene, leaders(shaped, _outline, _AFTER_WIDE), *_NEAR_OUTLINES)
    hopeful = leaders(shaped, _outline, _AFTER_NEAR)
    hopeful += best_fitting(improve(scene, starts.near, COARSE_JETS), _AFTER_JETS, _SHARES[0], least)
    for share in _SHARES[1:]:
        hopeful = best_fitting(improve(scene, _new(hopeful, known), MEDIUM_ROUND), _AFTER_JETS, share, least)
    return improve(scene, _new(hopeful, known), FINE_ROUND)


def _outline(hypothesis: Hypothesis) -> float:
    return hypothesis.outline or 0.0


def _new(hypotheses: Sequence[Hypothesis], known: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Without those that have run into a known pose, unless they show clearly more of the outline."""
    everyone = [*known, *hypotheses]
    distinct = set(leaders(everyone, lambda each: _outline(each) + _CLEARLY * (each in known), len(everyone)))
    return [each for each in hypotheses if each in distinct]


def best_fitting(
    hypotheses: Sequence[Hypothesis], most: int, share: float = 0.0, least: float = 0.0
) -> list[Hypothesis]:
    """The `leaders` by their jets and their outline, of those whose jets agree at least so well."""
    return leaders([each for each in hypotheses if each.jets >= least], _fit, most, share)


def _fit(hypothesis: Hypothesis) -> float:
    return float(hypothesis.jets * (hypothesis.outline or 1.0) ** 0.7)


def finish(scene: Scene, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Fit the outlines of the very poses, which `refine` spares itself, and `polish` them."""
    return polish(scene, _improve_some(scene, hypotheses, lambda each: each.model.metric, EXACT_ROUND))


def polish(scene: Scene, hypotheses: Sequence[Hypothesis], fine: Round = EXACT_ROUND) -> list[Hypothesis]:
    """Go on with the poses that were still moving, and end at the finest level where it helps. Evidence stays."""

    def is_large(each: Hypothesis) -> bool:
        taught_px = len(each.model.bubbles.views[0].image)
        return radius_px(scene, each) >= _LARGE_RADIUS_PX and taught_px >= FINEST * SPACING_PX

    for _ in range(_MOST_EXTRA_ROUNDS):
        hypotheses = _improve_some(scene, hypotheses, lambda each: each.orbit > _STILL_MOVING, fine)
    return _improve_some(scene, hypotheses, is_large, _FINEST_ROUND)


def _improve_some(
    scene: Scene, hypotheses: Sequence[Hypothesis], wanted: Callable[[Hypothesis], bool], round_: Round
) -> list[Hypothesis]:
    some = list(filter(wanted, hypotheses))
    improved = dict(zip(some, improve(scene, some, round_, scoring=False), strict=True))
    return [improved.get(each, each) for each in hypotheses]


def improve(scene: Scene, hypotheses: Sequence[Hypothesis], *rounds: Round, scoring: bool = True) -> list[Hypothesis]:
    """Each hypothesis after some rounds. Without `scoring`, it keeps the evidence that it had."""
    improved = list(hypotheses)
    kinds = [(each.model.metric, each.model.known_all_round, each.model.bubbles.channels) for each in hypotheses]
    for _, group in groupby(sorted(range(len(kinds)), key=kinds.__getitem__), kinds.__getitem__):
        indices = list(group)
        batch = [hypotheses[index] for index in indices]
        for round_ in rounds:
            batch = _one_round(scene, batch, round_, scoring)
        for index, hypothesis in zip(indices, batch, strict=True):
            improved[index] = hypothesis
    return improved


def _one_round(scene: Scene, batch: Sequence[Hypothesis], round_: Round, scoring: bool) -> list[Hypothesis]:
    motions = Motions.around([each.estimate for each in batch])
    outline = Outline(scene, batch, motions, round_.lines) if round_.lines and batch[0].model.metric else None
    jets = Jets(scene, batch, motions, round_.level, alone=not outline) if round_.level else None
    cues: list[Cue] = [cue for cue in (jets, outline) if cue]
    if not cues:
        return list(batch)
    if scene.table and batch[0].model.known_all_round:
        cues.append(OnTable(scene.table, batch, motions))
    motion, spreads = descend(motions, cues, round_.steps)
    found = {"estimate": motions.moved(motion), "spread": spreads, "orbit": np.hypot(*motion[:, 4:].T).tolist()}
    if outline and scoring:
        found["outline"] = outline.shown.mean(1).tolist()
        if round_.level == FINE:
            found["overrun"] = outline.overruns()
    if jets and scoring:
        vertices = jets.vertices(motion)
        if round_.level == FINE:
            # The evidence of a fine round adds to that of the medium one before.
            vertices = np.concatenate([[each.vertices for each in batch], vertices], -1)
        found |= {"vertices": vertices, "jets": score(vertices[:, 2], vertices[:, 3]).tolist()}
    changes = (dict(zip(found, values, strict=True)) for values in zip(*found.values(), strict=True))
    return [Hypothesis(**vars(each) | change) for each, change in zip(batch, changes, strict=True)]
