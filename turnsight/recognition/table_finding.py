"""Finding the table from the objects that rest on it."""

from collections.abc import Sequence

import numpy as np

from turnsight.recognition.hypothesis import Hypothesis
from turnsight.recognition.table import HEIGHT, TILT, Table
from turnsight_imaging.rigid import unit

# So many objects must agree, and more than this share of all that were found. Fewer would agree by chance.
_FEWEST, _LEAST_SHARE = 3, 0.5
# Before the table is fitted, they agree if they are within this many standard deviations of it.
_ROUGHLY = 7.0
# Hypotheses with these log odds are heard, and so many of the best are asked for their guesses.
_LEAST_ODDS, _MOST_ASKED = -2.5, 6


def find_table(found: Sequence[Hypothesis]) -> Table | None:
    """The plane on which most of these rest, if there is one."""
    shaped = [each for each in found if each.model.known_all_round and each.odds > _LEAST_ODDS]
    if len(shaped) < _FEWEST:
        return None
    # Each stable side of each object says where the table is. The guess that the others come nearest to is taken.
    ups = [each.model.stable_sides[:, :3] @ each.estimate.pose[:3, :3].T for each in shaped]
    guesses = np.concatenate(
        [
            np.column_stack([up, each.model.stable_sides[:, 3] - up @ each.estimate.middle])
            for each, up in zip(shaped[:_MOST_ASKED], ups, strict=False)
        ]
    )
    misfits = np.empty((len(shaped), len(guesses)))
    for misfit, each, up in zip(misfits, shaped, ups, strict=True):
        cosines = guesses[:, :3] @ up.T
        heights = guesses @ [*each.estimate.middle, 1] - each.model.stable_sides[cosines.argmax(1), 3]
        misfit[:] = 2 * (1 - cosines.max(1)) / TILT**2 + np.square(heights / (HEIGHT * each.estimate.distance))
    scores = np.array([each.score for each in shaped])
    best = np.where(guesses[:, 3] > 0, scores @ np.minimum(misfits, _ROUGHLY**2), np.inf).argmin()
    table = Table(guesses[best, :3], guesses[best, 3])
    table = _fitted(
        table, [each for each, misfit in zip(shaped, misfits[:, best], strict=True) if misfit < _ROUGHLY**2]
    )
    resting = [each for each in shaped if table.bears(each.model, each.estimate)]
    agreeing, all_ = (sum(each.score for each in some) for some in (resting, shaped))
    return _fitted(table, resting) if len(resting) >= _FEWEST and agreeing > _LEAST_SHARE * all_ else None


def _fitted(table: Table, resting: Sequence[Hypothesis]) -> Table:
    """The plane that best suits both which way is up for some hypotheses, and where their feet are."""
    ups, feet = np.array([table.stance(each.model, each.estimate) for each in resting]).swapaxes(0, 1)
    spread = (feet - feet.mean(0)) / (HEIGHT * np.linalg.norm(feet, axis=1).mean())
    tilts = (len(ups) * np.eye(3) - ups.T @ ups) / TILT**2
    up = np.linalg.eigh(tilts + spread.T @ spread)[1][:, 0]
    up = unit(up * (up @ table.up))
    return Table(up, float(-up @ feet.mean(0)))
