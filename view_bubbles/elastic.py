"""Elastic graph matching between two taught views."""

from collections.abc import Sequence

import numpy as np

from turnsight_imaging.arrays import Array
from view_bubbles.centring import CentredView, grid_places
from view_bubbles.comparison import Appearance, compare, taught_appearance
from view_bubbles.graphs import (
    FIELD_CELLS,
    SPACING_PX,
    local_frames,
    on_object,
    patch_from_picture,
    resampled,
    step_radii,
)
from view_bubbles.jet_space import SPACE

# Cells a side, coarse to fine. Each graph can mend an error of about half its spacing.
_SCHEDULE = (4, 4, 8, 8, 8, 8, 16, 16, 16, FIELD_CELLS, FIELD_CELLS)
_SCHEDULE_FROM_HULL = (8, 8, 16, 16, FIELD_CELLS, FIELD_CELLS)
# The cost of stretching an edge by a pixel. More gives smoother tracks, less follows steps in depth.
_STIFFNESS = 1.0
# The cost of moving a vertex by a pixel in one step, which keeps a plain region from sliding.
_DAMPING = 0.1


def match_graph(
    view: CentredView, others: Sequence[CentredView], predicted: Array, from_hull: bool
) -> tuple[Array, Array]:
    """Find a view's grid graph in other views.

    Args:
        view: The view whose graph is sought.
        others: B views nearby.
        predicted: (FIELD_CELLS, FIELD_CELLS, B, 2): where each cell is expected in each of them.
        from_hull: Whether that rests on a shape, and so is close already.

    Returns:
        How far each cell lies from its prediction, in radii and in the same shape, and how alike
        (FIELD_CELLS, FIELD_CELLS, B) it looks there, from 0 to 1.
    """
    pictures = [other.pyramid for other in others]
    schedule = _SCHEDULE_FROM_HULL if from_hull else _SCHEDULE
    offsets = np.zeros((schedule[0], schedule[0], len(others), 2), np.float32)
    for round_, cells in enumerate(schedule):
        step_px = step_radii(cells) * view.radius_px
        if cells not in schedule[:round_]:
            vertices = np.flatnonzero(on_object(view, cells))
            appearance = _appearance(view, cells, vertices, len(others))
            offsets, expected = _refined(offsets, cells), resampled(predicted, cells)
        frames = local_frames(view.pixels(expected + offsets), vertices)
        comparison = compare(appearance, SPACE.jets(pictures, frames, [step_px] * len(others))[:, :-1])
        information, pull = comparison.pulls(appearance.trust)
        # The pulls are along the patches' axes, and the offsets along the other views'.
        to_patch = np.moveaxis(patch_from_picture(frames)[0], -1, 1) * np.float64(step_px)
        information = to_patch.swapaxes(-1, -2) @ np.moveaxis(information, -1, 1) @ to_patch
        pull = np.einsum("bnij,bin->bnj", to_patch, pull)
        for index in range(len(others)):
            now = offsets[:, :, index] / step_radii(cells)
            offsets[:, :, index] = _relax(now, vertices, information[index], pull[index]) * step_radii(cells)
    contrast = np.square(comparison.explained[:, :, :-1]).mean((1, 2)) + comparison.noise
    likeness = np.zeros((FIELD_CELLS * FIELD_CELLS, len(others)), np.float32)
    likeness[vertices] = (contrast / (contrast + comparison.misfit)).T
    return offsets, likeness.reshape(FIELD_CELLS, FIELD_CELLS, -1)


def _appearance(view: CentredView, cells: int, vertices: Array, copies: int) -> Appearance:
    frames = local_frames(view.pixels(grid_places(cells)), vertices)
    jets = SPACE.jets([view.pyramid], [frames], [len(view.image) / cells / SPACING_PX])
    texture, backdrop = taught_appearance(jets, view.backdrop[None])
    return Appearance(
        texture.repeat(copies, 0), backdrop.repeat(copies, 0), np.ones((copies, len(vertices)), np.float32)
    )


def _relax(offsets: Array, vertices: Array, information: Array, pull: Array) -> Array:
    """Balance the vertices' pulls against the stretch of the grid's edges, by one banded solve."""
    from scipy.linalg import solveh_banded

    cells = len(offsets)
    right, below = np.full((2, cells, cells, 2), _STIFFNESS)
    right[:, -1] = below[-1] = 0
    bands = np.zeros((2 * cells + 1, cells * cells, 2))
    bands[0] = (right + below + np.roll(right, 1, 1) + np.roll(below, 1, 0)).reshape(-1, 2) + 1e-3
    bands[2], bands[-1] = -right.reshape(-1, 2), -below.reshape(-1, 2)
    information = information + _DAMPING * np.eye(2)
    bands[0, vertices] += information[:, [0, 1], [0, 1]]
    bands[1, vertices, 0] = information[:, 0, 1]
    load = np.zeros((cells * cells, 2))
    load[vertices] = pull + np.einsum("nij,nj->ni", information, offsets.reshape(-1, 2)[vertices])
    # An affine stretch of the whole graph is what turning does, so it is free: six more unknowns.
    affine = np.kron(np.insert(grid_places(cells).reshape(-1, 2), 2, 1, axis=1), np.eye(2))
    held = np.zeros((cells * cells, 2, 6))
    held[vertices] = information @ affine.reshape(-1, 2, 6)[vertices]
    loads = np.column_stack([held.reshape(-1, 6), load.ravel()])
    solved = solveh_banded(bands.reshape(len(bands), -1), loads, lower=True, check_finite=False)
    reduced = (affine - solved[:, :6]).T @ loads
    stretch = np.linalg.solve(reduced[:, :6] + 1e-3 * np.eye(6), reduced[:, 6])
    return np.asarray((solved[:, 6] + (affine - solved[:, :6]) @ stretch).reshape(cells, cells, 2))


def _refined(offsets: Array, cells: int) -> Array:
    """The offsets on a finer grid. Their slope carries on past the outermost vertices."""
    margin = cells // len(offsets)
    wider = np.pad(offsets, [(1, 1), (1, 1), (0, 0), (0, 0)], "reflect", reflect_type="odd")
    return resampled(wider, cells + 2 * margin)[margin:-margin, margin:-margin].copy()
