import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbf_recognition.patch_operator import CELLS, RESPONSE_UNIT, learn_patch_operator

RNG = np.random.default_rng(0)
PLAIN = RNG.normal(size=(5, CELLS**2, 64)).astype(np.float32)
WINDOWS = PLAIN + RNG.normal(size=PLAIN.shape).astype(np.float32)
OPERATOR = learn_patch_operator(WINDOWS, PLAIN, RNG.random((5, CELLS**2)).astype(np.float32))


def support(window):
    return OPERATOR.patch_values(2, window) @ OPERATOR.weights[2]


def test_a_pattern_answers_to_itself_but_not_to_its_counterexample_or_another():
    assert support(WINDOWS[2]) > 0.6 and abs(support(PLAIN[2])) < 0.01 and abs(support(WINDOWS[3])) < 0.05


def test_an_occluded_half_costs_half():
    occluded = np.concatenate([WINDOWS[2, :32], WINDOWS[4, 32:]])
    assert support(occluded) == pytest.approx(support(WINDOWS[2]) / 2, rel=0.25)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(1, 12), st.integers(1, 12), st.floats(0.4, 3), st.integers(0, 3))
def test_sliding_gives_the_weighted_sum_around_every_place(rows, columns, stride, margin):
    shape = len(OPERATOR.words), rows + 2 * margin, columns + 2 * margin
    values = np.random.default_rng(rows).uniform(-0.2, 1, shape).astype(np.float32)
    (responses,) = OPERATOR.slide(values, np.array([3]), np.array([stride]), margin)
    line = np.rint(stride * (np.arange(CELLS) - 3.5)).astype(int) + 12 + margin
    padded, labels = np.pad(values, ((0, 0), (12, 12), (12, 12))), OPERATOR.labels[3].reshape(CELLS, CELLS)
    expected = [
        [padded[labels, line[:, None] + y, line + x].ravel() @ OPERATOR.weights[3] for x in range(columns)]
        for y in range(rows)
    ]
    np.testing.assert_allclose(responses[0] * RESPONSE_UNIT, expected, atol=0.04)
