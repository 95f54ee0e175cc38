import threading
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight import Error
from turnsight.sources.transform_buffer import TransformBuffer
from turnsight_imaging.rigid import inverse, rigid, rotation_about

SECOND = 10**9


def pose(x, turn):
    return rigid(rotation_about([0, 0, turn]), [x, 0, 0])


def link(parent, child, seconds, x, turn=0.0):
    rotation = Message(x=0, y=0, z=np.sin(turn / 2), w=np.cos(turn / 2))
    transform = Message(translation=Message(x=x, y=0, z=0), rotation=rotation)
    header = Message(frame_id=parent, stamp=Message(sec=int(seconds), nanosec=round(seconds % 1 * SECOND)))
    return Message(header=header, child_frame_id=child, transform=transform)


@pytest.fixture
def tree():
    buffer = TransformBuffer()
    buffer.add([link("world", "table", 0, 5, 1), link("wrist", "/camera", 0, 0.1, 0.2)], static=True)
    buffer.add([link("world", "wrist", 10, 1, 0.0), link("world", "wrist", 14, 2, 2.0)])
    return buffer


def test_it_interpolates_across_branches(tree):
    expected = inverse(pose(5, 1)) @ pose(1.25, 0.5) @ pose(0.1, 0.2)
    np.testing.assert_allclose(tree.lookup("table", "camera", 11 * SECOND), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("target", "seconds", "cause"), [("table", 9, "stamp"), ("table", 15, "stamp"), ("moon", 11, "join")]
)
def test_it_never_guesses(tree, target, seconds, cause):
    with pytest.raises(Error, match=cause):
        tree.lookup(target, "camera", seconds * SECOND)


def test_it_waits_for_a_late_link(tree):
    threading.Timer(0.05, tree.add, [[link("world", "wrist", 15, 3)]]).start()
    assert tree.lookup("world", "wrist", 15 * SECOND, wait_s=60)[0, 3] == 3


def test_a_jump_back_forgets_the_future_and_keeps_static_links(tree):
    tree.add([link("world", "wrist", 2, 7)])
    assert tree.lookup("world", "camera", 2 * SECOND)[0, 3] == pytest.approx(7.1)
    with pytest.raises(Error):
        tree.lookup("world", "camera", 11 * SECOND)


@settings(deadline=None, derandomize=True)
@given(st.permutations([*range(10), 3, 7]))
def test_links_may_come_in_any_order_and_twice(order):
    buffer = TransformBuffer()
    for second in order:
        buffer.add([link("world", "wrist", second, second**2)])
    assert [buffer.lookup("world", "wrist", second * SECOND)[0, 3] for second in range(10)] == [n**2 for n in range(10)]


@pytest.mark.parametrize("offset_s", [0, 0.0625], ids=["the same stamps", "other stamps"])
def test_a_short_jump_back_leaves_nothing_of_the_first_run(offset_s):
    buffer = TransformBuffer()
    buffer.add([link("world", "wrist", step / 8, 1) for step in range(40)])
    buffer.add([link("world", "wrist", step / 8 + offset_s, 2) for step in range(12)])
    assert buffer.lookup("world", "wrist", SECOND)[0, 3] == 2
    with pytest.raises(Error, match="stamp"):
        buffer.lookup("world", "wrist", 3 * SECOND)
