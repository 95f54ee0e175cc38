import numpy as np
import studio

from turnsight.recognition.company import company
from turnsight.recognition.hypothesis import Hypothesis
from turnsight_imaging.rigid import rigid, rotation_about
from view_bubbles.estimate import Estimate


def seen(name, score, x_m=0.0, moved=None):
    model, pose = studio.model(name), studio.standing(name, x_m) @ (np.eye(4) if moved is None else moved)
    return Hypothesis(model, Estimate(model.bubbles, studio.OVERHEAD @ pose), score)


def test_a_guess_that_stands_beside_a_sure_object_beats_one_that_is_tilted_or_floats():
    tilted, floating = rigid(rotation_about((1, 0, 0)), 0), rigid(np.eye(3), (0, 0, 0.25))
    guesses = [seen("duck", 0.3, 0.1, moved) for moved in (None, tilted, floating)]
    standing, *others = company([*guesses, seen("carton", 0.8)])[:3]
    assert standing > 0.8 and max(others) < 0.2


def test_neither_a_poor_witness_nor_the_same_model_vouches():
    assert company([seen("duck", 0.3, 0.1), seen("carton", 0.2)])[0] == 0
    assert not company([seen("duck", 0.3, 0.1), seen("duck", 0.8)]).any()
