"""`turnsight detect`."""

import json
from pathlib import Path

import click

from turnsight import Camera, Detection, Error, Recognizer, Tracker
from turnsight.cli.annotations import Annotations
from turnsight.cli.options import FRAME_SELECTION, PATH, camera_option, models_option, settings_options
from turnsight.cli.progress import showing_progress
from turnsight.drawing import annotate
from turnsight.finding import as_json, load_models
from turnsight.settings import Search
from turnsight.sources import Frame, Reading, read_frames
from turnsight.sources.files import naming


@click.command("detect")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@models_option
@camera_option
@click.option("--json", "in_json", is_flag=True, help="Print one line of JSON for each frame.")
@click.option(
    "--annotate", "drawings", type=PATH, metavar="FOLDER", help="Write each frame there, with what was found."
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier run's pictures there, in place of numbering.")
@click.option("--track", is_flag=True, help="Follow the objects from frame to frame, which is faster and gives ids.")
@settings_options("search", Search)
@settings_options("reading", Reading, *FRAME_SELECTION)
def command(
    inputs: tuple[Path, ...],
    model_paths: tuple[Path, ...],
    camera: Camera | None,
    in_json: bool,
    drawings: Path | None,
    overwrite: bool,
    track: bool,
    search: Search,
    reading: Reading,
) -> None:
    """Find taught objects, and their poses.

    INPUT is a picture, a folder of pictures, a BOP scene, a video or a bag. A frame that can't be read is
    reported and passed over, and the command then ends with status 1.
    """
    recognizer, failed = Recognizer(load_models(model_paths), **vars(search)), False
    annotations = Annotations(drawings, overwrite) if drawings else None
    with showing_progress() as progress:
        for path in inputs:
            frames, tracker = read_frames(path, reading), Tracker(recognizer) if track else None
            for done, frame in enumerate(frames):
                name = _name(frame, path, among_several=len(inputs) > 1)
                if frames.total > 1:
                    progress("Detecting", done, frames.total)
                try:
                    with naming(frame.place(path)):
                        image, lens = frame.image, frame.calibration(camera)
                except Error as error:
                    click.echo(f"Error: {error}", err=True)
                    failed = True
                    continue
                found = tracker.update(image, lens, frame.stamp) if tracker else recognizer.detect(image, lens)
                print(_json_line(name, frame, found) if in_json else _text(name, found), flush=True)
                if annotations:
                    annotations.add(name, annotate(image, found, lens))
    if failed:
        raise SystemExit(1)


def _name(frame: Frame, path: Path, among_several: bool) -> str:
    return frame.place(path) if among_several else frame.name


def _json_line(name: str, frame: Frame, found: list[Detection]) -> str:
    return json.dumps({"frame": name, "stamp": frame.stamp, "detections": [as_json(each) for each in found]})


def _text(name: str, found: list[Detection]) -> str:
    lines = [f"{name}:" if found else f"{name}: nothing found"]
    for each in found:
        x, y, width, height = each.box
        number = "" if each.id is None else f" #{each.id}"
        lines.append(
            f"  {each.name}{number}  score {each.score:.2f}  box {width:.0f}x{height:.0f} at ({x:.0f}, {y:.0f})  "
            f"azimuth {each.azimuth_deg:.1f} deg  elevation {each.elevation_deg:.1f} deg"
        )
        if each.pose is None:
            lines.append(f"    no pose: {each.no_pose_reason}")
        else:
            lines.append("    at ({:.4f}, {:.4f}, {:.4f}) m from the camera".format(*each.pose[:3, 3]))
    return "\n".join(lines)
