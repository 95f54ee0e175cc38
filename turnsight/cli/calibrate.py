"""`turnsight calibrate`."""

from pathlib import Path

import click

from turnsight.cli.options import FRAME_SELECTION, PATH, check_new, settings_options
from turnsight.cli.progress import showing_progress
from turnsight.mat.locating import Calibration
from turnsight.mat.views import calibrate_from
from turnsight.sources import Reading
from turnsight.sources.calibration import write_calibration


@click.command("calibrate")
@click.argument("source", type=PATH)
@click.option(
    "--out", type=PATH, default="camera.yaml", show_default=True, help="The calibration file, in ROS's format."
)
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
@settings_options("reading", Reading, "bar_mm", *FRAME_SELECTION)
def command(source: Path, out: Path, overwrite: bool, reading: Reading) -> None:
    """Calibrate a camera's lens from pictures of the mat.

    SOURCE is a folder of pictures, a video or a bag, taken at one zoom and from several directions.
    """
    check_new(out, overwrite)
    with showing_progress() as progress:
        calibration = calibrate_from(source, reading, progress)
    save(calibration, out, overwrite)


def save(calibration: Calibration, out: Path, overwrite: bool) -> None:
    """Write the file, and say how well it fits."""
    write_calibration(out, calibration.camera, overwrite)
    click.echo(
        f"Saved the calibration as {out}. Its focal length is {calibration.camera.focal_px:.1f} px, and it fits "
        f"{calibration.pictures} pictures to {calibration.residual_px:.2f} px, or {calibration.residual_mm:.2f} mm."
    )
