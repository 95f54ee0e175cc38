"""Comparing the jets of a virtual graph with those of a picture.

Peters reconstructs a view from each graph and compares the two pixel by pixel. That distance is
ΔJᵀG⁻¹ΔJ, where G is the wavelets' Gram matrix. So the jets here are held in coordinates that make it a
plain sum of squares, and no picture need be drawn.

Around each vertex, the picture is explained as the taught texture under some gain, before a backdrop
of some colour. That frees the comparison of light and background, and makes the outline a cue.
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
# How far a vertex's gain strays from the whole object's, as a share of it.
_GAIN_SPREAD = 0.2
# The least noise that is assumed, in grey levels.
_LEAST_NOISE = 1.5
# A vertex's variance is its own misfit and this share of the typical one. Less follows cover more closely.
_NOISE_SHARE = 0.5
_CORRELATION_PX = 30
BLUR_STEP_PX, _BLUR_STEPS = 0.25, 8
# A lower least grip takes bolder steps from a poor start, and overshoots more often.
_LEAST_GRIP = 0.2
_TINY = 1e-6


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
        mean = self.family.envelopes[-1]
        return np.vstack([basis[strengths > 0.05 * strengths[0]], _MEAN_WEIGHT * mean / np.linalg.norm(mean)]).astype(
            np.float32
        )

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

    @cached_property
    def blurs(self) -> Array:
        """(S, F, F): what takes a jet to that of the same patch, blurred by 0, 1, 2... times `BLUR_STEP_PX`."""
        return np.array([self._fitted(self._covariance(step * BLUR_STEP_PX)) for step in range(_BLUR_STEPS)])

    @cached_property
    def sharpening(self) -> Array:
        """(F - 1, F): drops a jet's mean, and evens out the rest as they occur in pictures.

        Smooth shading then no longer outweighs fine detail, which is what tells one thing from another.
        """
        strengths, axes = np.linalg.eigh(self.kernels[:-1] @ self._covariance(0) @ self.kernels[:-1].T)
        return np.pad((axes * np.sqrt(strengths.mean() / strengths)).T, ((0, 0), (0, 1))).astype(np.float32)

    def _distances(self, blur_px: float) -> Array:
        apart = self.family.offsets[:, None] - self.family.offsets
        return np.asarray(np.sqrt(np.square(apart).sum(-1) + 1.5 + np.pi / 2 * blur_px**2))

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


@dataclass(frozen=True, eq=False)
class Appearance:
    """What B graphs of N vertices should look like.

    Attributes:
        texture: (B, channels, F, N): the jets of the object before a black backdrop.
        backdrop: (B, 1, F, N): the jets of a black object before a backdrop of 1.
        trust: (B, N): how much each vertex counts, from 0 to 1.
    """

    texture: Array
    backdrop: Array
    trust: Array

    @cached_property
    def products(self) -> tuple[Array, Array, Array]:
        """Texture·texture, texture·backdrop and backdrop·backdrop."""
        return dot(self.texture, self.texture), dot(self.texture, self.backdrop), dot(self.backdrop, self.backdrop)

    def blurred(self, blurs_px: Array) -> "Appearance":
        """The same, as a picture would show it that is blurred by so much (B,)."""
        steps = np.minimum(np.rint(blurs_px / BLUR_STEP_PX).astype(int), _BLUR_STEPS - 1)
        if not steps.any():
            return self
        blurs = SPACE.blurs[steps, None]
        return Appearance(blurs @ self.texture, blurs @ self.backdrop, self.trust)


@dataclass(frozen=True, eq=False)
class Comparison:
    """How a picture's jets differ from an `Appearance`.

    Attributes:
        seen: (B, channels, F, N): the picture's jets.
        explained: The same, as the appearance best explains them.
        backdrop: (B, channels, N): the colour behind each vertex.
        misfit: (B, N): the squared error that is left, for each coordinate.
        noise: (B, 1): the typical misfit.
    """

    seen: Array
    explained: Array
    backdrop: Array
    misfit: Array
    noise: Array

    def pulls(self, trust: Array) -> tuple[Array, Array]:
        """Γ (B, 2, 2, N) and Φ (B, 2, N). A vertex's point lies Γ⁻¹Φ from where it was sought.

        Γ is that displacement's information matrix. It is small where the misfit is large, as under cover.
        """
        count, channels, size, vertices = self.seen.shape
        slopes = (SPACE.slopes @ self.explained).reshape(count, channels, 2, size, vertices)
        weight = (trust / (_NOISE_SHARE * self.noise + self.misfit))[:, None]
        information = np.einsum("bcifn,bcjfn->bijn", slopes, slopes) * weight[:, None]
        # An edge that lies far off, or is not there, has less grip than its slope says. Noise takes none away.
        energy = np.einsum("bcfn,bcfn->bn", self.explained[:, :, :-1], self.explained[:, :, :-1]) / (channels * size)
        excess = np.maximum(self.misfit - 1.5 * np.partition(self.misfit, vertices // 5)[:, vertices // 5, None], 0)
        information *= np.maximum(energy / (energy + 2 * excess + _TINY), _LEAST_GRIP)[:, None, None]
        return information, np.einsum("bcifn,bcfn->bin", slopes, self.explained - self.seen) * weight


def dot(a: Array, b: Array) -> Array:
    """The inner products (..., N) of jets (..., F, N)."""
    return np.asarray(np.einsum("...fn,...fn->...n", a, b))


def taught_appearance(jets: Array, backdrops: Array) -> tuple[Array, Array]:
    """Split the jets of centred views, whose backdrops are (B, channels), into texture and backdrop."""
    backdrop = jets[:, -1:] * np.float32(-1 / 255)
    backdrop[:, :, -1] += SPACE.mean_scale
    return jets[:, :-1] - backdrops[:, :, None, None] * backdrop, backdrop


def compare(appearance: Appearance, seen: Array) -> Comparison:
    """Explain a picture's jets by a gain and a backdrop colour at each vertex.

    Each is drawn towards its mean over the graph, as far as the noise leaves it in doubt.
    """
    tt, tb, bb = appearance.products
    st, sb, ss = dot(seen, appearance.texture), dot(seen, appearance.backdrop), dot(seen, seen)
    share = (appearance.trust / (appearance.trust.sum(-1, keepdims=True) + _TINY))[..., None]
    coordinates = seen.shape[1] * seen.shape[2]

    # First one gain for each channel, with the backdrop free at every vertex.
    free = 1 / (bb + 1e-2)
    tt_alone, st_alone = tt - tb * tb * free, st - sb * tb * free
    gain = np.maximum((st_alone @ share + 1) / (tt_alone @ share + 1), 0.05)
    left = (ss - sb * sb * free - gain * (2 * st_alone - gain * tt_alone)).sum(1) / coordinates
    noise = np.exp(np.log(np.maximum(left, 0) + _LEAST_NOISE**2)[:, None] @ share)
    behind, weight = sb - gain * tb, bb @ share + _TINY
    colour = behind @ share / weight
    behind -= colour * bb
    # Interpolated noise lies mostly in the long waves, where the backdrop does too: hence the 2.
    spread = np.maximum(((behind * behind * free) @ share - 2 * noise * ((bb * free) @ share)) / weight, 10)

    gain_stiffness, colour_stiffness = noise / np.square(_GAIN_SPREAD * gain), noise / spread
    tt_firm, bb_firm, lit = tt + gain_stiffness, bb + colour_stiffness, st - gain * tt - colour * tb
    determinant = tt_firm * bb_firm - tb * tb
    more_gain = (bb_firm * lit - tb * behind) / determinant
    more_colour = (tt_firm * behind - tb * lit) / determinant
    backdrop = colour + more_colour
    explained = (gain + more_gain)[:, :, None] * appearance.texture + backdrop[:, :, None] * appearance.backdrop
    error = seen - explained
    misfit = (dot(error, error) + gain_stiffness * more_gain * more_gain).sum(1) / coordinates
    return Comparison(seen, explained, backdrop, misfit, noise[:, 0])
