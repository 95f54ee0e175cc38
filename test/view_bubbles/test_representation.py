import cv2
import numpy as np
import pytest
import studio
import trimesh

from turnsight.sim import objects, scenes
from turnsight_imaging.pictures import as_picture
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.rigid import look_at, rotation_angle_deg, viewpoint
from view_bubbles.between import views_between
from view_bubbles.centring import Shot, centre_view
from view_bubbles.estimate import Estimate
from view_bubbles.graphs import FIELD_CELLS, resampled
from view_bubbles.matching import GraphMatch
from view_bubbles.motions import Motions, descend


def studio_view(name, azimuth_deg, elevation_deg):
    return scenes.studio_views(objects.generate(name), studio.STUDIO, [look_at(azimuth_deg, elevation_deg, 0.45)])[0]


def test_triangulated_vertices_lie_on_the_true_surface():
    bubbles, half = studio.model("carton").bubbles, objects.generate("carton").vertices.max(0)
    inside = resampled(bubbles.views[3].image[..., -1], FIELD_CELLS) > 254
    off_surface_m = (np.abs(bubbles.vertices(3)[inside]) - half).max(1)
    assert np.median(np.abs(off_surface_m)) < 0.001


def test_the_hull_is_closed_and_holds_the_object_tightly():
    mesh, solid = studio.model("duck").mesh, objects.generate("duck")
    surface = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert surface.is_watertight and surface.volume > 0
    np.testing.assert_allclose(
        surface.bounds[:, :2], [solid.vertices.min(0)[:2], solid.vertices.max(0)[:2]], atol=0.003
    )


def test_a_virtual_view_looks_like_the_real_one_between():
    virtual = views_between(studio.model("duck").bubbles, 128)[0]
    real = studio_view("duck", *viewpoint(virtual.pose))
    expected = centre_view(Shot(real.image, real.mask, studio.STUDIO, real.pose), 128).image
    nearest = studio.model("duck").bubbles.views[0].image
    assert cv2.absdiff(virtual.image, expected).mean() < 0.6 * cv2.absdiff(nearest, expected).mean()


@pytest.mark.parametrize("azimuth_deg", [31.0, 200.0])
def test_gauss_newton_ends_where_trying_every_virtual_view_does(azimuth_deg):
    bubbles, view = studio.model("duck").bubbles, studio_view("duck", azimuth_deg, 33)
    picture = Pyramid(as_picture(view.image))
    grid = [look_at(azimuth_deg + a, 33 + e, 0.45) for a in np.arange(-6, 6.1, 1.5) for e in np.arange(-6, 6.1, 1.5)]
    match = GraphMatch(Motions.around([Estimate(bubbles, pose) for pose in grid]), picture, studio.STUDIO, 16)
    match.pull(np.zeros((len(grid), 6)))
    searched = grid[np.argmin(np.average(match.comparison.misfit, 1, match.appearance.trust))]
    stepped = [Estimate(bubbles, grid[0])]
    for cells in 8, 16, 16:
        motions = Motions.around(stepped)
        stepped = motions.moved(descend(motions, [GraphMatch(motions, picture, studio.STUDIO, cells)], 3)[0])
    assert rotation_angle_deg(stepped[0].pose, searched) < 1
    assert rotation_angle_deg(stepped[0].pose, view.pose) < 1
