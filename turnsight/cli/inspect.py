"""`turnsight inspect`."""

from pathlib import Path

import click

from turnsight import load
from turnsight.cli.options import PATH, check_new
from turnsight.sources.files import write_atomically


@click.command("inspect")
@click.argument("file", type=PATH)
@click.option("--out", type=PATH, help="The page.  [default: FILE's name with .html, in the current folder]")
@click.option("--overwrite", is_flag=True, help="Replace a file that is not one of Turnsight's pages.")
def command(file: Path, out: Path | None, overwrite: bool) -> None:
    """Show what a model has learned, as one HTML page: its axes, hull, coverage and patterns."""
    from turnsight.evaluation.inspection import model_page
    from turnsight.evaluation.page import is_own_page

    model, out = load(file), out or Path(f"{file.stem}.html")
    check_new(out, overwrite or is_own_page(out))
    write_atomically(out, model_page(model), overwrite or is_own_page(out))
    click.echo(f"Wrote {out}. Open it in a browser.")
