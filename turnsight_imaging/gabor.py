"""Families of Gabor wavelets, as matrices that act on square patches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from turnsight_imaging.arrays import Array


@dataclass(frozen=True)
class GaborFamily:
    """Plane waves under Gaussian envelopes, with no DC part. The defaults are the customary family.

    Attributes:
        levels: The number of wavelengths.
        orientations: The number of directions in half a turn.
        finest_frequency: The first level's wave number, in radians a pixel.
        level_ratio: The ratio of each wavelength to the one before.
        sigma: The envelope's standard deviation, in radians of the wave.
        side_px: The side of the patch that the wavelets are cut to.
    """

    levels: int = 5
    orientations: int = 8
    finest_frequency: float = np.pi / 2
    level_ratio: float = 2**0.5
    sigma: float = 2 * np.pi
    side_px: int = 97

    @cached_property
    def wave_vectors(self) -> Array:
        """(K, 2) as x and y, in radians a pixel: level by level, the finest first."""
        numbers = self.finest_frequency / self.level_ratio ** np.arange(self.levels)
        angles = np.pi * np.arange(self.orientations) / self.orientations
        return np.asarray(numbers[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], 1)).reshape(-1, 2)

    @cached_property
    def offsets(self) -> Array:
        """(P, 2): x and y of a patch's pixels from its middle, row by row."""
        line = np.arange(self.side_px) - (self.side_px - 1) / 2
        return np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)

    @cached_property
    def envelopes(self) -> Array:
        """(K, P): each wavelet's Gaussian, with a sum of 1."""
        squared = np.outer(np.square(self.wave_vectors).sum(1), np.square(self.offsets).sum(1))
        envelopes = np.exp(-squared / (2 * self.sigma**2))
        return np.asarray(envelopes / envelopes.sum(1, keepdims=True))

    @cached_property
    def wavelets(self) -> Array:
        """(K, P) complex. Moving a patch's centre by d turns each response's phase by k·d."""
        waves = self.envelopes * np.exp(-1j * self.wave_vectors @ self.offsets.T)
        return np.asarray(waves - self.envelopes * waves.sum(1, keepdims=True))

    @cached_property
    def kernels(self) -> Array:
        """(2K, P) real: the wavelets' even parts, then their odd parts."""
        return np.concatenate([self.wavelets.real, self.wavelets.imag]).astype(np.float32)
