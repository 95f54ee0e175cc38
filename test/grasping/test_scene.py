import numpy as np

from turnsight import Mesh
from turnsight.grasping.scene import Item, SceneKeeper
from turnsight.sim.objects import generate
from turnsight_imaging.rigid import rigid

BOX = Mesh(generate("plain_box").vertices, generate("plain_box").faces)
GRASPS = rigid(np.tile(np.eye(3), (3, 1, 1)), np.eye(3) / 100)
AWAY = np.array([0, 0, 0.5])


def box(number, x_m, seen_s, grasps=GRASPS):
    return Item(f"box_{number}", "box", BOX, rigid(np.eye(3), (x_m, 0, 0)), grasps, seen_s)


def told(keeper, now_s, items, tool=AWAY):
    return [f"{operation} {item.key}" for operation, item in keeper.update(now_s, items, tool)]


def test_only_real_changes_are_sent():
    keeper = SceneKeeper(grasp_count=2)
    assert told(keeper, 0, [box(1, 0, 0)]) == ["ADD box_1"]
    assert told(keeper, 1, [box(1, 0.001, 1, GRASPS[::-1])]) == []
    assert told(keeper, 2, [box(1, 0.003, 2)]) == ["MOVE box_1"]
    assert told(keeper, 3, [box(1, 0.003, 3, GRASPS[1:])]) == ["ADD box_1"]
    keeper.forget()
    assert told(keeper, 4, [box(1, 0.003, 3, GRASPS[1:])]) == ["ADD box_1"]
    assert told(keeper, 5, []) == ["REMOVE box_1"]


def test_a_held_object_is_left_alone_until_it_is_seen_put_down():
    keeper = SceneKeeper(grasp_count=2)
    told(keeper, 0, [box(1, 0, 0)])
    assert told(keeper, 1, [box(1, 0.01, 1)], tool=np.zeros(3)) == []
    assert told(keeper, 2, [box(1, 0.01, 1)]) == [], "It is only remembered where it was picked."
    assert told(keeper, 3, []) == [], "That place is empty."
    assert told(keeper, 4, [box(2, 0.2, 4)], tool=np.array([0.2, 0, 0])) == [], "It is seen in the gripper."
    assert told(keeper, 5, [box(3, 0.4, 5)]) == ["REMOVE box_1", "ADD box_3"]


def test_an_object_that_the_gripper_hides_keeps_its_id_and_its_grasps_until_the_tool_leaves():
    keeper, above = SceneKeeper(grasp_count=2), np.array([0, 0, 0.18])
    told(keeper, 0, [box(1, 0, 0)])
    assert told(keeper, 1, [box(1, 0, 0, GRASPS[:0])], above) == [], "It is in doubt."
    assert told(keeper, 2, [], above) == [], "It is forgotten."
    assert told(keeper, 3, [box(2, 0.001, 3)], above) == [], "It is found again."
    keeper.forget()
    assert told(keeper, 4, [box(2, 0.001, 4), box(3, 0.12, 4)], above) == ["ADD box_3"], "A neighbour is in the way."
    assert told(keeper, 5, [box(2, 0.001, 5), box(3, 0.12, 5)]) == ["REMOVE box_1", "ADD box_2"]


def test_a_carried_object_gets_no_twin_when_it_is_seen_beside_the_tool():
    keeper = SceneKeeper(grasp_count=2)
    told(keeper, 0, [box(1, 0, 0)])
    told(keeper, 1, [box(1, 0, 1)], tool=np.zeros(3))
    assert told(keeper, 2, [box(1, 0.2, 2)], tool=np.array([0.3, 0, 0])) == []
    assert told(keeper, 3, [box(1, 0.4, 3)]) == ["ADD box_1"]


def test_a_removal_that_an_attached_object_ignored_is_repeated():
    keeper = SceneKeeper(grasp_count=2)
    told(keeper, 0, [box(1, 0, 0)])
    told(keeper, 1, [], tool=np.zeros(3))
    assert told(keeper, 2, [box(2, -0.3, 2)]) == ["REMOVE box_1", "ADD box_2"], "A copy comes into view."
    assert told(keeper, 3, [box(2, -0.3, 3), box(3, 0.4, 3)]) == ["REMOVE box_1", "ADD box_3"]


def test_an_object_that_goes_as_a_listener_comes_is_still_removed():
    keeper = SceneKeeper(grasp_count=2)
    told(keeper, 0, [box(1, 0, 0)])
    keeper.forget()
    assert told(keeper, 1, []) == ["REMOVE box_1"]


def test_objects_that_keep_moving_take_turns():
    keeper = SceneKeeper(grasp_count=2)
    sent = [keeper.update(now, [box(n, n + now / 100, now) for n in (1, 2)], AWAY, most=1) for now in range(6)]
    assert [(operation, item.key[-1]) for ((operation, item),) in sent] == [
        *zip(["ADD"] * 2 + ["MOVE"] * 4, "121212", strict=True)
    ]
