"""The camera's mount, the turntable's axis, the table's plane and the lens, in one fit to pictures of the mat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from turnsight.cell.robot import Positions, Robot
from turnsight.cell.settings import Frames
from turnsight.mat import sheet
from turnsight.mat.locating import Sighting, locate
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse, rigid, rotation_about, transform

_LEAST_PICTURES = 8
_MOST_RESIDUAL_MM = 1.5
# The largest standard deviations that pass: of a shift in metres, and of a turn or of a lens's relative error.
_MOST_DOUBT_M, _MOST_DOUBT = 0.002, 0.007
_LEAST_NOISE_PX = 0.05
_LENS_TERMS = 5
_ZOOM_STEP_SHARE = 0.005


@dataclass(frozen=True, eq=False)
class Observation:
    """The mat's markers in one picture, with the joints' positions and the calibration in force."""

    sighting: Sighting
    positions: Positions
    camera: Camera


@dataclass(frozen=True, eq=False)
class CellCalibration:
    """New origins for some joints, and a camera for each zoom position."""

    origins: dict[str, Pose]
    lenses: dict[float, Camera]
    residual_px: float
    residual_mm: float


class _Unknowns:
    """Lays the corrections out in one vector: six each for the camera, the stand and the mat, its size, then lenses.

    Attributes:
        free: Which of them the cell's joints can reveal.
    """

    def __init__(self, robot: Robot, frames: Frames, lens_count: int, keep_lens: bool) -> None:
        carriers, movers = robot.moving(frames.camera_frame), robot.moving(frames.object_frame)
        self._mount, chain = robot.chain(frames.camera_frame)[-1:], robot.chain(frames.object_frame)
        if not chain or not self._mount or self._mount[0].moves or not (carriers or movers):
            raise Error(
                "Nothing here can be calibrated: give the camera and the object a joint each, in a robot that moves."
            )
        self._stand = robot.joints[movers[-1]] if movers else chain[-1]
        at_zero = dict.fromkeys(movers, 0.0)
        self._child_from_object = inverse(robot.pose(self._stand.child, at_zero)) @ robot.pose(
            frames.object_frame, at_zero
        )
        # Each row is x, y, z and the turns about them. What the stand leaves open, the mat's place on it takes up.
        stand = ([0, 0, 1, 1, 1, 0], [1, 1, 1, 1, 1, 0], [0] * 6)[min(len(movers), 2)]
        mat = ([1, 1, 0, 0, 0, 1], [1, 1, 0, 1, 1, 1], [1] * 6)[min(len(movers), 2)]
        camera = [bool(carriers) or len(movers) > 1] * 6
        # A moving robot is a ruler. Were the mat's size taken on trust, a misprint would pass as a shifted mount.
        self.free = np.array([*camera, *stand, *mat, camera[0], *[not keep_lens] * (_LENS_TERMS * lens_count)], bool)
        rigid_doubt, lens_doubt = [_MOST_DOUBT_M] * 3 + [_MOST_DOUBT] * 3, [_MOST_DOUBT] * 3 + [np.inf] * 2
        self.most_doubt = np.array([*rigid_doubt * 3, _MOST_DOUBT, *lens_doubt * lens_count])

    def split(self, values: Array) -> tuple[dict[str, Pose], Pose, float, Array]:
        """The joints' new origins, the mat's shift from its first guess, its relative size, and each lens's terms."""
        every = np.zeros(len(self.free))
        every[self.free] = values
        shifts, turns = every[:18].reshape(3, 2, 3).swapaxes(0, 1)
        camera, stand, mat = rigid(rotation_about(turns), shifts)
        stand = self._child_from_object @ stand @ inverse(self._child_from_object)
        origins = {self._mount[0].name: self._mount[0].origin @ camera, self._stand.name: self._stand.origin @ stand}
        return origins, mat, 1 + every[18], every[19:].reshape(-1, _LENS_TERMS)


def calibrate_cell(
    robot: Robot,
    frames: Frames,
    seen: Sequence[Observation],
    mat_scale: float = 1.0,
    keep_lens: bool = False,
    frame_from_camera: Pose | None = None,
) -> CellCalibration:
    """Minimise the markers' distance from where the robot's kinematics puts them. A poor set is refused.

    `frame_from_camera` is where a rectified stereo camera sits in `camera_frame`.
    """
    camera_from_frame = np.eye(4) if frame_from_camera is None else inverse(frame_from_camera)
    located = [(each, pose) for each in seen if (pose := locate(each.sighting, each.camera, mat_scale)) is not None]
    if len(located) < _LEAST_PICTURES:
        raise Error(f"The mat is clear in {len(located)} pictures, not {_LEAST_PICTURES}: bring all of it into view.")
    seen, (first, first_pose) = [each for each, _ in located], located[0]
    steps = _zoom_steps([each.positions.get(frames.zoom_joint, 0.0) for each in seen])
    cameras = dict(sorted(zip(steps, (each.camera for each in seen), strict=True), key=lambda step: step[0]))
    unknowns, markers = _Unknowns(robot, frames, len(cameras), keep_lens), sheet.marker_centres_m(mat_scale)

    def camera_from_object(of: Robot, positions: Positions) -> Pose:
        in_frame = inverse(of.pose(frames.camera_frame, positions)) @ of.pose(frames.object_frame, positions)
        return np.asarray(camera_from_frame @ in_frame)

    guess = inverse(camera_from_object(robot, first.positions)) @ first_pose
    if len(robot.moving(frames.object_frame)) < 2:
        guess = rigid(rotation_about((0, 0, np.arctan2(guess[1, 0], guess[0, 0]))), guess[:3, 3] * (1, 1, 0))

    def lenses_of(terms: Array) -> dict[float, Camera]:
        return {step: _adjusted(camera, row) for (step, camera), row in zip(cameras.items(), terms, strict=True)}

    def misses_px(values: Array, trust_size: bool = False) -> Array:
        origins, mat, size, terms = unknowns.split(values)
        size = 1.0 if trust_size else size
        moved, lenses, misses = robot.with_origins(origins), lenses_of(terms), []
        for each, step in zip(seen, steps, strict=True):
            pose = camera_from_object(moved, each.positions) @ guess @ mat
            misses.append(
                lenses[step].project(transform(size * markers[each.sighting.numbers], pose)) - each.sighting.pixels
            )
        return np.concatenate(misses).ravel()

    rough = least_squares(misses_px, np.zeros(unknowns.free.sum()), x_scale="jac", max_nfev=30)
    size = unknowns.split(rough.x)[2]
    # The robot measures the mat only to about a percent, which the focal length would inherit. A ruler does better.
    agrees = abs(size - 1) <= 3 * _MOST_DOUBT
    fit = least_squares(misses_px, rough.x, loss="soft_l1", f_scale=0.5, x_scale="jac", max_nfev=30, args=(agrees,))
    residual_px = float(np.sqrt(2 * np.mean(fit.fun**2)))
    residual_mm = residual_px * float(np.mean([1000 * pose[2, 3] / each.camera.focal_px for each, pose in located]))
    if residual_mm > _MOST_RESIDUAL_MM:
        raise Error(f"No calibration fits ({residual_mm:.1f} mm off): fix the mat flat, and check the URDF.")
    _, strengths, axes = np.linalg.svd(rough.jac, full_matrices=False)
    doubts = max(residual_px, _LEAST_NOISE_PX) * np.linalg.norm(axes / (strengths[:, None] + 1e-12), axis=0)
    if (doubts > unknowns.most_doubt[unknowns.free]).any():
        cure = "add some that tilt about another axis and from another distance, or with a fixed camera set keep_lens"
        raise Error(f"These poses are too alike to settle the calibration: {cure}.")
    origins, _, _, terms = unknowns.split(fit.x)
    if not agrees:
        raise Error(
            f"The robot measures the mat as {size:.1%} of its stated size: check its scale bar, and give bar_mm."
        )
    return CellCalibration(origins, lenses_of(terms), residual_px, residual_mm)


def _zoom_steps(positions: list[float]) -> list[float]:
    """Each position, replaced by the first that differs from it by no more than a zoom's play."""
    play = _ZOOM_STEP_SHARE * max(np.ptp(positions), abs(positions[0]))
    return [next(first for first in positions if abs(first - each) <= play) for each in positions]


def _adjusted(camera: Camera, terms: Array) -> Camera:
    """`terms` change the focal length and the principal point, in focal lengths, and k1 and k2."""
    change = np.array([[1 + terms[0], 0, terms[1]], [0, 1 + terms[0], terms[2]], [0, 0, 1]])
    distortion = np.pad(camera.distortion, (0, max(5 - len(camera.distortion), 0)))
    distortion[:2] += terms[3:]
    return replace(camera, matrix=camera.matrix @ change, distortion=distortion)
