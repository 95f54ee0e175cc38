"""Generated clutter, which serves as background and as negatives, so that no photographs need ship."""

from functools import cache

import cv2
import numpy as np

from turnsight_imaging.arrays import Image

_SIZES_PX = (3.0, 160.0)
_SHAPES_PER_PIXEL = 0.004
_OVERSAMPLING = 2
_SCENES, _SCENE_PX = 4, 480


@cache
def clutter_scenes() -> tuple[Image, ...]:
    """Generated scenes: four large ones, the same at half the size, and all of those a quarter turned."""
    rng = np.random.default_rng(0)
    scenes = [dead_leaves(_SCENE_PX, rng) for _ in range(_SCENES)]
    scenes += [cv2.resize(scene, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for scene in scenes]
    return (*scenes, *(np.ascontiguousarray(np.rot90(scene)) for scene in scenes))


def dead_leaves(side_px: int, rng: np.random.Generator) -> Image:
    """A square BGR picture of shapes of all sizes, dropped on one another.

    Such pictures share the statistics of real scenes: flat regions, long edges, and mostly dull colours.
    """
    side = side_px * _OVERSAMPLING
    count = int(_SHAPES_PER_PIXEL * side_px**2)
    picture = np.full((side, side, 3), 128, np.uint8)
    small, large = _SIZES_PX
    sizes = rng.uniform(1 / large, 1 / small, count) ** -1 * _OVERSAMPLING
    tints = rng.normal(0, 1, (count, 3)) * rng.choice([0.05, 0.2, 0.7], (count, 1), p=[0.4, 0.4, 0.2])
    colours = np.clip(rng.uniform(15, 235, (count, 1)) * np.exp(tints - tints.max(1, keepdims=True) / 2), 0, 255)
    for size, colour in zip(sizes, colours.tolist(), strict=True):
        stretch = np.exp(abs(rng.normal(0, 0.7)))
        box = (rng.uniform(0, side, 2).tolist(), (2 * size * stretch, 2 * size / stretch), rng.uniform(0, 180))
        if rng.random() < 0.4:
            cv2.ellipse(picture, box, colour, -1)
        else:
            cv2.fillConvexPoly(picture, cv2.boxPoints(box).astype(np.int32), colour)
    shaded = cv2.resize(picture, (side_px, side_px), interpolation=cv2.INTER_AREA).astype(np.float32)
    for cell_px, depth in (40, 0.15), (8, 0.04):
        shade = rng.normal(1, depth, (side_px // cell_px + 2,) * 2).astype(np.float32)
        shaded *= cv2.resize(shade, (side_px, side_px), interpolation=cv2.INTER_CUBIC)[..., None]
    return np.asarray(np.clip(shaded, 0, 255).astype(np.uint8))
