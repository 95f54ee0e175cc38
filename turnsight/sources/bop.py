"""Scenes in the format of the BOP benchmark, which keeps lengths in millimetres.

An entry of `scene_camera.json` may hold keys beyond BOP's own: `cam_dist` (the lens distortion), `stamp` (seconds),
`empty` (a picture from the same place without the object, relative to the scene), and `table_z` (the height, in the
object's frame, of the plane that it stands on).
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from turnsight.sources.files import naming, read_text, sole_writer, write_atomically
from turnsight.sources.frame import STILLS_PER_SECOND, Frame
from turnsight.sources.picture_files import pictures_in, read_cut_out, read_mask, read_picture, write_picture
from turnsight_imaging.arrays import Image, Pose
from turnsight_imaging.camera import Camera, as_camera
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import rigid, viewpoint
from turnsight_imaging.view import View

CAMERAS, POSES, EMPTY = "scene_camera.json", "scene_gt.json", "empty"
_WAIT_FOR_WRITER_S = 60


def is_scene(path: Path) -> bool:
    """Whether the path is a BOP scene's folder."""
    return (path / CAMERAS).is_file() or (path / POSES).is_file()


@contextmanager
def well_formed(path: Path) -> Iterator[None]:
    """Turn whatever a malformed BOP file causes into an `Error`."""
    with naming(path):
        try:
            yield
        except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:100]
            raise Error(f"The file is not in BOP's format ({cause}): mend it, or write it again.") from None


def read_entries(path: Path) -> dict[int, Any]:
    """One of BOP's JSON files, whose keys number pictures or objects."""
    with well_formed(path):
        return {int(key): entry for key, entry in json.loads(read_text(path, limit_mb=500)).items()}


def read_poses(scene: Path) -> dict[int, list[tuple[int, Pose]]]:
    """For each picture, the number and the pose of each object in it."""
    entries = read_entries(scene / POSES)
    with well_formed(scene / POSES):
        return {key: [(int(each["obj_id"]), _pose(each)) for each in entry] for key, entry in entries.items()}


def _pose(entry: dict[str, Any]) -> Pose:
    pose = rigid(np.reshape(entry["cam_R_m2c"], (3, 3)), np.reshape(entry["cam_t_m2c"], 3) / 1000)
    rotation = pose[:3, :3]
    if not np.isfinite(pose).all() or np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.05:
        raise ValueError("a pose is not a rotation and a translation")
    return pose


class CameraEntry(NamedTuple):
    """What `scene_camera.json` says of one picture."""

    camera: Camera
    stamp: float
    empty_path: Path | None
    table_z_m: float | None
    bar_mm: float | None


def _read_cameras(scene: Path) -> dict[int, CameraEntry]:
    entries = read_entries(scene / CAMERAS)
    with well_formed(scene / CAMERAS):
        return {
            key: CameraEntry(
                Camera(entry["cam_K"], entry.get("cam_dist", ())),
                float(entry.get("stamp", key / STILLS_PER_SECOND)),
                scene / entry[EMPTY] if EMPTY in entry else None,
                float(entry["table_z"]) / 1000 if "table_z" in entry else None,
                float(entry["bar_mm"]) if "bar_mm" in entry else None,
            )
            for key, entry in entries.items()
        }


def _pictures(scene: Path, *folders: str) -> dict[str, Path]:
    """The pictures in the first of the scene's folders that exists, by stem."""
    folder = next((scene / name for name in folders if (scene / name).is_dir()), None)
    return {path.stem: path for path in pictures_in(folder)} if folder else {}


def _numbered_pictures(scene: Path) -> dict[int, Path]:
    paths = {int(stem): path for stem, path in _pictures(scene, "rgb", "gray").items() if stem.isdecimal()}
    if not paths:
        raise Error(f"{scene}: The scene has no numbered pictures in rgb/ or gray/: copy it whole.")
    return paths


def scene_frames(scene: Path) -> list[Frame]:
    """The scene's pictures that have a calibration. Each is named by its path inside the scene."""
    cameras = _read_cameras(scene)
    return [
        Frame(f"{path.parent.name}/{path.name}", cameras[key].stamp, partial(read_picture, path), cameras[key].camera)
        for key, path in _numbered_pictures(scene).items()
        if key in cameras
    ]


@dataclass(frozen=True)
class Shot:
    """A calibrated view that has not been read yet."""

    path: Path
    entry: CameraEntry
    pose: Pose
    mask_path: Path | None

    @property
    def camera(self) -> Camera:
        """Its calibration."""
        return self.entry.camera

    def read(self) -> View:
        """The view, with a mask if a file or transparency gives one."""
        picture, mask = read_cut_out(self.path)
        if self.mask_path:
            mask = read_mask(self.mask_path, picture)
        return View(picture, mask, *viewpoint(self.pose), self.camera, self.pose, str(self.path), self.entry.table_z_m)


def shots_in(scene: Path, object_id: int | None = None) -> list[Shot]:
    """The views of one object. The id is needed only if the scene shows several."""
    poses, cameras, paths = read_poses(scene), _read_cameras(scene), _numbered_pictures(scene)
    ids = sorted({number for objects in poses.values() for number, _ in objects})
    if not ids:
        raise Error(f"{scene / POSES}: The file holds no pose: record the scene again.")
    if object_id not in ids and (object_id is not None or len(ids) > 1):
        raise Error(f"The scene shows the objects {', '.join(map(str, ids))}: choose one with --object-id.")
    masks, shots = _pictures(scene, "mask", "mask_visib"), []
    for key, objects in sorted(poses.items()):
        for index, (number, pose) in enumerate(objects):
            if object_id not in (None, number) or key not in paths:
                continue
            if key not in cameras:
                raise Error(f"{scene / CAMERAS}: Picture {key} has no calibration: add it, or remove the picture.")
            shots.append(Shot(paths[key], cameras[key], pose, masks.get(f"{key:06d}_{index:06d}")))
    if not shots:
        raise Error(f"{scene / POSES}: None of the pictures has a pose: check that the file is this scene's.")
    return shots


class SceneWriter:
    """Records views as a BOP scene that is whole after every one, whenever the program dies.

    A folder that already holds a scene is continued, and several writers take turns.
    """

    def __init__(self, folder: Path | str, bar_mm: float | None = None) -> None:
        """`bar_mm` says that the object stands on the printed mat, whose scale bar is so long."""
        self.folder, self._bar_mm = Path(folder), bar_mm
        self._catch_up()

    def _catch_up(self) -> None:
        self._poses = read_entries(self.folder / POSES) if (self.folder / POSES).exists() else {}
        self._cameras = read_entries(self.folder / CAMERAS) if self._poses else {}

    def __len__(self) -> int:
        return len(self._poses)

    def add_empty(self, image: Image) -> str:
        """Record a picture of the cell without the object. Returns the name by which views refer to it."""
        with sole_writer(self.folder, _WAIT_FOR_WRITER_S):
            stems = [int(stem) for stem in _pictures(self.folder, EMPTY) if stem.isdecimal()]
            name = f"{EMPTY}/{max(stems, default=-1) + 1:06d}.png"
            write_picture(self.folder / name, image)
        return name

    def add(self, view: View, empty: str | None = None, stamp: float | None = None) -> None:
        """Record a view with a camera and a pose. `empty` names a picture from the same place without the object."""
        with sole_writer(self.folder, _WAIT_FOR_WRITER_S):
            self._catch_up()
            self._append(view, empty, stamp)

    def _append(self, view: View, empty: str | None, stamp: float | None) -> None:
        camera = as_camera(view.camera)
        if camera is None or view.pose is None:
            raise Error("A BOP scene needs each view's camera and pose: give both.")
        key = max(self._poses, default=-1) + 1
        write_picture(self.folder / "rgb" / f"{key:06d}.png", view.image)
        mask_path = self.folder / "mask" / f"{key:06d}_000000.png"
        if view.mask is not None:
            write_picture(mask_path, view.mask.astype(np.uint8) * 255)
        extras = {"cam_dist": camera.distortion.tolist() or None, EMPTY: empty, "stamp": stamp, "bar_mm": self._bar_mm}
        extras["table_z"] = view.table_z_m and 1000 * view.table_z_m
        self._cameras[key] = {"cam_K": camera.matrix.ravel().tolist()}
        self._cameras[key] |= {name: value for name, value in extras.items() if value is not None}
        write_atomically(self.folder / CAMERAS, json.dumps(self._cameras).encode())
        # The view exists from the moment that its pose does, so this file goes last.
        rotation, millimetres = view.pose[:3, :3].ravel().tolist(), (view.pose[:3, 3] * 1000).tolist()
        poses = self._poses | {key: [{"obj_id": 1, "cam_R_m2c": rotation, "cam_t_m2c": millimetres}]}
        write_atomically(self.folder / POSES, json.dumps(poses).encode())
        self._poses = poses
