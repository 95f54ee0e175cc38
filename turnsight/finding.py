"""What `turnsight detect` and `turnsight evaluate` share: their models, and their JSON."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from turnsight import Detection, Error, Model, load
from turnsight.sources.kinds import model_files


def load_models(paths: Iterable[Path | str]) -> list[Model]:
    """The models in files and folders. No two may have one name, since one would hide the other."""
    files: dict[str, Path] = {}
    models = []
    for file in model_files(paths):
        models.append(model := load(file))
        if files.setdefault(model.name, file) != file:
            raise Error(f"{file} and {files[model.name]} both hold a model called {model.name!r}: give only one.")
    return models


def as_json(detection: Detection) -> dict[str, Any]:
    """A detection's fields, as plain numbers, text and lists."""
    values = {field.name: getattr(detection, field.name) for field in fields(detection)}
    return {name: value if isinstance(value, str) else np.asarray(value).tolist() for name, value in values.items()}
