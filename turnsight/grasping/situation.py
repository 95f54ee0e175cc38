"""Pauli's situation operator: a GBF network with graded targets that tells, from a picture, how stable a grasp is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from gbf_recognition.filters import COLOUR_EDGES
from gbf_recognition.isodata import cluster_means, isodata
from gbf_recognition.network import Network, fit_network, squared_distances
from turnsight.sources.files import naming
from turnsight.sources.folders import FileFinder
from turnsight.sources.frame import check_view_count
from turnsight.sources.picture_files import read_picture
from turnsight.sources.tables import read_table
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_bgr, as_picture
from turnsight_imaging.progress import Progress, reporting, silent

SCORES = "scores.csv"
STABLE = 0.5
"""Scores from here up mean that the object is held."""

_FILTER = replace(COLOUR_EDGES, cells=12)
_FOLDS, _LEAST_OF_EACH = 5, 10
_MOST_CENTRES = 400
# The candidates: supports as multiples of the typical distance between patterns, and regularisation factors.
_SUPPORTS, _REGULARISATIONS = (0.3, 0.45, 0.7, 1.0), (1e-3, 1e-2, 1e-1)


@dataclass(frozen=True, eq=False)
class Situation:
    """Scores pictures of the fingers around an object, taken from where the taught ones were.

    Attributes:
        network: The recognition function.
        held_out_auc: The chance that it scores a stable grasp above an unstable one, by cross-validation.
    """

    network: Network
    held_out_auc: float

    def score(self, image: Image) -> float:
        """From 0, sure to drop, to 1, sure to hold. A picture unlike any taught one gets about 0."""
        return float(np.clip(self.network.respond(_pattern(image)[None])[0], 0, 1))


def learn_situation(pictures: Sequence[Image], scores: Sequence[float]) -> Situation:
    """Learn from pictures, each with its grasp's stability from 0 to 1."""
    return _learn(np.array([_pattern(each) for each in pictures]), np.array(scores, float))


def read_situation(folder: Path | str, progress: Progress = silent) -> Situation:
    """Learn from a folder whose scores.csv has the columns file and score."""
    table = Path(folder).expanduser() / SCORES
    rows, finder = read_table(table, ["file", "score"]), FileFinder(table.parent)
    with naming(table):
        check_view_count(len(rows))
        for row in rows:
            if not 0 <= row.number("score") <= 1:
                raise Error(f"{row.place}: score is {row.text('score')}: give a number from 0, dropped, to 1, held.")
    patterns = [_pattern(read_picture(finder.find(row, "file"))) for row in reporting(rows, "Reading", progress)]
    with naming(table):
        return _learn(np.array(patterns), np.array([row.number("score") for row in rows]))


def auc(scores: Array, stable: Array) -> float:
    """The area under the ROC curve."""
    others = np.sort(scores[~stable])
    return float(np.mean([np.searchsorted(others, scores[stable], side) for side in ("left", "right")]) / len(others))


def _pattern(image: Image) -> Array:
    """The whole picture, whatever its size, through the filter."""
    side_px = _FILTER.cells * _FILTER.cell_px
    return _FILTER.apply(cv2.resize(as_bgr(as_picture(image)), (side_px,) * 2, interpolation=cv2.INTER_AREA)).ravel()


def _learn(patterns: Array, targets: Array) -> Situation:
    stable = targets >= STABLE
    if min(stable.sum(), (~stable).sum()) < _LEAST_OF_EACH:
        raise Error(
            f"{stable.sum()} grasps are stable and {(~stable).sum()} are not: give at least {_LEAST_OF_EACH} of each, "
            "and better a hundred."
        )
    spread = float(np.sqrt(np.median(squared_distances(patterns[:200], patterns[-200:])))) + 1e-6
    folds = np.random.default_rng(0).permutation(len(targets)) % _FOLDS
    trials = {setting: np.zeros(len(targets)) for setting in product(_SUPPORTS, _REGULARISATIONS)}
    for tested in (folds == fold for fold in range(_FOLDS)):
        centres = _centres(patterns[~tested])
        for (support, factor), answers in trials.items():
            network = fit_network(patterns[~tested], targets[~tested], centres, support * spread, factor)
            answers[tested] = network.respond(patterns[tested])
    (support, factor), answers = min(trials.items(), key=lambda trial: np.square(trial[1].clip(0, 1) - targets).mean())
    return Situation(fit_network(patterns, targets, _centres(patterns), support * spread, factor), auc(answers, stable))


def _centres(patterns: Array) -> Array:
    if len(patterns) <= _MOST_CENTRES:
        return patterns
    return cluster_means(patterns, isodata(patterns, max_error=0, max_clusters=_MOST_CENTRES))
