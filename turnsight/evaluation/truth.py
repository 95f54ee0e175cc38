"""Where the objects really are: from BOP's files, a table, TF in a bag, or the pictures' names."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from turnsight.evaluation.plan import Plan
from turnsight.evaluation.shapes import Box, Shape, bop_shape
from turnsight.sources import Frame, bop
from turnsight.sources.bags import Replay
from turnsight.sources.files import listing
from turnsight.sources.folders import folded, photographs_in
from turnsight.sources.frames import Frames
from turnsight.sources.tables import Row, read_table
from turnsight_imaging.arrays import Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import rigid, viewpoint

_BOX, _POSITION, _QUATERNION = ("x", "y", "width", "height"), ("x_m", "y_m", "z_m"), ("qx", "qy", "qz", "qw")
_SAME_STAMP_S = 0.005


@dataclass(frozen=True, eq=False)
class Truth:
    """One object in one frame. Whatever is not known is None.

    Attributes:
        angles_deg: The azimuth and the elevation.
        visible: The share of it that the frame shows.
        shape: Its shape, where the data set gives one. Otherwise the model's hull serves.
    """

    name: str
    box: Box | None = None
    pose: Pose | None = None
    angles_deg: tuple[float, float] | None = None
    visible: float | None = None
    shape: Shape | None = None


Labels = Callable[[Frame], list[Truth] | None]
"""Gives the current frame's objects, or None if nothing is known about it."""


def truth_table(path: Path, plan: Plan) -> Path | None:
    """The table that labels a recording: the plan's, its folder's truth.csv, or NAME.truth.csv beside its file."""
    beside = [each for each in listing(path) if each.name.lower() == "truth.csv"] if path.is_dir() else []
    return plan.truth or next(filter(Path.is_file, [*beside, path.parent / f"{path.stem}.truth.csv"]), None)


def labels_for(path: Path, frames: Frames, names: list[str], plan: Plan) -> Labels:
    """The truth about a recording, for the models of these names."""
    if table := truth_table(path, plan):
        return _from_table(table, names, plan.scoring.clock_offset_s)
    if isinstance(frames.source, Replay):
        return _from_tf(frames.source, names, plan)
    if (path / bop.POSES).is_file():
        return _from_bop(path, names, plan.truth_ids)
    return _from_names(path, names)


def bop_numbers(names: list[str], given: Mapping[str, str]) -> dict[str, int]:
    """Each model's BOP number: the given one, or the one in a name such as obj_000005."""
    matches = {name: re.fullmatch(r"(?:obj(?:ect)?[_-]?)?(\d{1,9})", given.get(name, name), re.I) for name in names}
    return {name: int(match[1]) for name, match in matches.items() if match}


def _from_bop(scene: Path, names: list[str], given: Mapping[str, str]) -> Labels:
    poses, info_path = bop.read_poses(scene), scene / "scene_gt_info.json"
    infos = bop.read_entries(info_path) if info_path.exists() else {}
    shown = sorted({number for objects in poses.values() for number, _ in objects})
    named = {number: name for name, number in bop_numbers(names, given).items()}
    if not named and len(names) == len(shown) == 1:
        named = {shown[0]: names[0]}
    if shown and not named:
        raise Error(f"No model is tied to the objects {shown}: say which is which with --truth-id NAME=NUMBER.")
    shapes = {number: bop_shape(scene, number) for number in shown if number in named}

    def labels(frame: Frame) -> list[Truth] | None:
        key = int(Path(frame.name).stem)
        if key not in poses:
            return None
        truths = []
        with bop.well_formed(info_path):
            for (number, pose), info in zip(poses[key], infos.get(key) or [{}] * len(poses[key]), strict=True):
                if number in named:
                    x, y, width, height = map(float, info.get("bbox_obj", (0, 0, 0, 0)))
                    box = (x, y, width, height) if width > 0 else None
                    visible = float(info["visib_fract"]) if "visib_fract" in info else None
                    truths.append(Truth(named[number], box, pose, viewpoint(pose), visible, shapes[number]))
        return truths

    return labels


def _from_tf(replay: Replay, names: list[str], plan: Plan) -> Labels:
    offset_ns = round(plan.scoring.clock_offset_s * 1e9)

    def labels(frame: Frame) -> list[Truth] | None:
        truths = []
        for name in names:
            tf_frame = plan.truth_ids.get(name, name).lstrip("/")
            if name in plan.truth_ids or tf_frame in replay.tf_frames:
                try:
                    pose = replay.transforms.lookup(frame.frame_id, tf_frame, frame.stamp_ns + offset_ns)
                except Error as error:
                    replay.warn_once(f"Some frames have no truth. {error}")
                    return None
                truths.append(Truth(name, pose=pose, angles_deg=viewpoint(pose)))
        return truths or None

    return labels


def _from_names(folder: Path, names: list[str]) -> Labels:
    """A picture shows the model that its name starts with, or that its folder is named after."""
    try:
        photographs = photographs_in(folder) if folder.is_dir() else []
    except Error:
        photographs = []
    angles = {each.path.name: (each.azimuth_deg, each.elevation_deg) for each in photographs}
    models = {folded(name): name for name in names}

    def labels(frame: Frame) -> list[Truth] | None:
        prefix = re.sub(r"[_ -]+[\d.]+$", "", Path(frame.name).stem)
        name = models.get(folded(prefix)) or models.get(folded(folder.resolve().name))
        return [Truth(name, angles_deg=angles.get(frame.name))] if name else None

    return labels


def _from_table(table: Path, names: list[str], clock_offset_s: float) -> Labels:
    models, by_frame = {folded(name): name for name in names}, dict[str, list[Truth]]()
    rows = read_table(table, ["frame", "name"])
    for row in rows:
        truths = by_frame.setdefault(folded(row.text("frame").replace("\\", "/")), [])
        if name := models.get(folded(row.text("name"))):
            truths.append(_row_truth(row, name))
    if (listed := {row.text("name") for row in rows} - {""}) and not any(by_frame.values()):
        raise Error(f"{table}: None of its names, such as {min(listed)!r}, is a model's: use the models' names.")
    timed = sorted((float(key.replace(",", ".")), key) for key in by_frame if re.fullmatch(r"\d+([.,]\d+)?", key))
    stamps = np.array([stamp for stamp, _ in timed] + [math.inf])

    def labels(frame: Frame) -> list[Truth] | None:
        if not frame.stamp_ns:
            spellings = frame.name, Path(frame.name).name, Path(frame.name).stem
            return next((by_frame[key] for key in map(folded, spellings) if key in by_frame), None)
        index = int(np.searchsorted(stamps, frame.stamp + clock_offset_s - _SAME_STAMP_S))
        return by_frame[timed[index][1]] if stamps[index] <= frame.stamp + clock_offset_s + _SAME_STAMP_S else None

    return labels


def _row_truth(row: Row, name: str) -> Truth:
    from scipy.spatial.transform import Rotation

    box, pose, angles = None, None, None
    if any(map(row.text, _BOX)):
        x, y, width, height = map(row.number, _BOX)
        box = x, y, width, height
    if any(map(row.text, _POSITION + _QUATERNION)):
        quaternion = np.array([row.number(column) for column in _QUATERNION])
        if abs(np.linalg.norm(quaternion) - 1) > 0.02:
            raise Error(f"{row.place}: qx, qy, qz and qw are not a rotation: give a unit quaternion.")
        pose = rigid(Rotation.from_quat(quaternion).as_matrix(), [row.number(column) for column in _POSITION])
        angles = viewpoint(pose)
    elif row.text("azimuth_deg"):
        angles = row.number("azimuth_deg") % 360, row.number("elevation_deg", 0.0)
    visible = row.number("visible") if row.text("visible") else None
    if visible is not None and not 0 <= visible <= 1:
        raise Error(f"{row.place}: visible is {visible:g}: give a share from 0 to 1.")
    return Truth(name, box, pose, angles, visible)
