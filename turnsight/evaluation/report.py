"""An evaluation's page."""

from pathlib import Path

import numpy as np

from turnsight.evaluation.matching import Record
from turnsight.evaluation.measures import MEASURES, shown
from turnsight.evaluation.page import Html, embedded, gallery, page, plot, plotting, section, table, tag, tiles
from turnsight.evaluation.tally import NOTHING

_HEADLINES = {
    "precision": "Precision",
    "recall": "Recall",
    "false_per_frame": "False a frame",
    "median_rotation_deg": "Rotation error, °",
    "median_translation_mm": "Position error, mm",
    "median_viewpoint_deg": "Viewpoint error, °",
    "lost_tracks": "Lost tracks",
    "jitter_mm": "Jitter, mm",
    "median_ms": "ms a frame",
}
_COLUMNS = {
    "objects": "True",
    "detections": "Detections",
    "pose_rate": "With a pose",
    **_HEADLINES,
    "ar_mssd": "AR MSSD",
}
_RANGES = {"azimuth_deg": "Azimuth, °", "elevation_deg": "Elevation, °", "distance_m": "Distance, m"}


def report_page(summary: Record, worst: list[tuple[Path, Record]]) -> bytes:
    """The page for a summary, with the worst frames' pictures and records."""
    measures, plan = summary["measures"], summary["plan"]
    scope = (
        f"{measures['frames']:,} frames from {', '.join(Path(each).name for each in plan['inputs'][:5])}, "
        f"{measures['labelled_frames']:,} of them with truth. Errors and times are medians."
    )
    parts = [
        tag("p", scope, class_="note"),
        tiles((label, shown(measures[name])) for name, label in _HEADLINES.items() if measures[name] is not None),
    ]
    if summary["problems"]:
        parts.append(tag("ul", *(tag("li", problem) for problem in summary["problems"]), class_="problems"))
    parts += [_objects(summary), *_precision_and_recall(summary), *_confusions(summary), *_errors(summary)]
    parts += [*_worst(worst), _timing(summary), _measures(summary), _settings(plan)]
    return page("Turnsight evaluation", *parts)


def _objects(summary: Record) -> Html:
    objects, earlier = summary["objects"], summary.get("compared", {}).get("objects", {})
    columns = [name for name in _COLUMNS if any(each.get(name) for each in objects.values())]

    def cell(name: str, column: str) -> str:
        return shown(objects[name][column]) + (f" ({shown(earlier[name].get(column))})" if name in earlier else "")

    rows = ([name, *(cell(name, column) for column in columns)] for name in objects)
    note = "The earlier run's figures are in brackets." if earlier else "" if objects else "Nothing was detected."
    return section("Objects", note, table(["", *map(_COLUMNS.__getitem__, columns)], rows))


def _precision_and_recall(summary: Record) -> list[Html]:
    if not summary["precision_by_recall"]:
        return []
    with plotting(2) as (figure, (together, by_score)):
        for label, run in ("this run", summary), ("the earlier run", summary.get("compared", {})):
            if run.get("precision_by_recall"):
                recall, precision, _ = np.array(run["precision_by_recall"]).T
                together.plot(recall, precision, "o-", markevery=[-1], label=label)
        recall, precision, score = np.array(summary["precision_by_recall"]).T
        by_score.plot(score, precision, label="precision")
        by_score.plot(score, recall, label="recall")
        together.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.03), ylim=(0, 1.03))
        by_score.set(xlabel="Lowest score kept", ylim=(0, 1.03))
        together.legend(loc="lower left")
        by_score.legend(loc="lower left")
        note = "What a higher --min-score would trade. The dot marks the thresholds that were used."
        return [section("Precision and recall", note, plot(figure, "Precision and recall"))]


def _confusions(summary: Record) -> list[Html]:
    if not summary["confusions"]:
        return []
    counts, names = (
        {(true, found): count for true, found, count in summary["confusions"]},
        [*summary["objects"], NOTHING],
    )

    def cell(true: str, found: str) -> object:
        count = counts.get((true, found), "")
        return count if true == found else tag("mark", count)

    rows = ([true or "(no object)", *(cell(true, found) for found in names)] for true in names)
    note = "Each row is what was there, and each column what was reported. Mistakes are marked."
    return [section("Confusions", note, table(["", *(name or "(missed)" for name in names)], rows))]


def _errors(summary: Record) -> list[Html]:
    ranges = {name: groups for name, groups in summary["ranges"].items() if len(groups) > 1}
    plots = []
    for measure in "median_rotation_deg", "median_translation_mm", "median_viewpoint_deg", "recall":
        if not ranges or summary["measures"][measure] is None:
            continue
        with plotting(len(ranges), 2.3) as (figure, panels):
            for axes, (name, groups) in zip(panels, ranges.items(), strict=True):
                for key, style in {measure.replace("median", "p95"): ":", measure: "o-"}.items():
                    values = np.array([group[key] for group in groups], float)
                    axes.plot([group[name] for group in groups], values, style, color="C0", clip_on=False)
                axes.set(xlabel=_RANGES[name], ylim=(0, 1.05 if measure == "recall" else None))
            panels[0].set_ylabel(_HEADLINES[measure])
            plots.append(plot(figure, _HEADLINES[measure]))
    note = "The median error (solid) and the 95th percentile (dotted), by where the camera truly was."
    return [section("By viewpoint and distance", note, *plots)] if plots else []


def _worst(worst: list[tuple[Path, Record]]) -> list[Html]:
    items = [
        (embedded(path.read_bytes(), "jpeg", record["frame"]), _faults(record))
        for path, record in worst
        if path.exists()
    ]
    note = "Those with the most misses, false detections and pose error. A missed object's box is white."
    return [section("The worst frames", note, gallery(items))] if items else []


def _faults(record: Record) -> str:
    faults = [f"false {found['name']}" for found in record["detections"] if found["outcome"] == "false"]
    faults += [f"missed {truth['name']}" for truth in record["truths"] if not truth["found"]]
    errors = [(truth.get("rotation_deg", truth.get("viewpoint_deg", 0)), truth["name"]) for truth in record["truths"]]
    if any(error for error, _ in errors):
        faults.append("{1} off by {0:.1f}°".format(*max(errors)))
    return f"{Path(record['source']).name}, {record['frame']}: {', '.join(faults)}"


def _timing(summary: Record) -> Html:
    with plotting(1, 2.4) as (figure, (axes,)):
        axes.plot(summary["ms_by_percentile"], range(101))
        axes.set(xlabel="Time for a frame, ms", ylabel="Frames done by then, %", xlim=(0, None))
        note = "A full scan of each frame on one thread, while the other cores work on other frames."
        return section("Timing", note, plot(figure, "Timing"))


def _measures(summary: Record) -> Html:
    runs = [summary, *filter(None, [summary.get("compared")])]
    rows = (
        [name, *(shown(run["measures"].get(name)) for run in runs), meaning]
        for name, meaning in MEASURES.items()
        if any(run["measures"].get(name) is not None for run in runs)
    )
    header = ["Measure", "This run", *(run["name"] for run in runs[1:]), "Meaning"]
    return section("All measures", "", table(header, rows, "text"))


def _settings(plan: Record) -> Html:
    names = (
        "task",
        "min_visible",
        "min_score",
        "min_size_px",
        "max_size_px",
        "max_roll_deg",
        "quick",
        "start_s",
        "end_s",
        "stride",
    )
    rows = [("model", f"{path} ({digest})") for path, digest in plan["models"].items()]
    rows += [("input", path) for path in plan["inputs"]] + [
        (name, plan[name]) for name in names if plan[name] is not None
    ]
    return section("What was run", "", table(["Setting", "Value"], rows, "text"))
