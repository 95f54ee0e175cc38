import json

import cv2
import numpy as np
import pytest
from sample_run import run

from turnsight.evaluation import specimens
from turnsight.evaluation.papers.subjects import hemisphere_of, ring_of
from turnsight_imaging.progress import silent


def reproduced(tmp_path, *options):
    output = run("reproduce", "duck", *options, "--out", tmp_path / "page.html", "--json")
    return json.loads(output.splitlines()[-1]), (tmp_path / "page.html").read_text("utf-8")


def test_a_larger_support_raises_invariance_and_lowers_reliability(tmp_path):
    results, page = reproduced(tmp_path, "--paper", "pauli")
    by_turn, by_zoom = results["pauli"]["by_turn"], results["pauli"]["by_zoom"]
    assert np.std(by_turn["large"]["16"]) < np.std(by_turn["small"]["16"]) / 5
    assert np.std(by_zoom["large"]["target"]) < np.std(by_zoom["small"]["target"]) / 5
    target, *others = np.array(results["pauli"]["by_support"])
    margins = target - np.max(others, axis=0)
    assert margins[0] > 0.3 > 0.05 > margins[-1]
    outscored = {name: np.greater(curves["best_other"], curves["target"]).sum() for name, curves in by_zoom.items()}
    assert outscored["small"] == 0 < outscored["large"]
    assert page.count("<img") == 3


@pytest.mark.slow
def test_a_higher_tau_keeps_more_views_and_gives_smaller_errors(tmp_path):
    results, page = reproduced(tmp_path, "--paper", "peters", "--grid-deg", 22.5)
    views, errors_deg = (results["peters"][0][name][:5] for name in ("views", "mean_deg"))
    assert views[0] < views[2] < views[4]
    assert errors_deg[4] < errors_deg[0] / 2
    assert "30.98° (45)" in page


def test_the_users_photographs_are_split_into_views_and_tests(tmp_path):
    for view in specimens.grey_views(specimens.centred_solid("mug"), [(turn, 20) for turn in range(0, 360, 10)]):
        cv2.imwrite(str(tmp_path / f"mug__{view.azimuth_deg}.png"), view.image)
    for subject, counts in (ring_of(str(tmp_path)), (16, 16)), (hemisphere_of(str(tmp_path), 3.6, silent), (27, 9)):
        views, tests = ({view.azimuth_deg for view in part} for part in (subject.views, subject.tests))
        assert (len(views), len(tests)) == counts
        assert not views & tests
