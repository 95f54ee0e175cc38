"""Jets: the responses of a family of Gabor wavelets at one point.

A complex array (..., K, N) holds the jets of N vertices.
"""

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.gabor import GaborFamily

# Keeps Γ invertible on a straight edge, where it says nothing of motion along the edge.
_RIDGE = 0.01
_TINY = 1e-9


def patch_offsets(family: GaborFamily) -> Array:
    """The family's patch, in the form that `Pyramid.patches` takes."""
    return np.insert(family.offsets, 0, 1, axis=1).astype(np.float32)


def gabor_transform(patches: Array, family: GaborFamily) -> Array:
    """The jets (..., K, N) of grey patches (..., P, N)."""
    even, odd = np.split(family.kernels @ patches.astype(np.float32), 2, axis=-2)
    return np.asarray(even + 1j * odd)


def displacement(jets: Array, seen: Array, family: GaborFamily) -> Array:
    """How far (..., 2, N), in x and y, each jet's point lies from where `seen` was taken.

    It is d = Γ⁻¹Φ, with Γ = Σ a a′ k kᵀ and Φ = Σ a a′ Δφ k. Each level's phases are unwrapped by the
    estimate from the coarser levels, so it reaches half the longest wavelength.
    """
    product = jets * seen.conj()
    weight, phase = np.abs(product), np.angle(product)
    shift = np.zeros((*product.shape[:-2], 2, jets.shape[-1]), np.float32)
    for level in reversed(range(family.levels)):
        used = slice(level * family.orientations, None)
        k = family.wave_vectors[used].astype(np.float32)
        turn = phase[..., used, :] - k @ shift
        turn -= np.round(turn / (2 * np.pi)) * (2 * np.pi)
        phi_x, phi_y = np.moveaxis(k.T @ (weight[..., used, :] * turn), -2, 0)
        xx, xy, yy = np.moveaxis((k[:, [0, 0, 1]] * k[:, [0, 1, 1]]).T @ weight[..., used, :], -2, 0)
        ridge = _RIDGE * (xx + yy) + _TINY
        xx, yy = xx + ridge, yy + ridge
        step = np.stack([yy * phi_x - xy * phi_y, xx * phi_y - xy * phi_x], axis=-2)
        shift += step / (xx * yy - xy * xy)[..., None, :]
    return shift


def similarity(jets: Array, seen: Array, family: GaborFamily, shift: Array | None = None) -> Array:
    """How alike (..., N) jets are: 1 if they are the same but for their contrast.

    With their `displacement` as `shift` it is Σ a a′ cos(Δφ − d·k), normalised. Without, it compares
    magnitudes alone, which is smoother but gives about 0.8 even between unrelated jets.
    """
    product = jets * seen.conj()
    agreement = np.abs(product)
    if shift is not None:
        agreement *= np.cos(np.angle(product) - family.wave_vectors.astype(np.float32) @ shift)
    energies = np.square(np.abs(jets)).sum(-2) * np.square(np.abs(seen)).sum(-2)
    return np.asarray(agreement.sum(-2) / np.sqrt(energies + _TINY))
