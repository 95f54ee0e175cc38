from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight import Camera, Detection, Error, Symmetries
from turnsight.evaluation.histogram import Histogram
from turnsight.evaluation.matching import completed, judge
from turnsight.evaluation.measures import Requirement
from turnsight.evaluation.plan import Scoring
from turnsight.evaluation.shapes import Shape
from turnsight.evaluation.tally import Tally
from turnsight.evaluation.truth import Truth
from turnsight_imaging.rigid import look_at, rigid, rotation_about

CAMERA, POSE = Camera.centred(600, 640, 480), look_at(20, 30, 0.5)
CORNERS = np.array(list(product((-0.03, 0.03), (-0.04, 0.04), (-0.06, 0.06))))
LEFT, MIDDLE, RIGHT = (0, 0, 50, 50), (100, 0, 50, 50), (200, 0, 50, 50)


def found(name, score, box, pose=None):
    return Detection(name, score, box, 0.0, 0.0, pose=pose)


def summed(frames, **scoring):
    tally = Tally()
    for detections, truths in frames:
        truths = [completed(truth, {}, CAMERA, (640, 480)) for truth in truths]
        record = judge(detections, truths, CAMERA, 640, Scoring(**scoring))
        tally.add(record | {"source": "a", "ms": 1.0, "in_sequence": True})
    return tally.summary()


def turned(*degrees):
    return rigid(rotation_about(np.radians(degrees)), 0)


def test_hits_duplicates_confusions_and_hidden_objects_are_counted_as_by_hand():
    summary = summed(
        [
            ([found("a", 0.9, LEFT), found("a", 0.8, LEFT)], [Truth("a", LEFT), Truth("b", RIGHT)]),
            ([found("a", 0.7, MIDDLE), found("a", 0.6, LEFT)], [Truth("a", MIDDLE), Truth("b", LEFT)]),
            ([found("b", 0.99, LEFT)], [Truth("b", LEFT, visible=0.2)]),
        ]
    )
    measures = summary["measures"]
    assert (measures["precision"], measures["recall"], measures["f1"]) == (0.5, 0.5, 0.5)
    assert measures["ap50"] == pytest.approx((1 + 2 / 3) / 4)
    assert measures["false_per_frame"] == pytest.approx(2 / 3)
    assert summary["confusions"] == [["", "a", 1], ["a", "a", 2], ["b", "", 1], ["b", "a", 1]]


def test_localising_takes_only_the_best_guess_for_each_known_object():
    guesses = [found("a", 0.3, RIGHT), found("a", 0.2, LEFT), found("b", 0.9, LEFT)]
    measures = summed([(guesses, [Truth("a", LEFT)])], task="localise")["measures"]
    assert (measures["recall"], measures["detections_per_frame"]) == (0, 1)


def test_an_object_out_of_sight_is_not_missed():
    shape, aside, behind = Shape.of(CORNERS, Symmetries()), rigid(np.eye(3), (1, 0, 0.5)), rigid(np.eye(3), (0, 0, -1))
    truths = [Truth("a", pose=pose, shape=shape) for pose in (POSE, aside, behind)]
    assert summed([([], truths)])["measures"]["objects"] == 1


def test_a_shift_gives_its_length_and_its_share_of_the_diameter():
    errors = Shape.of(CORNERS, Symmetries()).errors(POSE, rigid(np.eye(3), (0.01, 0, 0)) @ POSE, CAMERA)
    assert errors["translation_mm"] == pytest.approx(10)
    assert errors["mssd"] == pytest.approx(0.01 / np.linalg.norm([0.06, 0.08, 0.12]))
    assert 12 < errors["mspd_px"] < 14.5


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(-180, 180), st.booleans(), st.floats(0, 20))
def test_only_the_turn_that_a_symmetry_does_not_explain_is_an_error(spin_deg, flipped, tilt_deg):
    can = Shape.of(CORNERS, Symmetries(turned(180, 0, 0)[None], np.array([[0.0, 0, 1]])))
    pose = POSE @ turned(180 * flipped, 0, 0) @ turned(0, 0, spin_deg) @ turned(tilt_deg, 0, 0)
    assert can.errors(POSE, pose, CAMERA)["rotation_deg"] == pytest.approx(tilt_deg, abs=1e-4)


def test_jitter_is_the_noise_on_steady_motion_and_a_gap_loses_the_track():
    rng = np.random.default_rng(0)
    poses = [
        rigid(np.eye(3), (0.002 * step + rng.normal(0, 0.001), 0, 0.5)) @ turned(0, step, 0) for step in range(600)
    ]
    frames = [([found("a", 0.9, LEFT, pose)] * (step != 300), []) for step, pose in enumerate(poses)]
    measures = summed(frames)["measures"]
    assert measures["jitter_mm"] == pytest.approx(0.6745, rel=0.15)  # the median of a unit normal's magnitude
    assert measures["jitter_deg"] < 1e-3
    assert measures["lost_tracks"] == 1


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.floats(1e-3, 1e4), min_size=1), st.floats(0, 1))
def test_a_histogram_gives_numpys_quantiles(values, share):
    histogram = Histogram()
    for value in values:
        histogram.add(value)
    assert histogram.quantile(share) == pytest.approx(np.quantile(values, share), rel=2e-3)


def test_a_requirement_needs_a_known_measure_and_fails_on_a_missing_one():
    assert Requirement.parse("f1 >= .9").is_met({"f1": 0.9})
    assert not Requirement.parse("f1>=0").is_met({"f1": None})
    with pytest.raises(Error, match="one of frames, "):
        Requirement.parse("accuracy>1")
