"""The outline of a virtual view."""

import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import transform, unit
from view_bubbles.centring import convex_outline
from view_bubbles.estimate import Estimate
from view_bubbles.graphs import FIELD_CELLS, sample_field
from view_bubbles.representation import Representation, remembered
from view_bubbles.virtual import view_weights


def outline(estimate: Estimate, camera: Camera) -> Array:
    """(K, 2): the pixels of a convex outline around the whole object, hidden parts included."""
    representation, index = estimate.representation, estimate.view
    weights = view_weights(
        representation.axes[None, index], representation.sectors[None, index], estimate.direction[None, None]
    )
    points = np.einsum("s,sik->ki", weights[0, 0], _outline_tracks(representation, index)) + representation.centre
    return camera.project(transform(points, estimate.pose))


@remembered(None)
def _outline_tracks(representation: Representation, index: int) -> Array:
    view = representation.views[index]
    side = len(view.image)
    pixels = convex_outline(view.image[..., -1] >= view.image[..., -1].max() / 2)
    # The edge lies half a pixel beyond the last pixel's middle.
    pixels += unit(pixels - pixels.mean(0)) / 2
    x, y = (pixels.T + 0.5) * (FIELD_CELLS / side) - 0.5
    fields = sample_field(representation.fields(index), x, y)
    return representation.follow(index, fields)[0]
