"""The cue of the colours: how much likelier each part of a frame is to be an object than the rest of the frame is."""

import cv2
import numpy as np

from turnsight.model.model import Model
from turnsight_imaging.arrays import Array, Image
from view_bubbles.representation import Representation, remembered

# Bins of log brightness and of the two chromas, and how far the light spreads a colour over them.
_SHADES, _HUES = 12, 24
_SPREADS = (3.0, 1.6, 1.6)
_DARK = 20
# A main colour is at least this share as common as the commonest.
_MAIN_SHARE = 0.3
# Frames are sampled at about so many pixels across.
_ACROSS_PX = 160


class Colours:
    """The colours of one YCrCb picture."""

    def __init__(self, picture: Image, in_colour: bool) -> None:
        self._stride = max(picture.shape) // _ACROSS_PX + 1
        self._bins = _bins(picture[:: self._stride, :: self._stride])
        self._own, self._in_colour = _histogram(self._bins), in_colour

    def likeness(self, model: Model, pixels: Array) -> Array:
        """(N,), from 0 to 1: whether pixels (N, 2) have a model's colours. A half says nothing."""
        if not self._in_colour or model.bubbles.channels == 1:
            return np.full(len(pixels), 0.5)
        bins = self._bins_at(pixels)
        taught = _taught(model.bubbles)[bins]
        return np.asarray(taught / (taught + self._own[bins]))

    def is_typical(self, model: Model, pixels: Array) -> Array:
        """(N,): whether pixels (N, 2) have one of a model's main colours, as far as can be told."""
        if not self._in_colour or model.bubbles.channels == 1:
            return np.ones(len(pixels), bool)
        taught = _taught(model.bubbles)
        return np.asarray(taught[self._bins_at(pixels)] > _MAIN_SHARE * taught.max())

    def _bins_at(self, pixels: Array) -> Array:
        x, y = np.rint(pixels / self._stride).astype(int).clip(0, np.array(self._bins.shape[::-1]) - 1).T
        return np.asarray(self._bins[y, x])


@remembered(1)
def _taught(bubbles: Representation) -> Array:
    samples = np.concatenate([view.image[::4, ::4] for view in bubbles.views])
    return _histogram(_bins(cv2.cvtColor(samples, cv2.COLOR_BGR2YCrCb))[samples[..., -1] >= samples[..., -1].max() / 2])


def _bins(ycrcb: Image) -> Array:
    brightness = ycrcb[..., :1] + np.float32(_DARK)
    shade = (np.log(brightness[..., 0] / _DARK) / np.log(256 / _DARK + 1) * _SHADES).astype(int)
    hue = (
        ((np.tanh((ycrcb[..., 1:] - np.float32(128)) * 2 / brightness) + 1) * _HUES / 2).astype(int).clip(0, _HUES - 1)
    )
    return np.asarray((shade * _HUES + hue[..., 0]) * _HUES + hue[..., 1])


def _histogram(bins: Array) -> Array:
    from scipy.ndimage import gaussian_filter

    counts = np.bincount(bins.ravel(), minlength=_SHADES * _HUES**2).reshape(_SHADES, _HUES, _HUES)
    return np.asarray(gaussian_filter(counts / bins.size, _SPREADS)).ravel()
