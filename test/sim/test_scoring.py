import numpy as np
import pytest

from turnsight.sim.scoring import score, summarise
from turnsight_imaging.rigid import rigid, rotation_about


def off(degrees, millimetres):
    return rigid(rotation_about((0, 0, np.radians(degrees))), (millimetres / 1000, 0, 0))


def test_a_repeat_a_stranger_and_a_wrong_pose_are_all_false():
    found = [("a", off(2, 5)), ("a", off(0, 0)), ("b", off(180, 0)), ("c", off(0, 0)), ("d", off(0, 50))]
    figures = summarise(score(found, {"a": np.eye(4), "b": np.eye(4), "d": np.eye(4), "e": np.eye(4)}))
    expected = {"recall": 0.25, "false_detections": 4, "median_rotation_deg": 2, "median_translation_mm": 5}
    assert figures == pytest.approx(expected)


def test_with_nothing_found_there_is_no_median():
    assert summarise(score([], {"a": np.eye(4)}))["median_rotation_deg"] is None
