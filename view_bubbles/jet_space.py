"""Jets in the coordinates that make comparing views quick.

Peters reconstructs a view from each graph and compares the two pixel by pixel. That distance is
ΔJᵀG⁻¹ΔJ, where G is the wavelets' Gram matrix. In orthonormal coordinates it is a plain sum of
squares, and no picture need be drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.gabor import GaborFamily
from turnsight_imaging.pyramid import Pyramid
from view_bubbles.jets import patch_offsets

# The weight of a patch's mean. More steadies the gain under noise, less forgives haze and highlights.
_MEAN_WEIGHT = 0.4
# Combinations of wavelets that are weaker than this share of the strongest would only add noise.
_WEAKEST = 0.05
# Pixels of a typical picture covary as exp(-distance / this), with distances softened by the lens's blur.
_CORRELATION_PX, _SOFTENING_PX2 = 30, 1.5
_BLUR_STEP_PX, _BLUR_STEPS = 0.25, 8


@dataclass(frozen=True)
class JetSpace:
    """Orthonormal coordinates for a family's jets, with the patch's mean as the last one."""

    family: GaborFamily

    @cached_property
    def offsets(self) -> Array:
        """The patch, for `Pyramid.patches`."""
        return patch_offsets(self.family)

    @cached_property
    def kernels(self) -> Array:
        """(F, P): what takes a patch to its coordinates."""
        _, strengths, basis = np.linalg.svd(self.family.kernels, full_matrices=False)
        mean = _MEAN_WEIGHT * self.family.envelopes[-1] / np.linalg.norm(self.family.envelopes[-1])
        return np.vstack([basis[strengths > _WEAKEST * strengths[0]], mean]).astype(np.float32)

    @cached_property
    def mean_scale(self) -> float:
        """The last coordinate of a patch of ones."""
        return float(self.kernels[-1].sum())

    @cached_property
    def slopes(self) -> Array:
        """(2F, F): what takes a jet to its change when the patch moves by a pixel in x, then in y.

        For a pure wave this multiplies by ik, which is the displacement by phase. Wavelets as short as
        these answer to a wide band, so it is fitted to patches whose spectrum is that of pictures.
        """
        apart = self.family.offsets[:, None] - self.family.offsets
        changes = -np.moveaxis(apart, -1, 0) / self._distances(0) / _CORRELATION_PX * self._covariance(0)
        return np.concatenate([self._fitted(change) for change in changes])

    def blurring(self, blurs_px: Array) -> Array:
        """(B, F, F): what takes a jet to that of the same patch, blurred by each of these (B,)."""
        return np.asarray(self._blurrings[np.minimum(np.rint(blurs_px / _BLUR_STEP_PX).astype(int), _BLUR_STEPS - 1)])

    @cached_property
    def _blurrings(self) -> Array:
        return np.array([self._fitted(self._covariance(step * _BLUR_STEP_PX)) for step in range(_BLUR_STEPS)])

    @cached_property
    def sharpening(self) -> Array:
        """(F - 1, F): drops a jet's mean, and evens out the rest as they occur in pictures.

        Smooth shading then no longer outweighs fine detail, which is what tells one thing from another.
        """
        strengths, axes = np.linalg.eigh(self.kernels[:-1] @ self._covariance(0) @ self.kernels[:-1].T)
        return np.pad((axes * np.sqrt(strengths.mean() / strengths)).T, ((0, 0), (0, 1))).astype(np.float32)

    def _distances(self, blur_px: float) -> Array:
        apart = self.family.offsets[:, None] - self.family.offsets
        return np.asarray(np.sqrt(np.square(apart).sum(-1) + _SOFTENING_PX2 + np.pi / 2 * blur_px**2))

    def _covariance(self, blur_px: float) -> Array:
        """(P, P): between the pixels of a typical patch and those of a blurred copy."""
        return np.asarray(np.exp(-self._distances(blur_px) / _CORRELATION_PX))

    def _fitted(self, cross_covariance: Array) -> Array:
        """The best linear guess, from a patch's jet, at the jet of a patch that covaries with it like this."""
        own = self.kernels @ self._covariance(0) @ self.kernels.T
        return np.asarray(self.kernels @ cross_covariance @ self.kernels.T @ np.linalg.inv(own), np.float32)

    def jets(
        self, pictures: Sequence[Pyramid], frames: Sequence[Array] | Array, steps_px: Sequence[float] | Array
    ) -> Array:
        """The jets (B, channels, F, N) of B pictures, each in patch frames (2, 3, N)."""
        channels = 1 if pictures[0].image.ndim == 2 else pictures[0].image.shape[2]
        jets = np.empty((len(pictures), len(self.kernels), frames[0].shape[-1] * channels), np.float32)
        for jet, picture, frame, step_px in zip(jets, pictures, frames, steps_px, strict=True):
            patches = picture.patches(frame, self.offsets, step_px).reshape(len(self.offsets), -1)
            np.matmul(self.kernels, patches.astype(np.float32), out=jet)
        return np.ascontiguousarray(jets.reshape(*jets.shape[:2], -1, channels).transpose(0, 3, 1, 2))


SPACE = JetSpace(GaborFamily(levels=2, orientations=4, finest_frequency=1.4, level_ratio=2, sigma=1.8, side_px=7))
"""Two octaves of short wavelets. Graphs at several scales supply the longer wavelengths."""
