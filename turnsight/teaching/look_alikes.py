"""Ruling out what a model finds in the user's negatives."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from turnsight.model.model import Model
from turnsight.recognition.hypothesis import at_pose
from turnsight.recognition.recognizer import Recognizer
from turnsight.recognition.refining import FINE_ROUND, MEDIUM_ROUND, improve
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Image
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, reporting
from view_bubbles.centring import Shot

# The jets must agree this much better than on any look-alike.
_MARGIN = 0.02
# But no better than this share of how they do on the object itself, or it would be missed under any other light.
_HIGHEST_SHARE = 0.85
_OWN_PICTURES = 8
# So many negatives get the dense search too. Many more are usually frames of one scene.
_MOST_THOROUGH = 12
# Finds that score less than this are harmless.
_THREATENING_SCORE = 0.2


def choose_least_jets(model: Model, shots: Sequence[Shot], negatives: Sequence[Image], progress: Progress) -> float:
    """The agreement of the jets that rejects every find in the negatives. They see finer than the patterns do."""
    if not negatives:
        return 0.0
    recognizer, highest, least = (
        Recognizer([model], min_score=_THREATENING_SCORE),
        _HIGHEST_SHARE * _own_jets(model, shots),
        0.0,
    )
    for number, picture in enumerate(reporting(negatives, "Searching the negatives", progress), 1):
        thorough = (number - 1) % math.ceil(len(negatives) / _MOST_THOROUGH) == 0
        recognizer.search = replace(recognizer.search, quick=not thorough)
        least = max([least, *(each.jets + _MARGIN for each in recognizer.find(Scene(picture, None)))])
        if least > highest:
            raise Error(
                f"Negative picture {number} of {len(negatives)} shows the object, "
                "or something that can't be told from it: leave that out of the negatives."
            )
    return least


def _own_jets(model: Model, shots: Sequence[Shot]) -> float:
    """How well the jets usually agree in the pictures that the object was taught from."""
    some = shots[:: len(shots) // _OWN_PICTURES + 1]
    fits = (
        improve(Scene(shot.image, shot.camera), [at_pose(model, shot.pose)], MEDIUM_ROUND, FINE_ROUND) for shot in some
    )
    return float(np.median([fit.jets for (fit,) in fits]))
