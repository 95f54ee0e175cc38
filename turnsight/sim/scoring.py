"""Scoring poses against the simulator's truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from turnsight_imaging.arrays import Pose
from turnsight_imaging.rigid import rotation_angle_deg

# A pose further off than either counts as a false detection, and its object as missed.
MAX_ROTATION_DEG, MAX_TRANSLATION_MM = 10.0, 20.0


@dataclass(frozen=True)
class Outcome:
    """`verdict` is found, missed or false. The errors are those against the object of that name, if there is one."""

    name: str
    verdict: str
    rotation_deg: float | None = None
    translation_mm: float | None = None


def score(found: Sequence[tuple[str, Pose]], truths: dict[str, Pose]) -> list[Outcome]:
    """An outcome for each pose found, and for each true object that none matches."""
    outcomes, unmatched = [], set(truths)
    for name, pose in found:
        if name not in truths:
            outcomes.append(Outcome(name, "false"))
            continue
        rotation_deg = float(rotation_angle_deg(pose, truths[name]))
        translation_mm = 1000 * float(np.linalg.norm(pose[:3, 3] - truths[name][:3, 3]))
        matches = name in unmatched and rotation_deg <= MAX_ROTATION_DEG and translation_mm <= MAX_TRANSLATION_MM
        unmatched -= {name} if matches else set()
        outcomes.append(Outcome(name, "found" if matches else "false", rotation_deg, translation_mm))
    return outcomes + [Outcome(name, "missed") for name in sorted(unmatched)]


def summarise(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    """Recall, the count of false detections, and the median errors of the objects found."""
    found, verdicts = [each for each in outcomes if each.verdict == "found"], [each.verdict for each in outcomes]
    return {
        "recall": len(found) / max(len(found) + verdicts.count("missed"), 1),
        "false_detections": verdicts.count("false"),
        "median_rotation_deg": median(each.rotation_deg or 0 for each in found) if found else None,
        "median_translation_mm": median(each.translation_mm or 0 for each in found) if found else None,
    }
