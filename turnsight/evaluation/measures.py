"""The measures that an evaluation gives, and rules about them."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass

from turnsight_imaging.errors import Error

MEASURES = {
    "frames": "Frames processed",
    "labelled_frames": "Frames with truth",
    "unreadable": "Frames and recordings that could not be read",
    "objects": "True objects, visible enough to count",
    "precision": "Share of the detections that are right",
    "recall": "Share of the objects that were found",
    "f1": "Harmonic mean of precision and recall",
    "ap50": "Average precision, at half overlap of the boxes",
    "false_per_frame": "False detections for each frame with truth",
    "median_rotation_deg": "Median rotation error of the poses, allowing for symmetry",
    "p95_rotation_deg": "Its 95th percentile",
    "median_translation_mm": "Median position error of the poses",
    "p95_translation_mm": "Its 95th percentile",
    "median_viewpoint_deg": "Median error of azimuth and elevation, where there is no true pose",
    "ar_mssd": "BOP's average recall by surface distance",
    "ar_mspd": "BOP's average recall by distance in the picture",
    "detections_per_frame": "Detections for each frame",
    "frames_with_detections": "Share of the frames with a detection",
    "pose_rate": "Share of the detections that have a pose",
    "lost_tracks": "Times that an object, seen in three frames running, was gone in the next",
    "jitter_px": "Median shake of a box's centre about steady motion",
    "jitter_mm": "The same for the position",
    "jitter_deg": "The same for the rotation",
    "median_ms": "Median time for a frame, on one thread",
    "p99_ms": "Its 99th percentile",
}
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def shown(value: float | None) -> str:
    """A measure as a table shows it."""
    if value is None:
        return "-"
    return (
        f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.{3 if abs(value) < 10 else 1}f}"
    )


@dataclass(frozen=True)
class Requirement:
    """A bound on a measure, such as f1>=0.9. A measure that could not be taken doesn't meet it."""

    name: str
    comparison: str
    bound: float

    @classmethod
    def parse(cls, rule: str) -> "Requirement":
        """The requirement that a rule states."""
        match = re.fullmatch(r"\s*(\w+)\s*([<>]=?)\s*(\d+\.?\d*|\.\d+)\s*", rule)
        if not match or match[1] not in MEASURES:
            raise Error(f"The rule {rule!r} is unclear: write it like 'f1>=0.9', with one of {', '.join(MEASURES)}.")
        return cls(match[1], match[2], float(match[3]))

    def is_met(self, measures: Mapping[str, float | None]) -> bool:
        """Whether the measures keep to it."""
        value = measures[self.name]
        return value is not None and _COMPARISONS[self.comparison](value, self.bound)

    def explain(self, measures: Mapping[str, float | None]) -> str:
        """What the measure is, beside what it should be."""
        value = "not measured" if measures[self.name] is None else f"{measures[self.name]:.4g}"
        return f"{self.name} is {value}, but must be {self.comparison} {self.bound:g}"
