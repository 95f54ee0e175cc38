"""A model's learned patterns: what the pretrained filter makes of its views, at every roll."""

from dataclasses import dataclass

import cv2
import numpy as np

from gbf_recognition.patch_operator import CELLS, PatchOperator, learn_patch_operator
from turnsight.model.features import describe
from turnsight_imaging.arrays import Array
from turnsight_imaging.dinov2 import PATCH_PX
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.rigid import rotation_about, spread_out
from view_bubbles.centring import CentredView, grid_places
from view_bubbles.representation import Representation

WINDOW_PX = CELLS * PATCH_PX
BACKDROP = 110
"""The grey behind the object in a pattern, and past the frame's edge in a window."""

# Every view gets an upright pattern, unless one lies this near. Rolled ones then fill the gaps wider than the second.
_UPRIGHT_APART_DEG, _ROLLED_APART_DEG = 12, 21
_MOST_PATTERNS, _ROLLS = 704, 24
# A usual camera's blur.
_BLUR_PX = 0.8


@dataclass(frozen=True, eq=False)
class Patterns:
    """An operator, with the view (T,) and the clockwise roll (T,) that each of its typical patterns shows."""

    operator: PatchOperator
    views: Array
    rolls: Array


def learn_patterns(bubbles: Representation, progress: Progress = silent) -> Patterns:
    """Learn from the views that the bubbles keep, which is all that a model file needs to hold."""
    rolls = (np.arange(_ROLLS) / _ROLLS + 0.5) % 1 * 2 * np.pi - np.pi
    upright = np.array([view.pose[:3, :3] for view in bubbles.views])
    rotations = (rotation_about(rolls[:, None, None] * (0, 0, 1)) @ upright).reshape(-1, 9)
    chosen = spread_out(rotations[: len(upright)], _MOST_PATTERNS // 2, _chord(_UPRIGHT_APART_DEG))
    turns, views = np.divmod(spread_out(rotations, _MOST_PATTERNS, _chord(_ROLLED_APART_DEG), chosen), len(upright))
    shown = reporting(list(zip(views, rolls[turns], strict=True)), "Learning patterns", progress)
    windows, plain, covers = zip(*(_pattern(bubbles.views[view], roll) for view, roll in shown), strict=True)
    return Patterns(learn_patch_operator(np.array(windows), np.array(plain), np.array(covers)), views, rolls[turns])


def _chord(angle_deg: float) -> float:
    """How far apart the matrices of two rotations lie."""
    return float(8**0.5 * np.sin(np.radians(angle_deg) / 2))


def _pattern(view: CentredView, roll: float) -> tuple[Array, Array, Array]:
    """The vectors of a rolled view and of its plain silhouette, and how much of each patch the object covers."""
    places = grid_places(WINDOW_PX) @ rotation_about((0, 0, roll))[:2, :2]
    drawn = view.pyramid.sample(np.moveaxis(view.pixels(places), -1, 0), len(view.image) / WINDOW_PX)
    cover = drawn[..., -1:] / np.float32(255)
    cut_out = drawn[..., :-1] - (1 - cover) * view.backdrop
    plain = cover * np.median(drawn[cover[..., 0] >= 0.9 * cover.max(), :-1], axis=0).astype(np.float32)
    pictures = (cv2.GaussianBlur(each + (1 - cover) * BACKDROP, (0, 0), _BLUR_PX) for each in (cut_out, plain))
    own, other = (describe(each.clip(0, 255).astype(np.uint8)).reshape(CELLS**2, -1) for each in pictures)
    return own, other, cv2.resize(cover, (CELLS, CELLS), interpolation=cv2.INTER_AREA).ravel()
