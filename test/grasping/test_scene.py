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
