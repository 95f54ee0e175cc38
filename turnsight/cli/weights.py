"""`turnsight weights`."""

from pathlib import Path

import click

from turnsight.cli.options import PATH
from turnsight.model.weights import FOLDER_VARIABLE, fetch_weights


@click.command("weights")
@click.argument("folder", required=False, type=PATH)
def command(folder: Path | None) -> None:
    """Download the pretrained network's weights, and check them.

    With FOLDER, it also copies them there, for a cell that has no internet.
    """
    click.echo(f"The weights are in {fetch_weights(folder)}.")
    if folder:
        click.echo(f"Copy that folder to the cell, and set {FOLDER_VARIABLE} to its path there.")
