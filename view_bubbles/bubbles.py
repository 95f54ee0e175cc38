"""View bubbles: how far around each view the object still looks alike."""

from collections.abc import Sequence

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.gabor import GaborFamily
from turnsight_imaging.progress import Progress, reporting, silent
from view_bubbles.centring import CentredView, grid_places
from view_bubbles.graphs import local_frames, on_object, step_radii
from view_bubbles.hull import Hull
from view_bubbles.jets import displacement, gabor_transform, patch_offsets, similarity
from view_bubbles.representation import middle_depth, view_directions
from view_bubbles.sphere import COMPASS, compass_axes

STATIONS = np.radians([0, 3.6, 7.2, 10.8, 14.4, 21.6, 32.4, 46.8])
"""How far out the views lie that a graph is tracked through."""

TRACKING_FAMILY = GaborFamily(levels=3, orientations=4, sigma=2.0, side_px=11)

_CELLS = 10


def track_outwards(
    views: Sequence[CentredView],
    centre: Array,
    hull: Hull | None,
    family: GaborFamily = TRACKING_FAMILY,
    progress: Progress = silent,
) -> Array:
    """(V, 4, stations): the similarity S(G, G′) of each view's graph, tracked towards each point of the compass."""
    directions = view_directions(views, centre)
    similarities = np.ones((len(views), 4, len(STATIONS)))
    for index, axes in enumerate(reporting(list(compass_axes(directions)), "Growing bubbles", progress)):
        view = views[index]
        aims = np.cos(STATIONS)[:, None, None] * axes[2] + np.sin(STATIONS)[:, None, None] * (COMPASS @ axes[:2])
        path = [[views[each] for each in station] for station in (aims[1:] @ directions.T).argmax(-1)]
        depths = np.full((_CELLS, _CELLS), middle_depth(view, centre)) if hull is None else hull.depths(view, _CELLS)
        similarities[index, :, 1:] = track_graph(view, view.lift(grid_places(_CELLS), depths), path, family).T
    return similarities


def track_graph(view: CentredView, points: Array, path: Sequence[Sequence[CentredView]], family: GaborFamily) -> Array:
    """Follow a view's grid graph from view to view by the phases of its jets, along several paths at once.

    Args:
        view: Where the graph starts.
        points: (cells, cells, 3): a first guess at where its vertices are in space.
        path: For each step, the next view of each path.
        family: The wavelets.

    Returns:
        (steps, paths): the mean similarity between the graph's jets and the tracked ones.
    """
    vertices = np.flatnonzero(on_object(view, len(points)))
    step_px, offsets = step_radii(len(points)) * view.radius_px, patch_offsets(family)
    anchors = local_frames(points, vertices).transpose(1, 2, 0)
    anchors[1:] += anchors[0]

    def jets_in(others: Sequence[CentredView], drift: Array) -> Array:
        frames = np.array([other.pixels(other.project(anchors)[0]) for other in others]).transpose(0, 3, 1, 2)
        frames[:, :, 1:] -= frames[:, :, :1]
        frames[:, :, 0] += np.einsum("bijn,bjn->bin", frames[:, :, 1:], drift)
        patches = np.array(
            [other.pyramid.patches(frame, offsets, step_px) for other, frame in zip(others, frames, strict=True)]
        )
        return gabor_transform(patches[..., :-1].mean(-1, dtype=np.float32), family)

    drift = np.zeros((len(path[0]), 2, len(vertices)), np.float32)
    jets, found = jets_in([view], drift[:1]), []
    # A plain patch has no phase to speak of, so each vertex counts by the strength of its jet.
    strength = np.linalg.norm(jets[0], axis=0) + 1e-6
    for others in path:
        seen = jets_in(others, drift)
        shift = np.clip(displacement(jets, seen, family), -2, 2)
        found.append(similarity(jets, seen, family, shift) @ strength / strength.sum())
        drift += shift
    return np.array(found)


def bubble_extents(similarities: Array, tau: float) -> Array:
    """(V, 2): how far each bubble reaches to east and west, and to north and south, at the threshold τ.

    As in the paper, it ends where the similarity on either side drops below τ.
    """
    worst = np.minimum.accumulate(np.minimum(similarities[:, :2], similarities[:, 2:]), axis=-1)
    fall = np.maximum(worst[..., :-1] - worst[..., 1:], 1e-9)
    return np.asarray(np.clip((worst[..., :-1] - tau) / fall, 0, 1) @ np.diff(STATIONS))
