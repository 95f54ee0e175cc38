import cv2
import numpy as np
import pytest
from pinches import pinch, scored_pinches
from sample_run import run

from turnsight import Error
from turnsight.grasping.situation import auc, learn_situation, read_situation


def test_it_grades_new_pictures_at_any_resolution(tmp_path):
    situation = read_situation(scored_pinches(tmp_path))
    centred, off, missed = (situation.score(cv2.resize(pinch(offset, 999), (640, 480))) for offset in (0, 0.6, 1.3))
    assert centred > off > 0.5 > 0.2 > missed
    assert situation.held_out_auc > 0.95
    assert situation.score(np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)) < 0.5


def test_the_auc_counts_ties_as_half():
    assert auc(np.array([0.9, 0.5, 0.5, 0.1]), np.array([True, True, False, False])) == 3.5 / 4


def test_it_needs_failures_too():
    with pytest.raises(Error, match="30 grasps are stable and 0 are not"):
        learn_situation([pinch(0, seed) for seed in range(30)], [1] * 30)


def test_the_command_scores_pictures_and_names_a_bad_score(tmp_path):
    table = scored_pinches(tmp_path) / "scores.csv"
    assert "0.png: 0.0" in run("situation", tmp_path, "--score", tmp_path / "0.png")
    assert "not empty" in run("situation", tmp_path, "--simulate", "duck", status=1)
    table.write_text(table.read_text() + "\n3.png,80")
    assert "line 82: score is 80" in run("situation", tmp_path, status=1)


@pytest.mark.slow
def test_simulated_trials_both_hold_and_drop(tmp_path):
    assert "give at least 10 of each" in run("situation", tmp_path, "--simulate", "duck", "--trials", 10, status=1)
    scores = np.loadtxt(tmp_path / "scores.csv", delimiter=",", skiprows=1, usecols=1)
    assert (len(scores), scores.min()) == (10, 0)
    assert scores.max() > 0.8
