import numpy as np

from turnsight.grasping.memory import Memory, Remembered
from turnsight_imaging.rigid import rigid


def cup(id_, x_m, seen_s):
    return Remembered("cup", id_, rigid(np.eye(3), (x_m, 0, 0)), np.zeros((6, 6)), seen_s)


def test_out_of_view_is_kept_and_seen_empty_is_doubted_then_forgotten():
    memory = Memory(gone_after_s=1)
    memory.update(0, [cup(1, 0, 0)], (), lambda _: True)
    memory.update(500, [], (), lambda _: False)
    assert (memory.objects[1].seen_s, memory.objects[1].in_doubt) == (0, False)
    memory.update(501, [], (), lambda _: True)
    assert memory.objects[1].in_doubt
    memory.update(502, [], (), lambda _: True)
    assert memory.objects == {}


def test_an_unsure_object_stays_in_doubt_until_it_has_a_pose_again():
    memory = Memory(gone_after_s=1)
    memory.update(0, [cup(1, 0, 0)], (), lambda _: True)
    for now_s, in_view in [(1, True), (5, True), (6, False)]:
        memory.update(now_s, [], {"cup"}, lambda _, in_view=in_view: in_view)
        assert memory.objects[1].in_doubt
    memory.update(7, [cup(2, 0.005, 7), cup(3, 0.2, 7)], (), lambda _: False)
    assert {id_: each.in_doubt for id_, each in memory.objects.items()} == {2: False, 3: False}


def test_time_going_back_forgets_everything():
    memory = Memory(gone_after_s=1)
    memory.update(10, [cup(1, 0, 10)], (), lambda _: False)
    memory.update(0, [], (), lambda _: False)
    assert memory.objects == {}
