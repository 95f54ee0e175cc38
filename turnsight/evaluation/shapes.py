"""Pose errors, which depend on an object's shape and symmetries."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from turnsight.model.shape import Symmetries
from turnsight.sources import bop
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import rigid, rotation_about, rotation_angle_deg, transform, unit

Box = tuple[float, float, float, float]
_DIRECTIONS = 600  # A surface is kept as its outermost point in this many directions, where the largest errors lie.


@dataclass(frozen=True, eq=False)
class Shape:
    """An object's outermost points (N, 3), its diameter, and its symmetries."""

    points: Array
    diameter_m: float
    symmetries: Symmetries

    @classmethod
    def of(cls, vertices: Array, symmetries: Symmetries) -> "Shape":
        """The shape of a mesh."""
        directions = unit(np.random.default_rng(0).normal(size=(_DIRECTIONS, 3)))
        points = np.asarray(vertices, float)[np.unique([np.argmax(vertices @ each) for each in directions])]
        return cls(points, float(np.linalg.norm(points[:, None] - points, axis=-1).max()), symmetries)

    def box(self, pose: Pose, camera: Camera) -> Box | None:
        """The box around its picture, or None if it is not in front of the camera."""
        points = transform(self.points, pose)
        # Far outside the picture, a lens's polynomial folds back into it.
        if (points[:, 2] <= 0.3 * np.linalg.norm(points, axis=1)).any():
            return None
        pixels = camera.project(points)
        (x, y), (width, height) = (pixels.min(0) + 0.5).tolist(), np.ptp(pixels, axis=0).tolist()
        return x, y, width, height

    def errors(self, truth: Pose, found: Pose, camera: Camera) -> dict[str, float]:
        """A pose's errors, each against the nearest pose that looks like the truth.

        `mssd` is BOP's largest surface distance, as a share of the diameter, and `mspd_px` is the same in the picture.
        """
        alike = np.array([self._turned_towards(truth @ each, found) for each in (np.eye(4), *self.symmetries.discrete)])
        true_points, points = transform(self.points, alike), transform(self.points, found)
        angles = rotation_angle_deg(alike, found)
        in_picture = np.linalg.norm(camera.project(true_points) - camera.project(points), axis=-1)
        return {
            "rotation_deg": float(angles.min()),
            "translation_mm": 1000 * float(np.linalg.norm(alike[angles.argmin(), :3, 3] - found[:3, 3])),
            "mssd": float(np.linalg.norm(true_points - points, axis=-1).max(1).min()) / self.diameter_m,
            "mspd_px": float(in_picture.max(1).min()),
        }

    def _turned_towards(self, pose: Pose, target: Pose) -> Pose:
        axes, centre = self.symmetries.axes, self.symmetries.centre
        for axis in list(axes) * (1 if len(axes) < 2 else 8):
            rest = pose[:3, :3].T @ target[:3, :3]
            twist = axis @ (rest - rest.T)[[2, 0, 1], [1, 2, 0]]
            turn = rotation_about(axis * np.arctan2(twist, np.trace(rest) - axis @ rest @ axis))
            pose = pose @ rigid(turn, centre - turn @ centre)
        return pose


def bop_shape(scene: Path, number: int) -> Shape | None:
    """An object's shape from the data set that a scene belongs to, if that has its model."""
    folders = [root / name for root in list(scene.resolve().parents)[:2] for name in ("models_eval", "models")]
    path = next((file for folder in folders if (file := folder / f"obj_{number:06d}.ply").is_file()), None)
    if path is None:
        return None
    import trimesh

    info_path = path.with_name("models_info.json")
    info: dict[str, Any] = bop.read_entries(info_path).get(number, {}) if info_path.exists() else {}
    with bop.well_formed(path):
        discrete = np.reshape(info.get("symmetries_discrete", []), (-1, 4, 4)).astype(float)
        discrete[:, :3, 3] /= 1000
        continuous = info.get("symmetries_continuous", [])
        axes = unit(np.reshape([each["axis"] for each in continuous], (-1, 3)))
        centre = np.array(continuous[0]["offset"] if continuous else (0, 0, 0)) / 1000
        shape = Shape.of(trimesh.load(path, process=False).vertices / 1000, Symmetries(discrete, axes, centre))
        return Shape(shape.points, info.get("diameter", shape.diameter_m * 1000) / 1000, shape.symmetries)
