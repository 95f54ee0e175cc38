"""`turnsight evaluate`."""

import json
from pathlib import Path

import click

from turnsight import Camera, Error
from turnsight.cli.options import FRAME_SELECTION, PATH, camera_option, models_option, settings_options
from turnsight.cli.progress import showing_progress
from turnsight.evaluation.measures import MEASURES, Requirement, shown
from turnsight.evaluation.plan import Plan, Scoring
from turnsight.settings import Search
from turnsight.sources import Reading


@click.command("evaluate")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@models_option
@click.option("--out", type=PATH, default="evaluation", show_default=True, help="The folder for the results.")
@click.option("--overwrite", is_flag=True, help="Start again, in place of the run that the folder holds.")
@click.option("--truth", type=PATH, metavar="CSV", help="The truth for one input.  [default: its truth.csv]")
@click.option(
    "--truth-id",
    "truth_ids",
    multiple=True,
    metavar="NAME=ID",
    help="A model's TF frame in a bag, or its number in a BOP data set. Repeatable.",
)
@click.option("--compare", type=PATH, metavar="FOLDER", help="An earlier run's results, to show beside these.")
@click.option("--require", multiple=True, metavar="RULE", help="End with status 1 unless, say, 'f1>=0.9'. Repeatable.")
@click.option("--bag", "with_bag", is_flag=True, help="Also write the detections as a bag.")
@click.option("--json", "in_json", is_flag=True, help="Print the measures as JSON.")
@click.option("--jobs", type=click.IntRange(1), help="The number of processes.  [default: one for each core]")
@camera_option
@settings_options("scoring", Scoring)
@settings_options("search", Search)
@settings_options("reading", Reading, *FRAME_SELECTION)
def command(
    inputs: tuple[Path, ...],
    model_paths: tuple[Path, ...],
    out: Path,
    overwrite: bool,
    truth: Path | None,
    truth_ids: tuple[str, ...],
    compare: Path | None,
    require: tuple[str, ...],
    with_bag: bool,
    in_json: bool,
    jobs: int | None,
    camera: Camera | None,
    scoring: Scoring,
    search: Search,
    reading: Reading,
) -> None:
    """Measure models against recordings, and write a report.

    INPUT is a bag, a video, a BOP scene, a folder of pictures, or a folder that holds any of those.
    The same command again continues a run that was interrupted.
    """
    from turnsight.evaluation.run import evaluate

    requirements = [Requirement.parse(rule) for rule in require]
    if not all(name and given for name, _, given in (pair.rpartition("=") for pair in truth_ids)):
        raise Error("--truth-id takes a model's name and its id: write it like duck=9, or duck=duck_marker.")
    ids = dict(pair.rsplit("=", 1) for pair in truth_ids)
    plan = Plan(inputs, model_paths, truth, ids, camera, search, reading, scoring)
    with showing_progress() as progress:
        summary = evaluate(
            plan, out, overwrite=overwrite, compare=compare, with_bag=with_bag, jobs=jobs, progress=progress
        )
    measures = summary["measures"]
    for problem in summary["problems"]:
        click.echo(problem, err=True)
    if in_json:
        click.echo(json.dumps(measures))
    else:
        earlier = summary.get("compared", {}).get("measures")
        for name in (name for name in MEASURES if measures[name] is not None):
            was = f"  (was {shown(earlier.get(name))})" if earlier else ""
            click.echo(f"{name:<28}{shown(measures[name]):>10}{was}")
        click.echo(f"The report is {out / 'report.html'}.")
    if unmet := [each.explain(measures) for each in requirements if not each.is_met(measures)]:
        raise Error(f"A requirement is not met: {'; '.join(unmet)}.")
