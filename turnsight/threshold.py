"""A model's own threshold: above whatever it finds where its object is not."""

from collections.abc import Sequence
from dataclasses import replace

from gbf_recognition.clutter import clutter_scenes
from turnsight.model import Model
from turnsight.recognizer import Recognizer
from turnsight.sighting import Scene
from turnsight_imaging.arrays import Image
from turnsight_imaging.progress import Progress, reporting

LOWEST_THRESHOLD = 0.53
"""Generated clutter holds no look-alikes. Other objects of a like shape and colour score up to about this."""

# Above this, the object itself would be missed under any other light.
_HIGHEST_THRESHOLD = 0.8
_MARGIN = 0.02
_GENERATED_SCENES = 4
# Small finds in a large picture would take the longest, and they are no likelier to score high.
_SMALLEST_SHARE = 0.1


def choose_threshold(model: Model, negatives: Sequence[Image], progress: Progress) -> float:
    """The threshold that rejects the model's best finds in generated clutter and in the user's negatives."""
    recognizer, highest = Recognizer([model], min_score=LOWEST_THRESHOLD - _MARGIN), 0.0
    for picture in reporting([*clutter_scenes()[:_GENERATED_SCENES], *negatives], "Choosing the threshold", progress):
        smallest_px = max(_SMALLEST_SHARE * min(picture.shape[:2]), 32)
        recognizer.search = replace(recognizer.search, min_size_px=smallest_px)
        highest = max([highest, *(sighting.score for sighting in recognizer.find(Scene(picture, None)))])
    return min(max(highest + _MARGIN, LOWEST_THRESHOLD), _HIGHEST_THRESHOLD)
