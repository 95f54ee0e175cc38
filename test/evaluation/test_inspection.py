from dataclasses import replace

import cv2
import numpy as np
import pytest
from browser import needs_chromium, opened
from sample_run import model, run

import turnsight
from turnsight.drawing import AXIS_COLOURS
from turnsight.evaluation.inspection import model_page, view_with_axes
from turnsight.sim import objects, scenes
from turnsight_imaging.rigid import viewpoint


def test_the_axes_start_at_the_origin_and_z_points_up():
    """Where is the origin, and which way is up? The duck's origin is its middle."""
    view = min(model("duck").bubbles.views, key=lambda view: np.abs(np.subtract(viewpoint(view.pose), (96, 25))).sum())
    picture = view_with_axes(view, model("duck"))
    x, _, z = (cv2.boundingRect(cv2.inRange(picture, colour, colour)) for colour in AXIS_COLOURS)
    assert (x[0] + x[2], x[1]) == pytest.approx((160, 160), abs=20)  # Seen from +y, x runs to the left.
    assert (z[0], z[1] + z[3]) == pytest.approx((160, 160), abs=20)
    assert x[2] > 80 and z[3] > 80


@needs_chromium
def test_the_page_shows_in_a_browser_and_the_name_stays_text(tmp_path):
    replace(model("duck"), name="<i>dück & co").save(tmp_path / "duck.turnsight")
    run("inspect", tmp_path / "duck.turnsight", "--out", tmp_path / "duck.html")
    seen = opened(tmp_path / "duck.html", tmp_path / "browser")
    for part in "<i>dück & co", "Origin and axes", "Hull", "Reconstructions", "Typical patterns", "elevation 90°.":
        assert part in seen["text"]
    assert "i" not in seen["tags"]


def test_only_its_own_page_is_replaced_unasked(tmp_path):
    model("duck").save(tmp_path / "duck.turnsight")
    assert "--overwrite" in run("inspect", tmp_path / "duck.turnsight", "--out", tmp_path / "duck.turnsight", status=1)
    for _ in range(2):
        assert "Wrote" in run("inspect", tmp_path / "duck.turnsight", "--out", tmp_path / "duck.html")


def test_a_model_of_angles_alone_says_that_it_has_no_origin():
    views = scenes.studio_views(objects.generate("duck"), turnsight.Camera.centred(300, 96, 96), scenes.rings([20], 4))
    taught = turnsight.teach(turnsight.View(view.image, azimuth_deg=90 * index) for index, view in enumerate(views))
    assert b"no origin and no size" in model_page(taught)
