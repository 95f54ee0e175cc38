"""What a run's files are called, and how its folder is told from any other."""

import json
import re
from pathlib import Path

from turnsight.sources.files import read_text
from turnsight_imaging.errors import Error

PLAN, FRAMES, SUMMARY, REPORT = "plan.json", "frames.jsonl", "summary.json", "report.html"
BOP_RESULTS, WORST, BAGS = "bop_results.csv", "worst", "bags"


def is_run(folder: Path) -> bool:
    """Whether a folder holds a run. Other programs write a plan.json too."""
    try:
        plan = json.loads(read_text(folder / PLAN, limit_mb=100))
    except (Error, RecursionError, ValueError):
        return False
    return isinstance(plan, dict) and {"inputs", "models", "truth_ids", "recordings"} <= set(plan)


def worst_picture(folder: Path, line: int) -> Path:
    """The picture for a line of the records, counted from 1."""
    return folder / WORST / f"{line}.jpg"


def result_bag(folder: Path, index: int, source: str) -> Path:
    """The bag of the detections in a run's recording."""
    return folder / BAGS / f"{index}_{plain(Path(source).stem)}"


def toolkit_results(folder: Path, source: str) -> Path | None:
    """The results for a scene at DATASET/SPLIT[_TYPE]/NUMBER, under a name from which the BOP toolkit reads those."""
    scene = Path(source)
    # The toolkit splits the name at dots, underscores and hyphens.
    words = [re.sub(r"[\W_]", "", each) for each in (scene.parent.parent.name, *scene.parent.name.split("_", 1))]
    return folder / f"turnsight_{'-'.join(words)}.csv" if re.fullmatch(r"\d{6}", scene.name) and all(words) else None


def plain(name: str) -> str:
    """A name that will do for a file or a TF frame."""
    return re.sub(r"\W", "_", name)
