"""Summing frames' records into measures. Its memory doesn't grow with their number."""

import math
from collections import Counter, defaultdict

import numpy as np

from turnsight.evaluation.histogram import Histogram
from turnsight.evaluation.matching import Record
from turnsight.evaluation.measures import MEASURES
from turnsight.evaluation.steadiness import Steadiness

NOTHING = ""
"""In the confusions: no object, or no detection."""

_SCORE_STEPS = 10**5
_MOST_PROBLEMS = 50
_ERRORS = ("rotation_deg", "translation_mm", "viewpoint_deg")
_BOP_STEPS = np.arange(1, 11)


class _Group:
    """The truths and the detections of one object, of one range of viewpoints or distances, or of all."""

    def __init__(self) -> None:
        self.counts: dict[str, float] = defaultdict(int)
        self.errors = {name: Histogram() for name in _ERRORS}

    def add_detection(self, found: Record) -> None:
        for name in "detections", found.get("outcome", "unjudged"), "posed" if found["pose"] else "withheld":
            self.counts[name] += 1

    def add_truth(self, truth: Record) -> None:
        self.counts["objects"] += 1
        self.counts["found"] += truth["found"]
        for name, histogram in self.errors.items():
            histogram.add(truth.get(name))
        if "distance_m" in truth:
            self.counts["placed"] += 1
            self.counts["mssd"] += float(np.mean(truth.get("mssd", math.inf) < 0.05 * _BOP_STEPS))
            self.counts["mspd"] += float(np.mean(truth.get("mspd_px", math.inf) < 5 * _BOP_STEPS))

    def measures(self) -> Record:
        counts, given = self.counts, self.counts["hit"] + self.counts["false"]
        return {
            "objects": counts["objects"],
            "detections": counts["detections"],
            "precision": _ratio(counts["hit"], given),
            "recall": _ratio(counts["found"], counts["objects"]),
            "f1": _ratio(2 * counts["hit"], given + counts["objects"]),
            "pose_rate": _ratio(counts["posed"], counts["detections"]),
            "ar_mssd": _ratio(counts["mssd"], counts["placed"]),
            "ar_mspd": _ratio(counts["mspd"], counts["placed"]),
            **{f"median_{name}": each.quantile(0.5) for name, each in self.errors.items()},
            **{f"p95_{name}": each.quantile(0.95) for name, each in self.errors.items()},
        }


class Tally:
    """Takes in the records of `frames.jsonl`, in order."""

    def __init__(self) -> None:
        self._counts, self._times, self._steadiness = Counter[str](), Histogram(), Steadiness()
        self._all, self._objects = _Group(), defaultdict[str, _Group](_Group)
        self._ranges = {
            name: defaultdict[float, _Group](_Group) for name in ("azimuth_deg", "elevation_deg", "distance_m")
        }
        self._scores = {"hit": Counter[int](), "false": Counter[int]()}
        self._confusions = Counter[tuple[str, str]]()
        self.problems: list[str] = []

    @property
    def frames(self) -> int:
        """How many were processed."""
        return self._counts["frames"]

    def add(self, record: Record) -> None:
        """Take in a frame's record, or a problem's."""
        if "detections" not in record:
            self._counts["unreadable"] += "error" in record
            problem = record.get("error") or record["note"]
            if problem not in self.problems and len(self.problems) < _MOST_PROBLEMS:
                self.problems.append(problem)
            return
        self._counts.update(frames=1, labelled="truths" in record, busy=bool(record["detections"]))
        self._times.add(record["ms"])
        if record["in_sequence"]:
            self._steadiness.add(record)
        mistaken = Counter[str]()
        for found in record["detections"]:
            self._all.add_detection(found)
            self._objects[found["name"]].add_detection(found)
            if found.get("outcome") in self._scores:
                self._scores[found["outcome"]][round(found["score"] * _SCORE_STEPS)] += 1
                true_name = found.get("confused_with", found["name"]) or NOTHING
                self._confusions[true_name, found["name"]] += 1
                mistaken[true_name] += true_name != found["name"]
        for truth in record.get("truths", ()):
            for group in self._groups_of(truth):
                group.add_truth(truth)
            if not truth["found"]:
                self._confusions[truth["name"], NOTHING] += mistaken[truth["name"]] <= 0
                mistaken[truth["name"]] -= 1

    def summary(self) -> Record:
        """The measures, overall and in groups, and the points of the report's curves."""
        counts, steadiness, (curve, ap50) = self._counts, self._steadiness, self._precision_and_recall()
        measures = self._all.measures() | {
            "frames": counts["frames"],
            "labelled_frames": counts["labelled"],
            "unreadable": counts["unreadable"],
            "ap50": ap50,
            "false_per_frame": _ratio(self._all.counts["false"], counts["labelled"]),
            "detections_per_frame": _ratio(self._all.counts["detections"], counts["frames"]),
            "frames_with_detections": _ratio(counts["busy"], counts["frames"]),
            "lost_tracks": sum(steadiness.lost.values()) if steadiness.followed else None,
            **{f"jitter_{unit}": each.quantile(0.5) for unit, each in steadiness.jitter.items()},
            "median_ms": self._times.quantile(0.5),
            "p99_ms": self._times.quantile(0.99),
        }
        return {
            "measures": {name: measures[name] for name in MEASURES},
            "objects": {name: group.measures() for name, group in sorted(self._objects.items())},
            "ranges": {
                name: [{name: middle} | group.measures() for middle, group in sorted(groups.items())]
                for name, groups in self._ranges.items()
            },
            "precision_by_recall": curve,
            "confusions": [[*names, count] for names, count in sorted(self._confusions.items()) if count],
            "ms_by_percentile": [self._times.quantile(percent / 100) for percent in range(101)],
            "problems": self.problems,
        }

    def _groups_of(self, truth: Record) -> list[_Group]:
        groups = [self._all, self._objects[truth["name"]]]
        if "azimuth_deg" in truth:
            groups.append(self._ranges["azimuth_deg"][round(truth["azimuth_deg"] / 30) * 30 % 360])
            groups.append(self._ranges["elevation_deg"][round(truth["elevation_deg"], -1)])
        if truth.get("distance_m"):  # in steps of a fifth
            groups.append(self._ranges["distance_m"][round(1.2 ** round(math.log(truth["distance_m"], 1.2)), 3)])
        return groups

    def _precision_and_recall(self) -> tuple[list[list[float]], float | None]:
        """Points (recall, precision, score) as the threshold falls, and the average precision."""
        objects, scores = self._all.counts["objects"], sorted(self._scores["hit"] | self._scores["false"], reverse=True)
        if not objects or not scores:
            return [], 0.0 if objects else None
        hits, false = (np.array([self._scores[outcome][score] for score in scores]) for outcome in ("hit", "false"))
        precision = hits.cumsum() / (hits + false).cumsum()
        points = np.c_[hits.cumsum() / objects, precision, np.array(scores) / _SCORE_STEPS]
        drawn = np.unique(np.linspace(0, len(points) - 1, 200).round().astype(int))
        return points[drawn].round(5).tolist(), float(precision @ hits / objects)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
