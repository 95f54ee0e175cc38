"""From a window that may show an object to the poses in which it would."""

import cv2
import numpy as np

from gbf_recognition.patch_operator import CELLS, RESPONSE_UNIT
from turnsight.model.model import Model
from turnsight.recognition.hypothesis import Hypothesis, at_pose, reframed
from turnsight.recognition.window import Window
from turnsight_imaging.arrays import Array
from turnsight_imaging.rigid import ray_rotation, rigid, rotation_angle_deg, transform, unit
from view_bubbles.centring import REACH

# The object is sought at these shares of the window's size, and so many half patches each way from its middle.
_SIZES, _SHIFTS = 1.19 ** np.arange(-2, 3), 4
_LINE = (np.arange(2 * _SHIFTS) - _SHIFTS + 0.5) * REACH / CELLS
_FRAMINGS = np.stack(np.meshgrid(np.log(_SIZES), _LINE, _LINE, indexing="ij"), -1).reshape(-1, 3)[:, [0, 2, 1]]
# A pattern's rim matches the inside of an object too, which would shrink it. These two lean the other way.
_SIZE_POWER, _CHANCE_SHARE = 0.3, 0.7
# A pose is the mean of the patterns within this angle of a leading one, weighed this sharply.
_BLENDED_DEG, _SHARPNESS = 45, 20
_APART_DEG = 30
_SHORTLIST = 96
# Patterns lie about this far apart in roll.
_ROLL_SLACK = np.radians(15)


def sought_patterns(model: Model, max_roll: float) -> Array:
    """The indices of a model's patterns that a limit on the roll leaves."""
    return np.flatnonzero(np.abs(model.patterns.rolls) <= max_roll + _ROLL_SLACK)


def retrieve(model: Model, window: Window, patterns: Array, count: int, least: float = 0.0) -> list[Hypothesis]:
    """Up to `count` hypotheses, the likeliest first, from those of some patterns, if any responds above `least`."""
    operator, side = model.patterns.operator, 2 * CELLS
    values = operator.word_values(cv2.resize(window.vectors, (side, side)), among_parts=True)
    values -= _CHANCE_SHARE * values.mean((1, 2), keepdims=True)
    values *= window.in_frame.repeat(2, 0).repeat(2, 1)
    responses = np.stack(operator.slide(values, patterns, 2 * _SIZES, CELLS - _SHIFTS), 1).reshape(
        len(patterns), len(_SIZES), -1
    )
    gains = (RESPONSE_UNIT * _SIZES**_SIZE_POWER).astype(np.float32)
    order = np.argsort(-(responses.max(2) * gains).max(1), kind="stable")[:_SHORTLIST]
    responses = (responses[order] * gains[:, None]).reshape(len(order), -1)
    if responses.max() <= least:
        return []
    weights = np.exp(_SHARPNESS * (np.maximum(responses / responses.max(), 0) - 1))
    strengths = weights.sum(1)
    poses = _framed(model, window, patterns[order], weights @ _FRAMINGS / strengths[:, None])
    middles = transform(model.bubbles.centre[None], poses)[:, 0]

    free, found = np.ones(len(poses), bool), list[Hypothesis]()
    while free.any() and len(found) < count:
        angles = rotation_angle_deg(poses, poses[free.argmax()])
        shares = strengths * (free & (angles < _BLENDED_DEG))
        left, _, right = np.linalg.svd(np.tensordot(shares, poses[:, :3, :3], 1))
        rotation = left @ right
        found.append(at_pose(model, rigid(rotation, shares @ middles / shares.sum() - rotation @ model.bubbles.centre)))
        free &= angles > _APART_DEG
    return found


def _framed(model: Model, window: Window, patterns: Array, framings: Array) -> Array:
    """The poses (N, 4, 4) at which patterns have these log sizes and shifts (N, 3) in a window."""
    taught = np.array([model.bubbles.views[view].radius for view in model.patterns.views[patterns]])
    aims = window.aim @ ray_rotation(unit(np.insert(framings[:, 1:] * window.radius, 2, 1, axis=1)))
    recessions = taught / window.radius / np.exp(framings[:, 0])
    return reframed(model.pattern_poses[patterns], model.bubbles.centre, recessions, aims)
