"""Checking a model on views that it didn't learn from."""

from collections.abc import Sequence

from turnsight import Detection, Model, Recognizer, View
from turnsight_imaging.progress import Progress, reporting

_HELD_OUT = 6
_LEARNED_PER_HELD_OUT = 5


def hold_out(views: Sequence[View]) -> tuple[list[View], list[View]]:
    """The views to learn from, and a few from among them to check on. Very few views spare none."""
    count = min(_HELD_OUT, len(views) // (_LEARNED_PER_HELD_OUT + 1))
    held = {int((index + 0.5) * len(views) / count) for index in range(count)}
    return [view for index, view in enumerate(views) if index not in held], [views[index] for index in sorted(held)]


def count_found(model: Model, views: Sequence[View], progress: Progress) -> int:
    """In how many of the views the model finds its object, at its own threshold."""
    recognizer = Recognizer([model])
    return sum(
        any(_is_on_object(each, view) for each in recognizer.detect(view.image, view.camera))
        for view in reporting(views, "Checking", progress)
    )


def _is_on_object(detection: Detection, view: View) -> bool:
    if view.mask is None:
        return True
    left, top, width, height = (round(value) for value in detection.box)
    inside = view.mask[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    return bool(inside.sum() > view.mask.sum() / 2)
