"""Jitter and lost tracks, which need no truth."""

from collections import defaultdict

import numpy as np

from turnsight.evaluation.histogram import Histogram
from turnsight.evaluation.matching import Record, overlap
from turnsight_imaging.rigid import rotation_angle_deg

_SAME_OBJECT = 0.3  # The least overlap of an object's boxes in neighbouring frames.
_NOISE_GAIN = 6**0.5  # A second difference holds the noise of three frames, with weights 1, -2 and 1.


class Steadiness:
    """Follows the detections through a recording.

    Attributes:
        lost: By name, the tracks that ended before their recording did.
        jitter: By unit, the departures from steady motion.
    """

    def __init__(self) -> None:
        self.lost: dict[str, int] = defaultdict(int)
        self.jitter = {unit: Histogram() for unit in ("px", "mm", "deg")}
        self.followed = False
        self._source, self._tracks = "", list[list[Record]]()

    def add(self, record: Record) -> None:
        """Take in the next frame."""
        earlier = self._tracks if record["source"] == self._source else []
        self._source, self._tracks, self.followed = record["source"], [], True
        for found in record["detections"]:
            fits = [overlap(track[-1]["box"], found["box"]) * (track[-1]["name"] == found["name"]) for track in earlier]
            past = earlier.pop(int(np.argmax(fits))) if max(fits, default=0) >= _SAME_OBJECT else []
            self._tracks.append([*past[-2:], found])
            if len(past) >= 2:
                self._measure(self._tracks[-1])
        for track in earlier:
            self.lost[track[-1]["name"]] += len(track) == 3

    def _measure(self, three: list[Record]) -> None:
        boxes, weights = np.array([each["box"] for each in three]), np.array([1, -2, 1]) / _NOISE_GAIN
        self.jitter["px"].add(float(np.linalg.norm(weights @ (boxes[:, :2] + boxes[:, 2:] / 2))))
        if all(each["pose"] for each in three):
            poses = np.array([each["pose"] for each in three])
            first, second, third = poses[:, :3, :3]
            self.jitter["mm"].add(1000 * float(np.linalg.norm(weights @ poses[:, :3, 3])))
            self.jitter["deg"].add(float(rotation_angle_deg(second @ first.T @ second, third)) / _NOISE_GAIN)
