"""`turnsight mat`."""

from pathlib import Path

import click

from turnsight.cli.options import PATH, check_new
from turnsight.mat.sheet import BAR_MM, PAPERS_MM, pdf
from turnsight.sources.files import write_atomically


@click.command("mat")
@click.option("--paper", type=click.Choice(list(PAPERS_MM), case_sensitive=False), default="a4", show_default=True)
@click.option("--out", type=PATH, default="mat.pdf", show_default=True, help="The PDF file.")
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
def command(paper: str, out: Path, overwrite: bool) -> None:
    """Write the printable mat, for teaching with a phone and for calibrating."""
    check_new(out, overwrite)
    write_atomically(out, pdf(paper), overwrite)
    click.echo(f"Wrote {out}. Print it at actual size. If its bar is not {BAR_MM:g} mm long, teach with --bar-mm.")
