"""Sampling a picture at any scale without aliasing."""

import math

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image

# A level is sampled at steps of 0.75 to 1.5 of its pixels: longer ones alias, shorter ones blur.
_LONGEST_STEP = 1.5


class Pyramid:
    """A picture and its halvings, each made when it is first needed."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self._levels = [image]

    def level_for(self, step_px: float) -> tuple[Image, float]:
        """The halving that suits samples `step_px` apart, and the scale of its coordinates."""
        index = max(0, math.ceil(math.log2(max(step_px, 1) / _LONGEST_STEP)))
        while len(self._levels) <= index:
            self._levels.append(cv2.pyrDown(self._levels[-1], borderType=cv2.BORDER_REPLICATE))
        return self._levels[index], 0.5**index

    def sample(self, pixels: Array, step_px: float, interpolation: int = cv2.INTER_LINEAR) -> Image:
        """The values at pixels (2, H, W), x then y, that lie about `step_px` apart. The border repeats."""
        level, scale = self.level_for(step_px)
        x, y = np.multiply(pixels, scale, dtype=np.float32)
        return np.asarray(cv2.remap(level, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE))

    def patches(self, frames: Array, offsets: Array, step_px: float) -> Image:
        """Small affine patches, as (P, N) or (P, N, channels).

        Args:
            frames: (2, 3, N) float32: for x and for y, each patch's middle and its two axes.
            offsets: (P, 3) float32: a one, then a sample's place along the two axes.
            step_px: About how long the axes are.
        """
        level, scale = self.level_for(step_px)
        x, y = offsets @ (frames * scale)
        return np.asarray(cv2.remap(level, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
