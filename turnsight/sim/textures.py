"""Generated pictures to paint objects and tables with."""

import string

import cv2
import numpy as np

from turnsight_imaging.arrays import Image

Colour = tuple[int, int, int]
"""Blue, green and red, from 0 to 255."""


def plain(colour: Colour) -> Image:
    """One colour all over."""
    return np.full((4, 4, 3), colour, np.uint8)


def printed(colour: Colour, rng: np.random.Generator) -> Image:
    """Packaging: shapes and words in a few inks, on a ground colour."""
    size = 512
    picture = np.full((size, size, 3), colour, np.uint8)
    inks = [(240, 240, 240), (30, 30, 30), *rng.integers(20, 240, (3, 3)).tolist()]
    for count in range(90):
        ink, centre, reach = inks[rng.integers(len(inks))], rng.integers(0, size, 2), int(rng.integers(8, 34))
        if count >= 55:
            word = "".join(rng.choice(list(string.ascii_uppercase + string.digits), rng.integers(2, 5)))
            cv2.putText(picture, word, centre.tolist(), cv2.FONT_HERSHEY_DUPLEX, 0.4 + reach / 40, ink, 2, cv2.LINE_AA)
        elif count % 2:
            cv2.ellipse(picture, centre.tolist(), (reach * 2 // 3, reach), 0, 0, 360, ink, -1, cv2.LINE_AA)
        else:
            corners = centre + rng.integers(-reach - 12, reach + 12, (4, 2))
            cv2.fillConvexPoly(picture, cv2.convexHull(corners.astype(np.int32)), ink, cv2.LINE_AA)
    return picture


def mottled(colour: Colour, rng: np.random.Generator, contrast: float = 14.0, grain: int = 1) -> Image:
    """Stone or, with a `grain` above 1, wood: noise of every scale, stretched that many times along x."""
    size = 512
    noise = sum(
        cv2.resize(rng.normal(size=(cells, max(cells // grain, 2))), (size, size), interpolation=cv2.INTER_CUBIC)
        for cells in (8, 24, 64, 160)
    )
    return np.asarray(np.clip(np.multiply.outer(1 + noise * contrast / 255, colour), 0, 255), np.uint8)
