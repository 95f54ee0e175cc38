"""The viewing hemisphere, drawn from above: its pole in the middle, and the horizon at the rim."""

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from turnsight.model.model import Model
from turnsight_imaging.arrays import Array
from turnsight_imaging.rigid import direction, unit

# A bubble's outline, once round, in units of its extents to the east and the north.
_SIDE = np.linspace(-1, 1, 6)[:-1]
_RECTANGLE = np.concatenate(
    [np.c_[_SIDE, -np.ones(5)] @ np.linalg.matrix_power([[0, 1], [-1, 0]], k) for k in range(4)]
)


def flattened(directions: Array, up: int = 1) -> Array:
    """(..., 2): unit vectors on the map of the upper (1) or lower (-1) hemisphere, in degrees from its pole."""
    from_pole = np.degrees(np.arccos(np.clip(up * directions[..., 2:], -1, 1)))
    return np.asarray(unit(directions[..., :2]) * from_pole)


def draw_map(axes: Any, title: str, up: int = 1, labelled: bool = True) -> None:
    """Draw the lines of azimuth and elevation."""
    axes.set(xlim=(-112, 112), ylim=(-108, 108), aspect="equal", title=title)
    axes.axis("off")
    style = {"color": "#aab2bb", "linewidth": 0.5, "zorder": 1}
    for elevation in 0, 30, 60:
        axes.plot(*flattened(direction(np.arange(361), up * elevation), up).T, **style)
        if labelled and elevation:
            axes.text(*flattened(direction(67, up * elevation), up), f"{up * elevation}°", size=7, ha="center")
    for azimuth in range(0, 360, 45):
        rim = flattened(direction(azimuth, 0))
        axes.plot(*np.c_[np.zeros(2), rim], **style)
        if labelled:
            axes.text(
                *1.14 * rim, {0: "0°\n+x", 90: "90°, +y"}.get(azimuth, f"{azimuth}°"), size=8, ha="center", va="center"
            )


def draw_bubbles(axes: Any, model: Model, up: int = 1) -> None:
    """Draw a model's bubbles, and their centre views as dots."""
    shown = up * model.bubbles.directions[:, 2] > -0.02
    compass, bearings = model.bubbles.axes[shown], model.cover.extents[shown, None] * _RECTANGLE
    apart = np.linalg.norm(bearings, axis=-1, keepdims=True)
    outlines = np.cos(apart) * compass[:, None, 2] + np.sin(apart) * (unit(bearings) @ compass[:, :2])
    outlines[..., 2] = up * np.maximum(up * outlines[..., 2], 0)
    style: Any = {"facecolors": "#1f6fb222", "edgecolors": "#1f6fb288", "linewidths": 0.4}
    axes.add_collection(PolyCollection(list(flattened(outlines, up)), **style))
    axes.plot(*flattened(compass[:, 2], up).T, ".", color="C0", markersize=3 if len(compass) < 300 else 1)
