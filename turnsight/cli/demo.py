"""`turnsight demo`."""

import json
import signal
import sys
import time
from pathlib import Path

import click

from turnsight.cli.options import PATH, settings_options
from turnsight.cli.progress import showing_progress
from turnsight.sim.scoring import Outcome, summarise
from turnsight.sim.settings import Demo
from turnsight.sources.files import naming, staged
from turnsight_imaging.errors import Error

_USUAL_OBJECTS = ("carton", "duck", "bracket")


@click.command()
@settings_options("settings", Demo)
@click.option("--object", "names", metavar="NAME", multiple=True, help="A shipped object to teach. Repeat it for more.")
@click.option(
    "--mesh", "meshes", type=PATH, metavar="FILE", multiple=True, help="Or a mesh, scaled to 10 cm. Likewise."
)
@click.option("--models", type=PATH, metavar="FOLDER", help="Keep the models here, and teach only the missing ones.")
@click.option("--out", type=PATH, default="turnsight-demo", show_default=True, help="The folder for pictures and logs.")
@click.option("--json", "as_json", is_flag=True, help="End with the figures as one JSON object.")
def command(
    settings: Demo, names: tuple[str, ...], meshes: tuple[Path, ...], models: Path | None, out: Path, as_json: bool
) -> None:
    """Run the whole cell in simulation: teach three objects, then find them among others, and pick one.

    It runs the real ROS 2 nodes, and can reach no real robot.
    """
    try:
        from turnsight.ros.demo.picking import Picker
        from turnsight.ros.demo.show import Show, simulated_cell
    except ModuleNotFoundError as error:
        raise Error(f'The demo needs {error.name}: run `pip install ".[ros,sim]"` on Linux.') from error

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with naming(out):
        out.mkdir(parents=True, exist_ok=True)
    sources = [*names, *(str(mesh.absolute()) for mesh in meshes)] or list(_USUAL_OBJECTS)
    picks = settings.picks if settings.simulator == "mujoco" else 0
    started, outcomes = time.monotonic(), list[Outcome]()
    with showing_progress() as progress, simulated_cell(settings, out / "logs", models) as operator:

        def say(line: str) -> None:
            click.echo(line, sys.stderr if as_json else sys.stdout)

        show = Show(operator, sources, settings.seed, progress)
        for line in show.teach():
            say(line)
        for number, scene in enumerate(show.scenes(settings.scenes), 1):
            outcomes += scene
            for outcome in scene:
                say(f"scene {number}  {_describe(outcome)}")
        verdicts = []
        for number, pick in enumerate(Picker(show, settings.aim, bool(settings.situation)).picks(picks), 1):
            verdicts.append(pick.verdict)
            say(f"pick  {number}  {pick.name:12} {pick.verdict}")
    with staged(out / "demo.gif") as animation:
        show.write_pictures(out / "demo.jpg", animation)
    figures = summarise(outcomes) | {"picks": picks, "held": verdicts.count("held")}
    say(f"Wrote {out / 'demo.jpg'} and {out / 'demo.gif'}, after {time.monotonic() - started:.0f} s.")
    if as_json:
        click.echo(json.dumps(figures))
    else:
        for name, value in figures.items():
            say(f"{name.replace('_', ' '):24}{'none' if value is None else format(value, '.3g')}")


def _describe(outcome: Outcome) -> str:
    line = f"{outcome.name:12} {outcome.verdict:6}"
    if outcome.rotation_deg is None:
        return line
    return f"{line} {outcome.rotation_deg:6.2f} degrees and {outcome.translation_mm:5.1f} mm from the truth"
