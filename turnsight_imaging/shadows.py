"""Telling the shadow that an object casts from the object.

A shadow darkens all channels of the backdrop alike. So does a grey part, which leaves the outline
to decide: a part ends at an edge, and a shadow in soft light fades out.
"""

import cv2
import numpy as np

from turnsight_imaging.arrays import Array, Image, Mask

_DARKEST = 0.3  # The least share of the backdrop's brightness that is left in a shadow.
_TINT = 0.08  # How far a shadow's colour may stray, as a share of the backdrop's brightness.
_EDGE_SCALES_PX = (1.0, 2.5)  # Edges are found by the difference of two Gaussians this wide.
_SQUARE = np.ones((3, 3), np.uint8)


def shade(picture: Image, backdrop: Image, noise: float) -> tuple[Array, Mask]:
    """Each pixel's brightness as a share of the backdrop's, and where a shadow could explain its colour."""
    seen, behind = (cv2.split(each.astype(np.float32)) for each in (picture, backdrop))
    brightness = np.mean(behind, 0) + 1
    share: Array = (np.mean(seen, 0) + 1) / brightness
    possible = (share >= _DARKEST) & (share < 1)
    for here, there in zip(seen, behind, strict=True):
        possible &= np.abs(here - share * there) <= _TINT * share * brightness + noise
    return share, possible


def soft_shadow(picture: Image, backdrop: Image, changed: Mask, noise: float) -> Mask:
    """The changed pixels that are shadow: those of its colour that join the backdrop with no edge between."""
    share, possible = shade(picture, backdrop, noise)
    grey = share * cv2.mean(backdrop.ravel())[0]
    fine, coarse = (cv2.GaussianBlur(grey, (0, 0), scale) for scale in _EDGE_SCALES_PX)
    edges = cv2.absdiff(fine, coarse) > 1 + 0.1 * noise + 0.03 * np.abs(coarse - cv2.mean(backdrop.ravel())[0])
    smooth = cv2.dilate(edges.view(np.uint8), _SQUARE) == 0
    count, labels = cv2.connectedComponents((changed & possible & smooth).view(np.uint8), connectivity=4)
    outline = (labels > 0) & ~cv2.erode((labels > 0).view(np.uint8), _SQUARE).view(bool)
    fading = outline & cv2.dilate(_open_ground(smooth & ~changed).view(np.uint8), _SQUARE).view(bool)
    is_shadow = np.bincount(labels[fading], minlength=count) > 0.3 * np.bincount(labels[outline], minlength=count)
    return up_to_the_edge(is_shadow[labels], share, changed & possible, steps=8)


def up_to_the_edge(shadow: Mask, share: Array, possible: Mask, steps: int) -> Mask:
    """Let a shadow spread over the neighbouring pixels that are about as dark."""
    darkness = 1 - share
    depth = np.where(shadow, darkness, 0)
    for _ in range(steps if shadow.any() else 0):
        beside = cv2.dilate(depth, _SQUARE)
        joins = possible & ~shadow & (beside > 0) & (darkness < 1.15 * beside + 0.03)
        # A much lighter pixel is the shadow's fringe or the start of a grey part, so it passes nothing on.
        carries = joins & (darkness > 0.85 * beside - 0.02)
        depth[carries] = np.clip(darkness[carries], 0.98 * beside[carries], 1.08 * beside[carries])
        shadow = shadow | joins
    return shadow


def _open_ground(clear: Mask) -> Mask:
    """The clear pixels that can be reached from the picture's edge."""
    reached = np.pad(clear, 1, constant_values=True).view(np.uint8)
    cv2.floodFill(reached, None, (0, 0), (2,))
    return np.asarray(reached[1:-1, 1:-1] == 2)
