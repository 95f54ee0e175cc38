"""From a hypothesis to a detection: its box, its angles, and its pose if that is sure."""

import numpy as np

from turnsight.recognition.detection import Detection
from turnsight.recognition.hypothesis import Hypothesis
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import cross_matrix, ray_rotation, unit, viewpoint
from view_bubbles.motions import Motions
from view_bubbles.outline import outline
from view_bubbles.sphere import compass_axes

# Neighbouring vertices share pixels and share their errors, so their disagreement understates the variance.
_INFLATION = 8.0
# The error that no picture shows, from the taught shape and masks: standard deviations of the six motions.
_FLOOR = np.array([0.0016, 0.0016, 0.0012, 0.0016, 0.0024, 0.0024])
# Errors grow as the jets agree less than this, since some of the model is then hidden or looks otherwise.
_GOOD_JETS, _MOST_WIDENING = 0.7, 2.0
# A pose is withheld if its standard deviation is larger than these.
_UNSURE_DEG, _UNSURE_RADII = 15.0, 0.85
# Or if it is seen from this far past the last taught view.
_UNTAUGHT_DEG = 17.0


def report(scene: Scene, hypothesis: Hypothesis, withhold: bool, pose: Pose | None = None) -> Detection:
    """Describe a hypothesis. With `withhold`, an unsure pose is left out. `pose` may name an equivalent one to give."""
    model, estimate = hypothesis.model, hypothesis.estimate
    pixels = outline(estimate, scene.camera_for(model))
    pose = estimate.pose if pose is None else pose
    low, high = pixels.min(0), pixels.max(0)
    x, y, width, height = np.append(low + 0.5, high - low).tolist()
    described = (model.name, hypothesis.score, (x, y, width, height), *_angles(hypothesis, pose))
    if not model.metric:
        return Detection(*described, no_pose_reason="The model has no scale: teach it from calibrated views.")
    if scene.camera is None:
        return Detection(*described, no_pose_reason="The camera has no calibration: give its intrinsics.")
    covariance = _covariance(hypothesis, pose)
    doubt = _doubt(hypothesis, pose, covariance) if withhold else None
    if doubt:
        return Detection(*described, no_pose_reason=doubt)
    return Detection(*described, pose=pose.copy(), covariance=covariance)


def roll_deg(camera_from_object: Pose, middle: Array) -> float:
    """The clockwise turn of an object about the ray to its middle, from where its north points up."""
    ray = unit(middle)
    north = ray_rotation(ray).T @ camera_from_object[:3, :3] @ compass_axes(-ray @ camera_from_object[:3, :3])[1]
    return float(np.degrees(np.arctan2(north[0], -north[1])))


def _angles(hypothesis: Hypothesis, pose: Pose) -> tuple[float, float, float]:
    estimate = hypothesis.estimate
    azimuth, elevation = viewpoint(pose)
    if estimate.representation.level[estimate.view]:
        elevation = viewpoint(estimate.representation.views[estimate.view].pose)[1]
    return azimuth, elevation, roll_deg(pose, estimate.middle)


def _covariance(hypothesis: Hypothesis, pose: Pose) -> Array:
    """The pose's covariance, from that of the six motions."""
    estimate = hypothesis.estimate
    twists = Motions.around([estimate]).twists()[0]
    widening = min(_GOOD_JETS / (hypothesis.jets + 1e-6), _MOST_WIDENING)
    about_middle = widening**2 * twists.T @ (_INFLATION * hypothesis.spread + np.diag(_FLOOR**2)) @ twists
    to_origin = np.eye(6)
    to_origin[:3, 3:] = cross_matrix(estimate.middle - pose[:3, 3])
    covariance = to_origin @ (about_middle + hypothesis.scatter) @ to_origin.T
    for spin in _spins(hypothesis, pose):
        covariance += np.pi**2 / 3 * np.outer(spin, spin)
    return np.asarray(np.asarray(covariance + covariance.T) / 2)


def _spins(hypothesis: Hypothesis, pose: Pose) -> Array:
    """(M, 6): how the pose changes as the object turns about each of its axes of continuous symmetry."""
    symmetries, rotation = hypothesis.model.symmetries, pose[:3, :3]
    axes = symmetries.axes @ rotation.T
    return np.hstack([axes @ cross_matrix(rotation @ symmetries.centre).T, axes])


def _doubt(hypothesis: Hypothesis, pose: Pose, covariance: Array) -> str | None:
    if hypothesis.estimate.degrees_untaught > _UNTAUGHT_DEG:
        return "The object is seen from a side that was never taught: teach that side too."
    if hypothesis.doubt:
        return hypothesis.doubt
    spins = _spins(hypothesis, pose)
    # Take out the turns that make no difference, with the shift of the origin that they bring.
    kept = np.eye(6) - spins.T @ np.pad(spins[:, 3:], ((0, 0), (3, 0)))
    covariance = kept @ covariance @ kept.T
    shift_m, turn = (np.sqrt(max(np.linalg.eigvalsh(part)[-1], 0)) for part in (covariance[:3, :3], covariance[3:, 3:]))
    if np.degrees(turn) > _UNSURE_DEG or shift_m > _UNSURE_RADII * hypothesis.model.bubbles.radii.max():
        return (
            f"The pose is unsure by {np.degrees(turn):.1f}° and {1000 * shift_m:.0f} mm: "
            "move closer, or show more of the object."
        )
    return None
