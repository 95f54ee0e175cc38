"""Pictures like those in Peters' paper: grey, 128 pixels a side, and degraded by noise."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from turnsight.sim.solid import Solid
from turnsight_imaging.arrays import Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.pictures import as_grey
from turnsight_imaging.progress import Progress, silent
from turnsight_imaging.rigid import look_at
from turnsight_imaging.view import View

SIDE_PX = 128
GRID_STEP_DEG = 3.6
NOISE_VARIANCE = 0.06  # of grey values from 0 to 1
_BACKDROP = 25


def centred_solid(name: str) -> Solid:
    """A generated object or a mesh file, with its origin in the middle of its box."""
    from turnsight.sim.mesh_file import read_solid
    from turnsight.sim.objects import generate

    solid = read_solid(Path(name)) if Path(name).is_file() else generate(name)
    return replace(solid, vertices=solid.vertices - (solid.vertices.min(0) + solid.vertices.max(0)) / 2)


def grey_views(solid: Solid, angles_deg: Sequence[tuple[float, float]], progress: Progress = silent) -> list[View]:
    """Calibrated views from each (azimuth, elevation), with no masks."""
    from turnsight.sim.scenes import studio_views

    camera = Camera.centred(2.3 * SIDE_PX, SIDE_PX, SIDE_PX)
    poses = [look_at(*each, 5.2 * np.linalg.norm(solid.vertices, axis=1).max()) for each in angles_deg]
    views = studio_views(solid, camera, poses, (_BACKDROP,) * 3, progress)
    return [View(as_grey(each.image), None, *at, camera, each.pose) for each, at in zip(views, angles_deg, strict=True)]


def hemisphere_views(solid: Solid, step_deg: float = GRID_STEP_DEG, progress: Progress = silent) -> list[View]:
    """Views on a grid over the upper hemisphere. The paper's step gives 2,500."""
    azimuths, elevations = (np.arange(round(span / step_deg)) * step_deg for span in (360, 90))
    return grey_views(solid, [(azimuth, elevation) for elevation in elevations for azimuth in azimuths], progress)


def off_grid_angles(count: int, rng: np.random.Generator) -> list[tuple[float, float]]:
    """(azimuth, elevation) at random, evenly over the hemisphere's area."""
    return [(rng.uniform(0, 360), float(np.degrees(np.arcsin(rng.uniform(0, 0.99))))) for _ in range(count)]


def noisy(image: Image, rng: np.random.Generator) -> Image:
    """The picture in grey, with the paper's Gaussian white noise."""
    grey = as_grey(image)
    return np.clip(np.round(grey + rng.normal(0, 255 * NOISE_VARIANCE**0.5, grey.shape)), 0, 255).astype(np.uint8)


def jittered(image: Image, rng: np.random.Generator) -> Image:
    """The picture as a detector would crop it: up to 6 pixels, 8 % and 8 degrees off."""
    height, width = image.shape[:2]
    warp = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), rng.uniform(-8, 8), rng.uniform(0.92, 1.08))
    warp[:, 2] += rng.uniform(-6, 6, 2)
    return np.asarray(cv2.warpAffine(image, warp, (width, height), borderMode=cv2.BORDER_REPLICATE))
