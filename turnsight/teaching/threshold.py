"""A model's own threshold: above whatever it finds where its object is not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gbf_recognition.clutter import clutter_scenes
from turnsight.model.model import Model
from turnsight.recognition.hypothesis import FINE, MEDIUM, Hypothesis, refine
from turnsight.recognition.recognizer import Recognizer
from turnsight.recognition.scene import Scene
from turnsight.settings import Search
from turnsight_imaging.arrays import Image
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, reporting
from view_bubbles.centring import Shot
from view_bubbles.estimate import Estimate

USUAL_THRESHOLD = 0.4
"""Generated clutter holds no look-alikes. Other objects of a like shape and colour score up to about this."""

# The threshold starts no higher than this share of the object's own score, which is low if it is thin or plain.
_LOWEST_SHARE = 0.6
# And it ends no higher than this share, or the object itself would be missed under any other light.
_HIGHEST_SHARE = 0.85
_OWN_PICTURES = 8
_MARGIN = 0.02
_GENERATED_SCENES = 4
# Small finds in a large picture would take the longest, and they are no likelier to score high.
_SMALLEST_SHARE = 0.1


def choose_threshold(model: Model, shots: Sequence[Shot], negatives: Sequence[Image], progress: Progress) -> float:
    """The threshold that rejects the model's best finds in generated clutter and in the user's negatives."""
    own_score = _own_score(model, shots)
    threshold = min(USUAL_THRESHOLD, _LOWEST_SHARE * own_score)
    recognizer = Recognizer([model], min_score=threshold - _MARGIN)
    pictures = [*clutter_scenes()[:_GENERATED_SCENES], *negatives]
    for at, picture in enumerate(reporting(pictures, "Choosing the threshold", progress)):
        smallest_px = max(_SMALLEST_SHARE * min(picture.shape[:2]), Search.min_size_px)
        recognizer.search = replace(recognizer.search, min_size_px=smallest_px)
        threshold = max([threshold, *(each.score + _MARGIN for each in recognizer.find(Scene(picture, None)))])
        if at >= _GENERATED_SCENES and threshold > _HIGHEST_SHARE * own_score:
            raise Error(
                f"Negative picture {at - _GENERATED_SCENES + 1} of {len(negatives)} shows the object, "
                "or something that can't be told from it: leave that out of the negatives."
            )
        threshold = min(threshold, _HIGHEST_SHARE * own_score)
    return threshold


def _own_score(model: Model, shots: Sequence[Shot]) -> float:
    """What the object usually scores in the pictures that it was taught from."""
    scores = []
    for shot in shots[:: len(shots) // _OWN_PICTURES + 1]:
        scene = Scene(shot.image, shot.camera)
        hypotheses = refine(scene, [Hypothesis(model, Estimate(model.bubbles, shot.pose))], MEDIUM)
        scores.append(refine(scene, hypotheses, FINE)[0].score)
    return float(np.median(scores))
