"""Options that several commands share, and those that are made from the settings' declarations."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from turnsight.settings import Settings
from turnsight.sources.calibration import read_calibration
from turnsight.sources.files import check_writable
from turnsight_imaging.errors import Error

Command = Callable[..., None]
FRAME_SELECTION = ("topic", "start_s", "end_s", "stride")
PATH = click.Path(path_type=Path)


def settings_options(argument: str, group: type[Settings], *names: str) -> Callable[[Command], Command]:
    """Give a command an option for each setting of a group, or for the named ones.

    The command receives them together, checked, as the argument of the given name.
    """
    declared = {name: each for name, each in group.declared().items() if not names or name in names}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**values: Any) -> None:
            settings = group(**{name: values.pop(name) for name in declared})
            command(**values, **{argument: settings})

        for name, each in reversed(declared.items()):
            flag = name.replace("_", "-")
            flags = f"--{flag}/--no-{flag}" if each.kind is bool else f"--{flag}"
            click.option(flags, type=each.kind, default=each.default, show_default=True, help=each.description)(gather)
        return gather

    return decorate


def check_new(out: Path, overwrite: bool) -> None:
    """Refuse, before the work, a file that exists or could not be written."""
    if out.is_dir() or (out.exists() and not overwrite):
        raise Error(f"{out}: That exists already: give another file with --out, or --overwrite to replace one.")
    check_writable(out.parent)


camera_option = click.option(
    "--camera",
    type=PATH,
    metavar="FILE",
    callback=lambda _context, _option, path: path and read_calibration(path),
    help="The camera's calibration, as ROS or OpenCV saves it, for pictures that come without one.",
)
models_option = click.option(
    "--model",
    "model_paths",
    type=PATH,
    metavar="FILE_OR_FOLDER",
    multiple=True,
    required=True,
    help="A model, or a folder of them. Repeat it for more.",
)
