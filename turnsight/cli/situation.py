"""`turnsight situation`."""

from importlib.util import find_spec
from pathlib import Path

import click

from turnsight import Error
from turnsight.cli.options import PATH
from turnsight.cli.progress import showing_progress
from turnsight.sources import read_frames
from turnsight.sources.files import check_writable, listing, naming, write_atomically
from turnsight.sources.picture_files import write_picture
from turnsight_imaging.progress import Progress, reporting


@click.command("situation")
@click.argument("folder", type=PATH)
@click.option("--score", "inputs", type=PATH, multiple=True, metavar="INPUT", help="Pictures to score. Repeatable.")
@click.option(
    "--simulate", metavar="OBJECT", help="First fill FOLDER by trying grasps of a generated object or a mesh."
)
@click.option("--trials", type=click.IntRange(1, 20_000), default=300, show_default=True, help="How many to try.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Chooses the trials.")
def command(folder: Path, inputs: tuple[Path, ...], simulate: str | None, trials: int, seed: int) -> None:
    """Learn how stable a grasp is from pictures of the fingers around the object.

    FOLDER holds the pictures and a scores.csv, with the columns file and score: 0 if it dropped, up to 1 if it held.
    """
    from turnsight.grasping.situation import read_situation

    with showing_progress() as progress:
        if simulate:
            _simulate(folder, simulate, trials, seed, progress)
        situation = read_situation(folder, progress)
    click.echo(f"It tells held from dropped with an AUC of {situation.held_out_auc:.3f}, by cross-validation.")
    for path in inputs:
        for frame in read_frames(path):
            with naming(frame.place(path)):
                score = situation.score(frame.image)
            click.echo(f"{frame.place(path)}: {score:.2f}")


def _simulate(folder: Path, name: str, count: int, seed: int, progress: Progress) -> None:
    if find_spec("mujoco") is None:
        raise Error("Trying grasps needs MuJoCo: install Turnsight with its `sim` extra.")
    from turnsight.grasping.situation import SCORES
    from turnsight.sim.grasp_trials import grasp_trials
    from turnsight.sim.world import find_solid

    trials, table = grasp_trials(find_solid(name), seed), "file,score\n"
    check_writable(folder)
    if listing(folder):
        raise Error(f"{folder}: The folder is not empty: give a new one for the trials.")
    for number, (picture, score) in zip(reporting(range(count), "Trying grasps", progress), trials, strict=False):
        write_picture(folder / f"{number:05d}.png", picture, overwrite=False)
        table += f"{number:05d}.png,{score:.3f}\n"
        write_atomically(folder / SCORES, table.encode())
