from functools import cache

import cv2
import numpy as np
import pytest

from gbf_recognition.background import learn_background
from gbf_recognition.clutter import dead_leaves
from gbf_recognition.filters import BAND_PASS, COLOUR_EDGES, GREY_EDGES, RAW_GREY
from gbf_recognition.learning import learn_operator
from gbf_recognition.patterns import ROLL_STEP, cut_patterns, rolled
from gbf_recognition.scan import Scanner
from gbf_recognition.sieve import make_sieve
from gbf_recognition.templates import extended, make_templates
from gbf_recognition.tones import log_odds, own_tones, tone_bins
from turnsight_imaging.pictures import as_grey
from turnsight_imaging.pyramid import Pyramid

RADIUS_PX = 50


def badge():
    """A flat object with its cover, in the middle of a square."""
    picture = np.zeros((128, 128, 4), np.uint8)
    cv2.fillConvexPoly(picture, np.array([(24, 34), (104, 34), (104, 70), (64, 113), (24, 94)]), (40, 190, 240, 255))
    cv2.circle(picture, (50, 58), 14, (150, 40, 20, 255), -1)
    cv2.line(picture, (60, 92), (92, 48), (20, 20, 20, 255), 7)
    return picture


def pasted(x, y, zoom, roll_deg, seed=5):
    warp = cv2.getRotationMatrix2D((63.5, 63.5), -roll_deg, zoom) + np.array([[0, 0, x - 63.5], [0, 0, y - 63.5]])
    drawn = cv2.warpAffine(badge(), warp, (320, 320))
    return np.where(drawn[..., 3:] > 127, drawn[..., :3], dead_leaves(320, np.random.default_rng(seed)))


@cache
def operator(filter_):
    return learn_operator([badge()], RADIUS_PX, filter_)[0]


@pytest.mark.parametrize("filter_", [RAW_GREY, BAND_PASS, GREY_EDGES, COLOUR_EDGES], ids=lambda each: each.name)
def test_every_filter_finds_the_place_zoom_and_roll(filter_):
    scene = pasted(200, 120, 0.8, 50)
    picture = Pyramid(scene if filter_.colour else as_grey(scene))
    best = Scanner([operator(filter_)], np.radians(70)).scan(picture, 25, 70, least=3)[0]
    x, y, radius, roll = np.median(best.windows[:5], axis=0)
    assert np.hypot(x - 200, y - 120) < 8 and abs(radius / (0.8 * RADIUS_PX) - 1) < 0.2
    assert abs(roll - np.radians(50)) < 1.6 * ROLL_STEP, "the refinement reaches this far"


@pytest.mark.parametrize("roll_deg", [-140, -40, 40, 140])
def test_a_full_turn_finds_the_roll_in_either_half(roll_deg):
    best = Scanner([operator(COLOUR_EDGES)], np.pi).scan(Pyramid(pasted(160, 160, 1, roll_deg)), 25, 70, least=3)[0]
    assert abs(best.windows[0, 3] - np.radians(roll_deg)) < 1.6 * ROLL_STEP


def test_a_part_answers_when_the_rest_is_hidden():
    scene = pasted(160, 160, 1.2, 0)
    scene[:, 172:] = dead_leaves(320, np.random.default_rng(9))[:, 172:]
    best = Scanner([operator(COLOUR_EDGES)], 0).scan(Pyramid(scene), 25, 80, least=3)[0]
    assert np.hypot(*(best.windows[0, :2] - 160)) < 12


def test_the_operator_answers_near_one_on_its_object_and_near_zero_on_clutter():
    windows = np.array([(160, 160, RADIUS_PX, 0), (60, 60, 40, 0), (260, 70, 30, 0), (70, 260, 50, 0)], float)
    on, *off = operator(COLOUR_EDGES).respond(cut_patterns(Pyramid(pasted(160, 160, 1, 0)), windows, COLOUR_EDGES))
    assert on > 0.7 and max(off) < 0.3


def test_a_negative_is_learned_against():
    twin = pasted(160, 160, 1, 0)
    cv2.circle(twin, (146, 154), 11, (40, 190, 240), -1)
    pattern = cut_patterns(Pyramid(twin), np.array([(160.0, 160, RADIUS_PX, 0)]), COLOUR_EDGES)
    wary, _ = learn_operator([badge()], RADIUS_PX, COLOUR_EDGES, negatives=[twin] * 64)
    assert wary.respond(pattern) < operator(COLOUR_EDGES).respond(pattern) - 0.05


def test_rolling_a_pattern_is_as_good_as_rolling_the_picture():
    window = np.array([(160.0, 160, 56, 0)])
    scene = pasted(160, 160, 1, 0)
    upright, turned = (
        cut_patterns(Pyramid(each), window, COLOUR_EDGES) for each in (scene, np.rot90(scene, -1).copy())
    )
    quarter = rolled(upright, np.pi / 2, COLOUR_EDGES.harmonics)
    assert np.corrcoef(quarter[..., :4].ravel(), turned[..., :4].ravel())[0, 1] > 0.9


@pytest.mark.parametrize(("rank", "tolerance"), [(100, 0.01), (24, 1.5)])
def test_a_sieve_gives_about_the_templates_scores(rank, tolerance):
    own, background = operator(COLOUR_EDGES), learn_background(COLOUR_EDGES)
    upright = np.concatenate([own.patterns, own.covers[..., None]], -1, dtype=np.float32)
    centres = np.concatenate([rolled(upright, step * ROLL_STEP, COLOUR_EDGES.harmonics) for step in range(9)])
    templates = make_templates(centres, COLOUR_EDGES, background)
    windows = extended(centres[..., :-1], COLOUR_EDGES).reshape(len(centres), -1)
    exact = templates.scores(windows[None], np.arange(len(centres))[None])[0]
    rough = make_sieve(templates, centres, COLOUR_EDGES, background, rank).scores(windows)
    assert np.abs(rough - exact).mean() < tolerance
    assert (exact.argmax(0) == np.arange(len(centres))).all()


def test_a_colour_says_less_where_it_is_common_and_no_colour_rules_the_object_out():
    own, yellow = own_tones(operator(COLOUR_EDGES))[None], np.full((30, 30, 3), (40, 190, 240), np.uint8)
    yellows, leaves = (
        tone_bins(COLOUR_EDGES.apply(each), COLOUR_EDGES).ravel()
        for each in (yellow, dead_leaves(320, np.random.default_rng(0)))
    )
    among_leaves, among_yellows = (log_odds(own, bins, COLOUR_EDGES)[0] for bins in (leaves, yellows))
    assert among_leaves[yellows[0]] > 2 and among_yellows[yellows[0]] < 0
    assert among_leaves.min() > -1.5
