"""Comparing the jets of a virtual graph with those of a picture.

Around each vertex, the picture is explained as the taught texture under some gain, before a backdrop
of some colour. That frees the comparison of light and background, and makes the outline a cue.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from turnsight_imaging.arrays import Array
from view_bubbles.jet_space import SPACE

# How far a vertex's gain strays from the whole object's, as a share of it.
_GAIN_SPREAD = 0.2
# The least noise that is assumed, in grey levels.
_LEAST_NOISE = 1.5
# A vertex's variance is its own misfit and this share of the typical one. Less follows cover more closely.
_NOISE_SHARE = 0.5
# The backdrop is taken to vary by at least this, in squared grey levels.
_LEAST_BACKDROP_VARIANCE = 10
# A lower least grip takes bolder steps from a poor start, and overshoots more often.
_LEAST_GRIP = 0.2
_TINY = 1e-6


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
        if not blurs_px.any():
            return self
        blurs = SPACE.blurring(blurs_px)[:, None]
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

    Each is drawn towards its mean over the graph, as far as the noise leaves it in doubt. A name of two
    letters is an inner product, of the seen jets (s), the taught texture (t) or the backdrop's jets (b).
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
    spread = ((behind * behind - 2 * noise * bb) * free) @ share / weight

    gain_stiffness, colour_stiffness = (
        noise / np.square(_GAIN_SPREAD * gain),
        noise / np.maximum(spread, _LEAST_BACKDROP_VARIANCE),
    )
    tt_firm, bb_firm, lit = tt + gain_stiffness, bb + colour_stiffness, st - gain * tt - colour * tb
    determinant = tt_firm * bb_firm - tb * tb
    more_gain = (bb_firm * lit - tb * behind) / determinant
    more_colour = (tt_firm * behind - tb * lit) / determinant
    backdrop = colour + more_colour
    explained = (gain + more_gain)[:, :, None] * appearance.texture + backdrop[:, :, None] * appearance.backdrop
    error = seen - explained
    misfit = (dot(error, error) + gain_stiffness * more_gain * more_gain).sum(1) / coordinates
    return Comparison(seen, explained, backdrop, misfit, noise[:, 0])
