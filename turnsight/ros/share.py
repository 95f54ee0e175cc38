"""Where the files that aren't Python live: interface definitions, configuration, launch files."""

from pathlib import Path

from turnsight_imaging.errors import Error


def share_folder() -> Path:
    """The checkout that holds this file, or else `share/turnsight` in the prefix that pip or colcon filled."""
    root = Path(__file__).resolve().parents[2]
    for folder in (root, *(prefix / "share/turnsight" for prefix in (root, *root.parents))):
        if (folder / "cmake/generate_interfaces.cmake").exists():
            return folder
    raise Error(f"There is no share/turnsight folder above {root}: install Turnsight again.")
