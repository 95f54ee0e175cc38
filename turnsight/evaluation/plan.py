"""What an evaluation is asked to do."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from turnsight.settings import Search, Settings, setting
from turnsight.sources import Reading
from turnsight.sources.files import naming
from turnsight.sources.kinds import model_files
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error


@dataclass(frozen=True)
class Scoring(Settings):
    """How answers are compared with the truth."""

    task: str = setting(
        str,
        "detect",
        "detect: any number of objects. localise: the best guesses for those that are known to be there, "
        "as in BOP. classify: each picture shows one object, framed as taught.",
    )
    min_visible: float = setting(float, 0.5, "An object of which less is visible may be found or missed.", 0, 1)
    clock_offset_s: float = setting(float, 0.0, "Added to an image's stamp to give the truth's time.", -1e10, 1e10)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.task not in ("detect", "localise", "classify"):
            raise Error(f"The task is {self.task!r}: give detect, localise or classify.")


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that decides an evaluation's results.

    Attributes:
        inputs: Recordings, or folders that hold them.
        models: Model files, or folders of them.
        truth: A CSV table of the truth, for a single recording.
        truth_ids: By a model's name, its TF frame or its BOP number, where the name doesn't tell.
        camera: For the frames that have no calibration of their own.
    """

    inputs: Sequence[Path | str]
    models: Sequence[Path | str]
    truth: Path | None = None
    truth_ids: Mapping[str, str] = field(default_factory=dict)
    camera: Camera | None = None
    search: Search = field(default_factory=Search)
    reading: Reading = field(default_factory=Reading)
    scoring: Scoring = field(default_factory=Scoring)

    def description(self) -> dict[str, Any]:
        """The plan as JSON, with a digest of each model. A run continues only under the same one."""
        camera = self.camera and [*self.camera.matrix.ravel().tolist(), *self.camera.distortion.tolist()]
        return {
            "inputs": [str(Path(path).resolve()) for path in self.inputs],
            "models": {str(path.resolve()): digest(path) for path in model_files(self.models)},
            "truth": self.truth and str(self.truth.resolve()),
            "truth_ids": dict(self.truth_ids),
            "camera": camera,
            **asdict(self.search),
            **asdict(self.reading),
            **asdict(self.scoring),
        }


def digest(path: Path) -> str:
    """A short fingerprint of a file's contents."""
    with naming(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
