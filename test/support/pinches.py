"""Drawn pictures of two fingers and a ball, which is held if it lies between them."""

import cv2
import numpy as np


def pinch(offset, seed=0):
    """The ball is `offset` half-gaps from the middle."""
    rng = np.random.default_rng(seed)
    picture = np.full((60, 80, 3), rng.integers(90, 160, 3), np.uint8)
    cv2.circle(picture, (round(40 + 20 * offset), int(rng.integers(25, 35))), 12, (30, 200, 230), -1)
    picture[15:, 14:20] = picture[15:, 60:66] = 40
    return picture


def scored_pinches(folder, count=80):
    rows = ["file,score"]
    for index, offset in enumerate(np.linspace(-1.6, 1.6, count)):
        cv2.imwrite(str(folder / f"{index}.png"), pinch(offset, index))
        rows.append(f"{index}.png,{(1 - abs(offset) / 2) * (abs(offset) < 0.8):.2f}")
    (folder / "scores.csv").write_text("\n".join(rows))
    return folder
