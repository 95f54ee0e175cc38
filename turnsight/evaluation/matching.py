"""Pairing one frame's detections with its truth."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from turnsight.evaluation.plan import Scoring
from turnsight.evaluation.shapes import Shape
from turnsight.evaluation.truth import Truth
from turnsight.finding import as_json
from turnsight.recognition.detection import Detection
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import direction

Record = dict[str, Any]
"""Plain JSON values by name."""

SAME_BOX = 0.5  # Boxes that overlap this much, by intersection over union, show the same object.
_BOP_WIDTH_PX = 640  # BOP's thresholds in pixels are for pictures this wide.


def shared_area(a: Sequence[float], b: Sequence[float]) -> float:
    """The area that two boxes (x, y, width, height) have in common."""
    width, height = (min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1))
    return max(width, 0) * max(height, 0)


def overlap(a: Sequence[float], b: Sequence[float]) -> float:
    """Two boxes' intersection over their union."""
    shared = shared_area(a, b)
    return shared / max(a[2] * a[3] + b[2] * b[3] - shared, 1e-9)


def completed(truth: Truth, shapes: Mapping[str, Shape], camera: Camera | None, size: tuple[int, int]) -> Truth:
    """The truth with its shape, box and visible share, as far as they follow from its pose."""
    shape, box, visible = truth.shape or shapes.get(truth.name), truth.box, truth.visible
    if box is None and shape and camera and truth.pose is not None:
        box = shape.box(truth.pose, camera)
        visible = 0.0 if box is None else visible
    if visible is None:
        visible = shared_area(box, (0, 0, *size)) / max(box[2] * box[3], 1e-9) if box else 1.0
    return replace(truth, shape=shape, box=box, visible=visible)


def judge(
    found: list[Detection], truths: list[Truth], camera: Camera | None, width_px: int, scoring: Scoring
) -> Record:
    """The frame's `detections`, each with its `outcome`, and its `truths`, each with its errors if it was found.

    The best-scored detection takes the truth that it overlaps most. Its outcome is `hit`, or `ignored` if that
    object is mostly hidden. A detection that takes none is `false`, and may be `confused_with` another object.
    """
    found = sorted(found, key=lambda each: -each.score)
    if scoring.task == "localise":
        found = _best_guesses(found, truths)
    wanted = [truth for truth in truths if (truth.visible or 0) >= scoring.min_visible]
    answers: dict[Truth, Detection] = {}
    detections = []
    for each in found:
        free = [truth for truth in truths if truth.name == each.name and truth not in answers]
        truth = _best_fit(each, free, SAME_BOX)
        if truth is None:
            other = _best_fit(each, [truth for truth in truths if truth.name != each.name], SAME_BOX)
            detections.append(as_json(each) | {"outcome": "false", "confused_with": other and other.name})
        else:
            detections.append(as_json(each) | {"outcome": "hit" if truth in wanted else "ignored"})
        # BOP scores a guess's pose wherever its box lies.
        if truth := truth or (_best_fit(each, free, 0) if scoring.task == "localise" else None):
            answers[truth] = each
    return {
        "detections": detections,
        "truths": [_outcome(each, answers.get(each), camera, width_px) for each in wanted],
    }


def _best_guesses(found: list[Detection], truths: list[Truth]) -> list[Detection]:
    left, kept = Counter(truth.name for truth in truths), []
    for each in found:
        left[each.name] -= 1
        if left[each.name] >= 0:
            kept.append(each)
    return kept


def _fit(found: Detection, truth: Truth) -> float:
    """A truth with no box fits anywhere, unless that is because it is out of sight."""
    return overlap(found.box, truth.box) if truth.box else float(bool(truth.visible))


def _best_fit(found: Detection, truths: list[Truth], least: float) -> Truth | None:
    best = max(truths, key=lambda truth: _fit(found, truth), default=None)
    return best if best and _fit(found, best) >= least else None


def _outcome(truth: Truth, found: Detection | None, camera: Camera | None, width_px: int) -> Record:
    outcome: Record = {"name": truth.name, "box": truth.box, "found": bool(found and _fit(found, truth) >= SAME_BOX)}
    if truth.angles_deg:
        outcome["azimuth_deg"], outcome["elevation_deg"] = truth.angles_deg
    if truth.pose is not None and truth.shape and camera:
        outcome["distance_m"] = float(np.linalg.norm(truth.pose[:3, 3]))
        if found and found.pose is not None:
            outcome |= truth.shape.errors(truth.pose, found.pose, camera)
            outcome["mspd_px"] *= _BOP_WIDTH_PX / width_px
    elif found and truth.angles_deg:
        cosine = direction(*truth.angles_deg) @ direction(found.azimuth_deg, found.elevation_deg)
        outcome["viewpoint_deg"] = float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
    return outcome
