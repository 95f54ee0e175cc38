"""`turnsight reproduce`."""

import json
from importlib.util import find_spec
from pathlib import Path

import click

from turnsight import Error
from turnsight.cli.options import PATH, check_new
from turnsight.cli.progress import showing_progress
from turnsight.sources.files import write_atomically


@click.command("reproduce")
@click.argument("objects", metavar="[OBJECT]...", nargs=-1)
@click.option("--paper", type=click.Choice(["pauli", "peters", "both"]), default="both", show_default=True)
@click.option("--out", type=PATH, default="reproduction.html", show_default=True, help="The page.")
@click.option("--overwrite", is_flag=True, help="Replace a file that is not one of Turnsight's pages.")
@click.option(
    "--grid-deg",
    type=click.FloatRange(1.5, 45),
    default=3.6,
    show_default=True,
    help="The step between rendered views. A wider one than the paper's is faster.",
)
@click.option("--json", "in_json", is_flag=True, help="Print the results as JSON.")
def command(objects: tuple[str, ...], paper: str, out: Path, overwrite: bool, grid_deg: float, in_json: bool) -> None:
    """Run Pauli's and Peters' experiments at their settings, and draw their figures.

    OBJECT is a generated object's name, a mesh file, or a source of views as for `teach`.
    The default is duck and carton.
    """
    from turnsight.evaluation.page import is_own_page
    from turnsight.evaluation.papers import reproduce

    if find_spec("mujoco") is None:
        raise Error("The experiments draw objects with MuJoCo: install Turnsight with its `sim` extra.")
    check_new(out, overwrite or is_own_page(out))
    with showing_progress() as progress:
        results, page = reproduce(objects or ("duck", "carton"), paper, grid_deg, progress)
    write_atomically(out, page, overwrite or is_own_page(out))
    click.echo(json.dumps(results) if in_json else f"Wrote {out}. Open it in a browser.")
