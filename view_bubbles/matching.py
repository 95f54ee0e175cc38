"""Matching virtual graphs with a picture: the cue of the jets."""

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.camera import Camera
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.rigid import unit
from view_bubbles.comparison import Comparison, compare
from view_bubbles.graphs import patch_from_picture
from view_bubbles.jet_space import SPACE
from view_bubbles.motions import Motions
from view_bubbles.virtual import bubble, centre_appearance, view_weights, virtual_appearance, virtual_points

_PROBE = 0.01
_PROBES = _PROBE * np.eye(7, 6, k=-1)
# A usual camera's blur, and the taught views'. A small object is enlarged to its graph's size, blur and all.
_CAMERA_BLUR_PX, _TAUGHT_BLUR_PX = 0.9, 0.7


class GraphMatch:
    """The virtual graphs of B estimates, with N vertices each, laid over a picture.

    Args:
        motions: Around estimates whose representations have one number of channels, and no fewer than the picture.
        picture: What the camera sees.
        camera: The calibration.
        cells: The level of detail, as cells a side of the graphs.
        blend: Whether to interpolate the jets. The centre view's alone are quicker.

    Attributes:
        appearance: What the graphs should look like.
        comparison: How the picture differed from that, at the last pull.
    """

    comparison: Comparison

    def __init__(self, motions: Motions, picture: Pyramid, camera: Camera, cells: int, blend: bool = True) -> None:
        bubbles = [bubble(each.representation, each.view, cells) for each in motions.estimates]
        rotations, middles = motions.apply(np.broadcast_to(_PROBES, (len(bubbles), 7, 6)))
        sectors = np.array([each.representation.sectors[each.view] for each in motions.estimates])
        weights = view_weights(motions.axes, sectors, -unit(np.einsum("bdi,bdij->bdj", middles, rotations)))
        self._frames, self._jacobian = _linearise(virtual_points(bubbles, weights), rotations, middles, camera)
        self._picture, self._start = picture, self._frames[:, :, 0].copy()
        to_patch, self._steps_px = patch_from_picture(self._frames)
        self._along = np.einsum("bijn,bmjn->bmin", to_patch, self._jacobian)

        channels = 1 if picture.image.ndim == 2 else 3
        sharp = virtual_appearance(bubbles, weights[:, 0], channels) if blend else centre_appearance(bubbles, channels)
        (height, width), (x, y) = picture.image.shape[:2], self._start.swapaxes(0, 1)
        sharp.trust[(x < -1) | (x > width) | (y < -1) | (y > height)] = 0
        blurs_px = np.sqrt(np.maximum((_CAMERA_BLUR_PX / self._steps_px) ** 2 - _TAUGHT_BLUR_PX**2, 0))
        self.appearance = sharp.blurred(blurs_px)

    def pixels(self, motion: Array) -> Array:
        """(B, 2, N): the vertices in the picture, after motions (B, 6)."""
        return np.asarray(self._start + np.einsum("bm,bmin->bin", motion.astype(np.float32), self._jacobian))

    def pull(self, motion: Array) -> tuple[Array, Array]:
        """After motions (B, 6): the information matrices (B, 6, 6), and each vertex's gradient (B, 6, N)."""
        self._frames[:, :, 0] = self.pixels(motion)
        seen = SPACE.jets([self._picture] * len(motion), self._frames, self._steps_px)
        self.comparison = compare(self.appearance, seen)
        gamma, phi = self.comparison.pulls(self.appearance.trust)
        flat = self._along.reshape(len(motion), 6, -1)
        weighted = np.einsum("bijn,bmjn->bmin", gamma, self._along).reshape(flat.shape)
        return weighted @ flat.swapaxes(1, 2), np.einsum("bmin,bin->bmn", self._along, phi)


def _linearise(points: Array, rotations: Array, middles: Array, camera: Camera) -> tuple[Array, Array]:
    """The patch frames (B, 2, 3, N) in the picture, and how each motion moves the vertices (B, 6, 2, N)."""
    # The two axes' ends ride along as two more probes of the unmoved pose.
    ends = points[:, :1, :, 0] + points[:, 0, :, 1:].swapaxes(1, 2)
    probes = [*range(7), 0, 0]
    seen = rotations[:, probes].astype(np.float32) @ np.concatenate([points[:, :, :, 0], ends], axis=1)
    seen += middles[:, probes, :, None].astype(np.float32)
    pixels = np.ascontiguousarray(camera.project(seen.swapaxes(2, 3)).swapaxes(2, 3))
    pixels[:, 1:] -= pixels[:, :1]
    return np.ascontiguousarray(pixels[:, [0, 7, 8]].swapaxes(1, 2)), pixels[:, 1:7] / np.float32(_PROBE)
