"""The two papers' experiments, run by the code that ships."""

from collections.abc import Sequence
from typing import Any

from turnsight.evaluation.page import page, tag
from turnsight.evaluation.papers import pauli, peters
from turnsight.evaluation.papers.subjects import hemisphere_of, ring_of
from turnsight_imaging.progress import Progress, silent

_RIVALS = ("tin", "mug", "clamp", "wedge")


def reproduce(
    objects: Sequence[str], paper: str = "both", grid_deg: float = 3.6, progress: Progress = silent
) -> tuple[dict[str, Any], bytes]:
    """The results as plain numbers, and the page that draws them. Pauli's target is the first object."""
    results, parts = dict[str, Any](), []
    if paper != "peters":
        target, *rivals = list(dict.fromkeys([*objects, *_RIVALS]))[:4]
        results["pauli"], figures = pauli.experiments(ring_of(target), [ring_of(each) for each in rivals], progress)
        parts += figures
    if paper != "pauli":
        results["peters"], figures = peters.experiments(
            (hemisphere_of(each, grid_deg, progress) for each in objects), progress
        )
        parts += figures
    note = (
        "Josef Pauli, Learning Operators for View Independent Object Recognition, and Gabriele Peters, Object "
        "Structure from Noisy Images. The objects are not theirs, so compare the trends more than the numbers."
    )
    return results, page("The papers' experiments", tag("p", note, class_="note"), *parts)
