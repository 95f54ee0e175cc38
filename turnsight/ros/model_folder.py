"""The folder of models in use. The nodes share nothing else, so a crash of one can't confuse another."""

import os
from datetime import datetime
from pathlib import Path

from turnsight import Model, load
from turnsight.sources.files import naming
from turnsight_imaging.errors import Error

SUFFIX = ".turnsight"


def dated(name: str) -> str:
    """A name with the present time after it."""
    return f"{name}-{datetime.now():%Y%m%d-%H%M%S-%f}"


class ModelFolder:
    """The models in a folder, as of the last `refresh`.

    Attributes:
        models: By name. A model is the same object until its file changes.
        paths: Each model's file, by the model's name.
        problems: A sentence for each file that isn't in use.
    """

    def __init__(self, path: str) -> None:
        self.path = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's raises on an unknown user)
        if not path or self.path.is_file():
            raise Error(f"models is {path!r}, which is not a folder: give the folder that holds the model files.")
        self.models: dict[str, Model] = {}
        self.paths: dict[str, Path] = {}
        self.problems: list[str] = []
        self._versions: dict[Path, tuple[int, ...]] = {}
        self._loaded: dict[Path, Model] = {}

    def refresh(self) -> bool:
        """Read the files that have changed, and say whether any had. If none has, this takes microseconds."""
        versions = self._list()
        if versions == self._versions:
            return False
        loaded: dict[Path, Model] = {}
        models: dict[str, Model] = {}
        paths: dict[str, Path] = {}
        problems = []
        for path in sorted(versions, key=lambda path: versions[path], reverse=True):
            # While a file is being copied over, or if the copy is damaged, its earlier model stays in use.
            model = self._loaded.get(path)
            try:
                if model is None or versions[path] != self._versions[path]:
                    model = load(path)
            except Error as error:
                problems.append(str(error))
            if model is None:
                continue
            loaded[path] = model
            if model.name in models:
                problems.append(f"{path}: {paths[model.name].name} is a newer model of that name: remove one of them.")
            else:
                models[model.name], paths[model.name] = model, path
        self._versions, self._loaded, self.paths, self.problems = versions, loaded, paths, problems
        self.models = dict(sorted(models.items()))
        return True

    def check_free(self, name: str) -> None:
        """Refuse a name that a model or a file has already."""
        self.refresh()
        if name in self.models or self._path_for(name).exists():
            raise Error(f"There is a model named {name!r} already: choose another name, or set overwrite.")

    def add(self, model: Model, overwrite: bool) -> None:
        """Save a model into the folder, atomically."""
        self.refresh()
        if not overwrite:
            self.check_free(model.name)
        with naming(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        model.save(self._path_for(model.name), overwrite=overwrite)
        self.refresh()

    def remove(self, name: str) -> Path:
        """Move a model's file out of use, and return where it is now."""
        self.refresh()
        if name not in self.models:
            raise Error(f"There is no model named {name!r}: choose from {list(self.models)}.")
        while name in self.models:  # an older file of the same name would take its place
            kept = self.path / "removed" / f"{dated(self.paths[name].stem)}{SUFFIX}"
            with naming(self.paths[name]):
                kept.parent.mkdir(exist_ok=True)
                self.paths[name].rename(kept)
            self.refresh()
        return kept

    def _path_for(self, name: str) -> Path:
        if name in self.paths:
            return self.paths[name]
        path = self.path / f"{name}{SUFFIX}"
        # A renamed file may hold another object's model, which is never the one to overwrite.
        return self.path / f"{dated(name)}{SUFFIX}" if path in self._loaded else path

    def _list(self) -> dict[Path, tuple[int, ...]]:
        versions: dict[Path, tuple[int, ...]] = {}
        for path in self.path.glob(f"[!.]*{SUFFIX}"):
            try:
                status = path.stat()
            except OSError:  # it has just gone, or is a dangling link
                continue
            versions[path] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        return versions
