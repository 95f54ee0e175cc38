"""Telling bags, video and models from other files, without importing what reads them."""

from collections.abc import Iterable
from pathlib import Path

from turnsight.sources.files import listing
from turnsight_imaging.errors import Error

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg")
_ROS2_ENDINGS = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_ROS1_ENDINGS = (".bag", ".bag.active")


def is_video(path: Path) -> bool:
    """Whether the path is a video file."""
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()


def bag_files(path: Path) -> list[Path]:
    """The files of the bag at a path, in order. None, if it is not a bag."""
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        return [path] if path.name.endswith(_ROS2_ENDINGS + _ROS1_ENDINGS) else []
    files = [file for file in listing(path) if file.name.endswith(_ROS2_ENDINGS)]
    # Playing a compressed bag leaves its uncompressed twin beside it.
    return [file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files]


def model_files(paths: Iterable[Path | str]) -> list[Path]:
    """The given model files and those in the given folders, each once."""
    files = []
    for path in (Path(each).expanduser() for each in paths):
        found = [file for file in listing(path) if file.suffix.lower() == ".turnsight"] if path.is_dir() else [path]
        if not found:
            raise Error(f"{path}: The folder holds no .turnsight file: make one with `turnsight teach`.")
        files += found
    return list({file.resolve(): file for file in files}.values())
