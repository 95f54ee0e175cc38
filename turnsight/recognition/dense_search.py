"""The dense search: the operators of the pretrained filter, slid over the whole frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gbf_recognition.patch_operator import CELLS, RESPONSE_UNIT
from turnsight.model.features import describe_in_tiles
from turnsight.model.model import Model
from turnsight.model.patterns import WINDOW_PX
from turnsight.recognition.retrieval import sought_patterns
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array
from turnsight_imaging.dinov2 import PATCH_PX
from turnsight_imaging.pyramid import Pyramid
from view_bubbles.centring import REACH, grid_places

_PATTERN_RADIUS_PX = WINDOW_PX / 2 / REACH
# One enlargement of the frame serves windows of these sizes, as shares of the patterns' own.
_STRIDES = 0.45 * 1.3 ** np.arange(6)
_LEVEL_RATIO = 1.3**4
# The most patches at the finest level. It bounds the time, and on a large frame the smallest object that is found.
_MOST_PATCHES = 1650
# A small window holds few patches, which match by chance. Responses are weighed by this power of the size.
_SIZE_POWER = 0.3
# How sharply a peak's place and size are averaged over its neighbours.
_SHARPNESS = 15
_MOST_PEAKS = 40
# The first patterns are spread over all poses, and so many find a place as well as all of them.
_MOST_PATTERNS = 384
# Light changes colours, so they only lean on a response: it is weighed by this power of their likeness, plus this.
_COLOUR_POWER, _COLOUR_FLOOR = 0.4, 0.1
_CORE = 0.45 * grid_places(7).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Proposal:
    """A circle in which a model's operator responds more than in those around it."""

    model: Model
    middle_px: Array
    radius_px: float
    response: float


def search_densely(
    scene: Scene, models: Sequence[Model], radii_px: tuple[float, float], max_roll: float
) -> dict[Model, list[Proposal]]:
    """Each model's proposals within a range of radii, the best first."""
    zooms, levels, found = _zooms(scene, *radii_px), {}, {}
    for model in models:
        picture = scene.picture_for(model)
        if picture not in levels:
            levels[picture] = [_filtered(picture, zoom) for zoom in zooms]
        patterns = sought_patterns(model, max_roll)[:_MOST_PATTERNS]
        peaks = [peak for level in levels[picture] for peak in _peaks(model, patterns, *level, radii_px)]
        found[model] = _apart([_by_colour(scene, each) for each in peaks])
    return found


def smallest_radius_px(scene: Scene) -> float:
    """The radius of the smallest object that the search can afford to find in a frame of this size."""
    return float(_STRIDES[0] * _PATTERN_RADIUS_PX / PATCH_PX * (scene.width * scene.height / _MOST_PATCHES) ** 0.5)


def _zooms(scene: Scene, smallest_px: float, largest_px: float) -> list[float]:
    zooms = [_STRIDES[0] * _PATTERN_RADIUS_PX / max(smallest_px, smallest_radius_px(scene))]
    while _STRIDES[-1] * _PATTERN_RADIUS_PX / zooms[-1] < min(largest_px, max(scene.width, scene.height) / 2):
        zooms.append(zooms[-1] / _LEVEL_RATIO)
    return zooms


def _filtered(picture: Pyramid, zoom: float) -> tuple[Array, Array]:
    """The vectors of an enlarged frame, and a patch's width and height in the frame's own pixels."""
    size = np.array(picture.image.shape[1::-1])
    patches = np.maximum(np.rint(size * zoom / PATCH_PX).astype(int), 1)
    interpolation = cv2.INTER_AREA if zoom < 0.9 else cv2.INTER_CUBIC
    enlarged = cv2.resize(picture.image, (patches * PATCH_PX).tolist(), interpolation=interpolation)
    return describe_in_tiles(enlarged), size / patches


def _peaks(
    model: Model, patterns: Array, vectors: Array, patch_px: Array, radii_px: tuple[float, float]
) -> list[Proposal]:
    operator, radii = model.patterns.operator, _STRIDES * CELLS * patch_px.mean() / 2 / REACH
    wanted = radii < 1.3 * max(radii_px[1], radii[0])
    values = operator.word_values(vectors, among_parts=False)
    # The frame itself tells best what its clutter is like.
    values -= values.mean((1, 2), keepdims=True)
    responses = np.array([each.max(0) for each in operator.slide(values, patterns, _STRIDES[wanted], 0)], np.float32)
    responses *= (RESPONSE_UNIT * _STRIDES[wanted] ** _SIZE_POWER)[:, None, None]
    best = responses.max(0)
    rows, columns = np.nonzero((best == cv2.dilate(best, np.ones((3, 3), np.uint8))) & (best > 0))
    peaks = []
    for at in np.argsort(-best[rows, columns])[:_MOST_PEAKS]:
        y, x, response = rows[at], columns[at], float(best[rows[at], columns[at]])
        top, left = max(y - 1, 0), max(x - 1, 0)
        weights = np.exp(_SHARPNESS * (responses[:, top : y + 2, left : x + 2] / response - 1))
        size, down, across = np.indices(weights.shape).reshape(3, -1) @ weights.ravel() / weights.sum()
        middle = (np.array([left + across, top + down]) + 0.5) * patch_px - 0.5
        peaks.append(Proposal(model, middle, radii[0] * (_STRIDES[1] / _STRIDES[0]) ** size, response))
    return peaks


def _by_colour(scene: Scene, peak: Proposal) -> Proposal:
    likeness = scene.colours.likeness(peak.model, peak.middle_px + peak.radius_px * _CORE).mean()
    return replace(peak, response=peak.response * (likeness + _COLOUR_FLOOR) ** _COLOUR_POWER)


def _apart(peaks: Sequence[Proposal]) -> list[Proposal]:
    """The best first, without those that say the same as a better one."""
    kept: list[Proposal] = []
    for peak in sorted(peaks, key=lambda each: -each.response)[:_MOST_PEAKS]:
        if not any(_alike(peak, other) for other in kept):
            kept.append(peak)
    return kept


def _alike(a: Proposal, b: Proposal) -> bool:
    small, large = sorted((a.radius_px, b.radius_px))
    return large < 1.7 * small and math.dist(a.middle_px, b.middle_px) < 0.5 * large
