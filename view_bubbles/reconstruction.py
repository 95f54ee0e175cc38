"""Reconstruction: the picture that a graph's jets stand for."""

import numpy as np

from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.gabor import GaborFamily
from view_bubbles.bubbles import TRACKING_FAMILY
from view_bubbles.graphs import SPACING_PX
from view_bubbles.jets import gabor_transform

# Later rounds add only what the wavelets barely respond to, which in a noisy picture is noise.
_ROUNDS = 40


def jets_at(picture: Image, vertices: Array, family: GaborFamily) -> Array:
    """The jets (K, N) of a grey picture, which is 0 outside, at whole pixels (N, 2)."""
    padded = np.pad(picture.astype(np.float32), family.side_px // 2)
    patches = np.lib.stride_tricks.sliding_window_view(padded, (family.side_px,) * 2)[vertices[:, 1], vertices[:, 0]]
    return gabor_transform(patches.reshape(len(vertices), -1).T, family)


def reconstruct(jets: Array, vertices: Array, shape: tuple[int, int], family: GaborFamily) -> Array:
    """The least picture that has these jets (K, N) at whole pixels (N, 2). It has no DC part, as they have none.

    That is Σ Jᵢ (G⁻¹ψ)ᵢ, with the Gram matrix G of all vertices' wavelets. G is too large to invert, so it is
    applied by iteration.
    """
    from scipy.sparse.linalg import LinearOperator, lsqr

    side, margin = family.side_px, family.side_px // 2
    # With wavelets of one energy, the coarse levels converge as fast as the fine ones.
    gains = 1 / np.linalg.norm(family.kernels, axis=1, keepdims=True)

    def as_real(complex_jets: Array) -> Array:
        return np.asarray(gains * np.vstack([complex_jets.real, complex_jets.imag])).ravel()

    def superposed(responses: Array) -> Array:
        patches = (gains * responses.reshape(len(gains), -1)).T.astype(np.float32) @ family.kernels
        total = np.zeros(np.add(shape, 2 * margin))
        for (x, y), patch in zip(vertices, patches.reshape(-1, side, side), strict=True):
            total[y : y + side, x : x + side] += patch
        return total[margin:-margin, margin:-margin].ravel()

    def transformed(pixels: Array) -> Array:
        return as_real(jets_at(pixels.reshape(shape), vertices, family))

    transform = LinearOperator((2 * jets.size, shape[0] * shape[1]), transformed, superposed)
    return np.asarray(lsqr(transform, as_real(jets), iter_lim=_ROUNDS)[0]).reshape(shape)


def reconstruct_view(picture: Image, family: GaborFamily = TRACKING_FAMILY, spacing_px: int = SPACING_PX) -> Image:
    """What a grid graph's jets hold of an 8-bit grey picture, drawn on the picture's median grey."""
    columns, rows = (np.arange(spacing_px // 2, side, spacing_px) for side in picture.shape[::-1])
    vertices, grey = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2), float(np.median(picture))
    detail = reconstruct(jets_at(picture - grey, vertices, family), vertices, (len(picture), picture.shape[1]), family)
    return np.asarray(np.clip(detail - np.median(detail) + grey, 0, 255).astype(np.uint8))
