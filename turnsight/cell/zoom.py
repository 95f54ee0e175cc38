"""A lens's calibration at any zoom, from its calibrations at a few."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from turnsight.sources.calibration import read_calibration
from turnsight.sources.files import listing
from turnsight_imaging.arrays import Array
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

# A zoom that reads this share of its range past the last calibration still counts as at it.
_SLACK = 0.002


@dataclass(frozen=True, eq=False)
class Zoom:
    """Calibrations at rising positions of the zoom's joint. A fixed lens has one."""

    positions: Array
    cameras: list[Camera]

    @property
    def focal_range_px(self) -> tuple[float, float]:
        """The shortest and the longest focal length."""
        first, last = self.cameras[0].focal_px, self.cameras[-1].focal_px
        return min(first, last), max(first, last)

    def covers(self, position: float) -> bool:
        """Whether the position lies between calibrated ones."""
        slack = _SLACK * np.ptp(self.positions)
        return bool(self.positions[0] - slack <= position <= self.positions[-1] + slack)

    def camera(self, position: float) -> Camera:
        """The calibration at a position, linear between the two nearest."""
        weights = [np.interp(position, self.positions, row) for row in np.eye(len(self.cameras))]
        length = max(5, *(len(camera.distortion) for camera in self.cameras))
        distortions = [np.pad(camera.distortion, (0, length - len(camera.distortion))) for camera in self.cameras]
        matrix = np.tensordot(weights, [camera.matrix for camera in self.cameras], 1)
        return Camera(matrix, np.dot(weights, distortions), self.cameras[0].size)

    def position(self, focal_px: float) -> float:
        """The position that gives a focal length."""
        shortest, longest = self.focal_range_px
        if not shortest - 0.5 <= focal_px <= longest + 0.5:
            raise Error(f"The zoom has no focal length of {focal_px:g} px: ask for {shortest:.0f} to {longest:.0f}.")
        focals = np.array([camera.focal_px for camera in self.cameras])
        order = np.argsort(focals)
        return float(np.interp(focal_px, focals[order], self.positions[order]))


def read_zoom(path: Path) -> Zoom:
    """One calibration file, or a folder of them, each named for its zoom position, as in `0.012.yaml`."""
    if not path.is_dir():
        steps = [(0.0, read_calibration(path))]
    else:
        files = [file for file in listing(path) if file.suffix.lower() in (".yaml", ".yml", ".json")]
        steps = sorted(((_position(file), read_calibration(file)) for file in files), key=lambda step: step[0])
    positions, cameras = np.array([position for position, _ in steps]), [camera for _, camera in steps]
    if len({camera.size for camera in cameras}) != 1 or cameras[0].size is None:
        raise Error(f"{path} needs calibrations that all state one picture size: calibrate each zoom step at it.")
    growth = np.diff([camera.focal_px for camera in cameras]) * np.diff(positions)
    if not ((growth > 0).all() or (growth < 0).all()):
        raise Error(f"The focal lengths in {path} don't rise or fall with the zoom's position: check the files' names.")
    return Zoom(positions, cameras)


def _position(file: Path) -> float:
    try:
        return float(file.stem)
    except ValueError:
        raise Error(f"{file} is not named for a zoom position: rename it, as in 0.012.yaml.") from None
