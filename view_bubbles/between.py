"""Pictures of the object from halfway between its taught views."""

import cv2
import numpy as np

from turnsight_imaging.arrays import Array
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import rotation_about, turn_about
from view_bubbles.centring import CentredView, Shot, centre_view, grid_places
from view_bubbles.graphs import resampled
from view_bubbles.representation import Representation

# Half the angle between two views, in radians, below which each already looks like the view between them.
_NARROWEST = np.radians(7)
_INVERSION_ROUNDS = 4


def views_between(representation: Representation, side_px: int) -> list[CentredView]:
    """A virtual view halfway from each bubble's centre to its east and north borders, where those are far off."""
    views = []
    for index, side in np.argwhere(representation.borders[:, :2] >= 0).tolist():
        here, there = representation.directions[[index, representation.borders[index, side]]]
        if here @ there < np.cos(2 * _NARROWEST):
            views.append(centre_view(_halfway(representation, index, side, np.cross(there, here)), side_px))
    return views


def _halfway(representation: Representation, index: int, side: int, sine_axis: Array) -> Shot:
    """Draw the centre view with its vertices where the virtual graph has them."""
    view, centre = representation.views[index], representation.centre
    sine = np.linalg.norm(sine_axis)
    turn = rotation_about(sine_axis / sine * np.arcsin(sine) / 2)
    turned = CentredView(view.image, view.pose @ turn_about(turn, centre), view.radius, view.framing)
    points, _ = representation.follow(index, np.moveaxis(representation.fields(index), -1, 0))
    places, _ = turned.project(np.moveaxis(points[[0, 1 + side]].mean(0), 0, -1) + centre)

    size = len(view.image)
    flow = resampled((places - grid_places(len(places))).astype(np.float32), size) * np.float32(view.radius_px)
    sources = pixels = view.pixels(grid_places(size)).astype(np.float32)
    for _ in range(_INVERSION_ROUNDS):
        sources = pixels - cv2.remap(flow, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    drawn = view.pyramid.sample(np.moveaxis(sources, -1, 0), 1)
    camera = Camera.centred(view.radius_px / view.radius, size, size)
    mask = drawn[..., -1] >= drawn[..., -1].max() / 2
    return Shot(np.ascontiguousarray(drawn[..., :-1]).squeeze(), mask, camera, turned.pose)
