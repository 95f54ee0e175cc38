import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sample_files import cup, overlap

from turnsight_imaging.segmentation import has_plain_backdrop, segment

BACKDROPS = {"black": (20, 20, 20), "grey": (128, 128, 128), "white": (250, 250, 250), "green": (70, 180, 60)}


@pytest.mark.parametrize("backdrop", BACKDROPS.values(), ids=BACKDROPS)
def test_the_handle_stays_open_and_the_print_stays_on_any_backdrop(backdrop):
    picture, truth = cup(backdrop)
    mask = segment(picture)
    assert overlap(mask, truth) > 0.98
    assert not mask[80, 112]
    assert mask[80, 60]


@pytest.mark.parametrize(("side", "blur_px"), [(128, 0.3), (128, 1.0), (640, 1.5), (1600, 3)])
def test_the_outline_runs_through_the_half_covered_pixels(side, blur_px):
    picture, truth = cup(side=side, blur_px=blur_px)
    outline_length = 2.6 * side
    assert abs(int(segment(picture).sum()) - truth.sum()) / outline_length < 0.4 * max(side / 1280, 1)


def test_a_grey_picture_is_cut_by_its_grey_levels():
    picture, truth = cup()
    assert overlap(segment(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)), truth) > 0.98


def test_a_dark_part_on_a_dark_backdrop_is_kept():
    picture, _ = cup()
    picture[123:140, 50:90] = 30
    assert segment(picture)[126:138, 52:88].all()


def test_an_object_may_touch_the_frame():
    picture, truth = (each[45:, 42:] for each in cup(BACKDROPS["white"]))
    assert overlap(segment(picture), truth) > 0.98


def test_noise_jpeg_uneven_light_and_a_soft_shadow_are_left_out():
    picture, truth = cup((225, 230, 235), shadow=0.35, side=320)
    y, x = np.mgrid[-1:1:320j, -1:1:320j]
    picture = picture * (1 - 0.1 * (x * x + y * y) + 0.05 * x)[..., None]
    picture = (picture + np.random.default_rng(0).normal(0, 2, picture.shape)).astype(np.uint8)
    picture = cv2.imdecode(cv2.imencode(".jpg", picture)[1], cv2.IMREAD_COLOR)
    assert has_plain_backdrop(picture)
    assert overlap(segment(picture)[:, :200], truth[:, :200]) > 0.97  # The shadow lies left of the handle.


def test_dirt_away_from_the_object_is_left_out():
    picture, _ = cup()
    picture[8:14, 8:14] = 255
    assert not segment(picture)[:20, :20].any()


def test_an_empty_backdrop_gives_an_empty_mask():
    assert not segment(np.random.default_rng(0).normal(120, 3, (120, 160, 3)).astype(np.uint8)).any()


def test_clutter_is_not_a_plain_backdrop():
    assert not has_plain_backdrop(cv2.resize(np.random.default_rng(0).integers(0, 255, (9, 12), np.uint8), (160, 120)))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(arrays(np.uint8, st.tuples(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 3, 4]))))
def test_any_picture_gets_a_mask_of_its_size(picture):
    mask = segment(picture)
    assert (mask.shape, mask.dtype) == (picture.shape[:2], bool)
