"""What pyproject.toml can't say: pip installs the shared files where colcon does, in share/turnsight."""

from pathlib import Path

from setuptools import setup

FOLDERS = ("action", "cmake", "config", "launch", "msg", "srv", "standard_interfaces")

shared = [Path("package.xml"), *(path for folder in FOLDERS for path in Path(folder).rglob("*.*") if path.is_file())]
setup(
    data_files=[
        (f"share/turnsight/{path.parent.as_posix()}", [path.as_posix()]) for path in shared if path.suffix != ".pyc"
    ]
)
