"""`turnsight teach`."""

from pathlib import Path

import click

from turnsight import Camera, teach
from turnsight.cli import calibrate
from turnsight.cli.options import PATH, camera_option, check_new, settings_options
from turnsight.cli.progress import showing_progress
from turnsight.mat.views import calibrate_from
from turnsight.model.model import check_name
from turnsight.settings import Teaching
from turnsight.sources import Reading, read_views
from turnsight.sources.bop import EMPTY
from turnsight.sources.views import is_taken_on_mat


@click.command("teach")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH)
@click.option("--name", help="What detections call the object.  [default: the first source's name]")
@click.option("--out", type=PATH, help="The model's file, or a folder for it.  [default: NAME.turnsight]")
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
@click.option("--negative", "negatives", type=PATH, multiple=True, help="Scenes or look-alikes to reject. Repeatable.")
@camera_option
@settings_options("teaching", Teaching)
@settings_options("reading", Reading)
def command(
    sources: tuple[Path, ...],
    name: str | None,
    out: Path | None,
    overwrite: bool,
    negatives: tuple[Path, ...],
    camera: Camera | None,
    teaching: Teaching,
    reading: Reading,
) -> None:
    """Teach an object from views of it, and save its model.

    SOURCE is a folder of pictures named like duck__45.png or listed in a views.csv, a BOP scene, a bag,
    a mesh, or photographs or a video of the object on the mat. Give one for each side that the object rests on.
    """
    if name is None:
        first = sources[0].resolve()
        name = first.name if first.is_dir() else first.parent.name if first.suffix.lower() == ".csv" else first.stem
    check_name(name)
    if out is None or out.is_dir() or not (out.suffix or out.exists()):
        out = (out or Path()) / f"{name}.turnsight"
    check_new(out, overwrite)
    camera_out = out.with_suffix(".camera.yaml")
    calibrating = camera is None and is_taken_on_mat(sources[0], reading)
    if calibrating:
        check_new(camera_out, overwrite)
    negatives += tuple(source / EMPTY for source in sources if (source / EMPTY).is_dir())
    with showing_progress() as progress:
        calibration = calibrate_from(sources[0], reading, progress) if calibrating else None
        camera = calibration.camera if calibration else camera
        sides = [read_views(source, camera, progress, reading) for source in sources]
        model = teach(sides, name, camera, negatives, progress=progress, **vars(teaching))
    model.save(out, overwrite)
    if calibration:
        calibrate.save(calibration, camera_out, overwrite)
    gives = "poses in metres" if model.metric else "boxes and angles (poses need calibrated views)"
    click.echo(
        f"Saved {name} as {out}. It keeps {model.view_count} of {sum(map(len, sides))} views, and gives {gives}."
    )
