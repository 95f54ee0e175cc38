"""The cue of the outline: where the object's colours give way to the background's, on lines across it.

Both sets of colours are learned from the picture itself, so this needs nothing of a model but its shape.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from turnsight.recognition.hypothesis import Hypothesis
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array
from turnsight_imaging.compiled import compiled
from turnsight_imaging.rigid import unit
from view_bubbles.motions import Motions

# Samples along a line, and how many on each side of a place speak for an edge there.
_SAMPLES, _FLANK = 24, 4
# Colours are counted in so many bins a side, this wide in brightness and in chroma. Each lends a share to the next.
_BINS, _BRIGHTNESS_BIN, _CHROMA_BIN, _LENT = 18, 20.0, 7.0, 0.4
# The most that one sample's colour can be trusted.
_SURENESS = 0.8
# A step of this many grey levels is half an edge. Colours alone, with no step, count this much.
_HALF_EDGE, _NO_EDGE = 20.0, 0.1
# A step of this many grey levels half breaks a surface.
_FAINT_EDGE = 14.0
# How likely a line is to show no outline, as where it is occluded.
_OUTLIER = 0.3
# A place's variance is at least this many squared steps, and this share of the doubt's.
_LEAST_VARIANCE, _DOUBT_SHARE = 0.3, 0.1
# Neighbouring lines err together, so that a whole outline is worth so many independent ones.
_WORTH_LINES = 10


class Lines(NamedTuple):
    """How one round looks across the outline.

    Attributes:
        step: The distance between samples, in radii of the object.
        doubt: How far the outline may be off, as a standard deviation in steps.
        number: How many lines.
        exact: Whether the outline is worked out for the very pose. That of a nearby viewpoint is quicker.
    """

    step: float
    doubt: float
    number: int = 64
    exact: bool = False


class Outline:
    """Lines across the outlines of B hypotheses, whose models have a shape.

    Attributes:
        shown: (B, N): the chance that each line shows the outline, at the last pull.
    """

    shown: Array

    def __init__(self, scene: Scene, hypotheses: Sequence[Hypothesis], motions: Motions, lines: Lines) -> None:
        camera = scene.camera_for(hypotheses[0].model)
        rims = np.array(
            [
                each.model.silhouettes.outline(rotation, each.estimate.distance, lines.number)
                if lines.exact
                else each.model.silhouettes.near_outline(each.estimate.direction, lines.number)
                for each, rotation in zip(hypotheses, motions.rotations, strict=True)
            ]
        )
        turns = (motions.aims @ motions.rotations).swapaxes(1, 2)
        arms, outwards = rims[..., :3] @ turns, rims[..., 3:6] @ turns
        points = arms + (motions.aims[..., 2] * motions.distances[:, None])[:, None]
        sizes = (lines.step * motions.radii * motions.distances)[:, None, None]
        pixels = camera.project(points)
        strides = camera.project(points + outwards * sizes) - pixels
        self._scene, self._models, self._pixels = scene, [each.model for each in hypotheses], pixels
        runs = rims[..., 6:] / sizes

        # A point that moves along its ray stays where it is in the picture.
        rays = unit(points)
        slopes = outwards - rays * (outwards * rays).sum(-1, keepdims=True)
        slopes /= sizes * (slopes * outwards).sum(-1, keepdims=True)
        self._jacobian = motions.twists() @ np.concatenate([slopes, np.cross(arms, slopes)], -1).swapaxes(1, 2)
        self._likelihoods, self._doubt = np.empty((*rims.shape[:2], _SAMPLES - 2 * _FLANK + 1)), lines.doubt
        self._unbroken = np.empty(rims.shape[:2])
        for at, step_px in enumerate((lines.step * motions.radii * camera.focal_px).tolist()):
            picture, scale = scene.colour.level_for(step_px)
            self._unbroken[at] = _edge_likelihoods(
                picture, pixels[at] * scale, strides[at] * scale, runs[at], self._likelihoods[at]
            )

    def overruns(self) -> list[float]:
        """The share of each outline past which the object's own surface seems to go on.

        An occluder would hide the outline too, but with colours or an edge of its own.
        """
        own = [self._scene.colours.is_typical(*each) for each in zip(self._models, self._pixels, strict=True)]
        return list((self._unbroken * own).mean(1).tolist())

    def pull(self, motion: Array) -> tuple[Array, Array]:
        """After motions (B, 6): the information matrices (B, 6, 6), and each line's gradient (B, 6, N)."""
        moved = (motion[:, None] @ self._jacobian)[:, 0]
        offsets, variances, self.shown = _posteriors(self._likelihoods, moved, self._doubt)
        weights = (
            _WORTH_LINES / moved.shape[1] * self.shown / (variances + _LEAST_VARIANCE + _DOUBT_SHARE * self._doubt**2)
        )
        self._doubt = max(0.75 * self._doubt, 0.8)
        weighted = self._jacobian * weights[:, None]
        return weighted @ self._jacobian.swapaxes(1, 2), weighted * offsets[:, None]


@compiled
def _edge_likelihoods(picture: Array, pixels: Array, strides: Array, runs: Array, likelihoods: Array) -> Array:
    """Fill in (N, places) how well each place on each line parts the object's colours from the background's.

    Returns (N,) how far each line is one unbroken surface in the object's colours.
    """
    count, (height, width, _) = len(pixels), picture.shape
    colours, bins = np.zeros((count, _SAMPLES, 3), np.float32), np.zeros((count, _SAMPLES), np.int32)
    counts, totals = np.zeros((2, _BINS**3), np.float32), np.full(2, 1e-9)
    for line in range(count):
        for sample in range(_SAMPLES):
            along = sample - (_SAMPLES - 1) / 2
            x, y = pixels[line, 0] + along * strides[line, 0], pixels[line, 1] + along * strides[line, 1]
            if not (0 <= x < width - 1 and 0 <= y < height - 1):
                continue
            left, top, colour = int(x), int(y), colours[line, sample]
            x, y = x - left, y - top
            for channel in range(3):
                upper = picture[top, left, channel] * (1 - x) + picture[top, left + 1, channel] * x
                lower = picture[top + 1, left, channel] * (1 - x) + picture[top + 1, left + 1, channel] * x
                colour[channel] = upper * (1 - y) + lower * y
            index = 1 + min(int(colour[0] / _BRIGHTNESS_BIN), _BINS - 3)
            for channel in range(1, 3):
                index = index * _BINS + min(
                    max(int((colour[channel] - 128) / _CHROMA_BIN + _BINS / 2 + 0.5), 1), _BINS - 2
                )
            bins[line, sample], side = index, int(along > 0)
            weight = max(min(abs(along), runs[line, side] - abs(along), _FLANK - 1), 0)
            counts[side, index] += weight
            totals[side] += weight

    flat = counts.ravel()
    for stride in 1, _BINS, _BINS**2:
        before, spread = flat.copy(), flat[stride:]
        for at in range(len(flat) - 2 * stride):
            spread[at] += np.float32(_LENT) * (before[at] + before[at + 2 * stride])
    totals *= (1 + 2 * _LENT) ** 3

    own, surfaces = np.empty(_SAMPLES), np.zeros(count)
    for line in range(count):
        for sample in range(_SAMPLES):
            inner, outer = counts[0, bins[line, sample]] / totals[0], counts[1, bins[line, sample]] / totals[1]
            own[sample] = _SURENESS * (inner - outer) / (inner + outer + 2e-5)
        unbroken = 1.0
        for place in range(likelihoods.shape[1]):
            at, likelihood, contrast = place + _FLANK, 1.0, 0.0
            for depth in range(_FLANK):
                likelihood *= 1 + own[at - 1 - depth] * (depth < runs[line, 0])
                likelihood *= 1 - own[at + depth] * (depth < runs[line, 1])
            for channel in range(3):
                contrast += (colours[line, at, channel] - colours[line, at - 1, channel]) ** 2 * (4 if channel else 1)
            seen = bins[line, at] > 0 and bins[line, at - 1] > 0
            likelihoods[line, place] = seen * likelihood * (_NO_EDGE + contrast / (contrast + _HALF_EDGE**2))
            unbroken = min(unbroken, seen * (own[at] > 0) / (1 + (contrast / _FAINT_EDGE**2) ** 2))
        surfaces[line] = unbroken * (runs[line].min() > _SAMPLES / 2 - _FLANK)
    return surfaces


@compiled
def _posteriors(likelihoods: Array, moved: Array, doubt: float) -> Array:
    """(3, B, N): how far on each line the outline lies from where it has moved to, the variance, and its chance."""
    found, places = np.empty((3, *moved.shape)), likelihoods.shape[2]
    narrowing = math.exp(-1 / doubt**2)
    for owner in range(moved.shape[0]):
        for line in range(moved.shape[1]):
            offset = -(places - 1) / 2 - min(max(moved[owner, line], -_SAMPLES / 2), _SAMPLES / 2)
            # Each value of the Gaussian prior follows from the one before.
            prior, growth = math.exp(-0.5 * (offset / doubt) ** 2), math.exp(-(offset + 0.5) / doubt**2)
            mass, first, second = 1e-30, 0.0, 0.0
            for place in range(places):
                weight = likelihoods[owner, line, place] * prior
                mass, first, second = mass + weight, first + weight * offset, second + weight * offset**2
                prior, growth, offset = prior * growth, growth * narrowing, offset + 1
            found[0, owner, line], found[1, owner, line] = first / mass, second / mass - (first / mass) ** 2
            found[2, owner, line] = mass / (mass + _OUTLIER * doubt * math.sqrt(2 * math.pi))
    return found
