"""Finding the subcommand, and ending a user's mistake with one sentence."""

from importlib import import_module
from typing import Any

import click

from turnsight_imaging.errors import Error

COMMANDS = ("demo", "teach", "detect", "inspect", "evaluate", "reproduce", "mat", "calibrate", "situation", "weights")


class _Commands(click.Group):
    """Imports a subcommand only when it is called, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"turnsight.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Error as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="turnsight")
def main() -> None:
    """Show a robot an object once, then find it and its pose with one camera."""
