import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnsight import Error
from turnsight.cell.aiming import nearest_turn
from turnsight.cell.motion import Mechanism
from turnsight.cell.plan import Abilities, stations
from turnsight.cell.robot import Robot
from turnsight.cell.settings import Control, Sampling
from turnsight.cell.waypoints import Waypoints
from turnsight.sim.settings import Simulation
from turnsight.sim.world import CELL_URDF
from turnsight_imaging.rigid import inverse, look_at

ROBOT = Robot(CELL_URDF.read_text("utf-8"))
START = dict(zip(ROBOT.moving("camera_optical_frame"), Simulation().start_positions, strict=True))
START |= {"turntable_joint": 0.0, "zoom_joint": 0.006}
FREE = Mechanism(ROBOT, Control(arm_controller="a", head_controller="h", turntable_controller="t", free_motion=True))


def test_the_arm_has_the_lengths_of_an_rx90():
    zero = dict.fromkeys(START, 0.0)
    assert ROBOT.pose("tool0", zero)[:3, 3] == pytest.approx((0, 0, 0.42 + 0.45 + 0.45 + 0.085))
    assert ROBOT.pose("tool0", zero | {"joint_3": math.pi / 2})[:3, 3] == pytest.approx((0.535, 0, 0.87))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(-110, -70), st.floats(8, 80), st.floats(0.35, 0.55))
def test_a_viewpoint_is_reached_exactly_and_within_the_limits(azimuth_deg, elevation_deg, distance_m):
    turntable = ROBOT.pose("turntable", START)
    end = START | FREE.viewing(turntable[:3, 3], (azimuth_deg, elevation_deg, distance_m), START)
    pose = inverse(ROBOT.pose("camera_optical_frame", end)) @ turntable
    assert pose == pytest.approx(look_at(azimuth_deg, elevation_deg, distance_m), abs=4e-4)
    assert all(ROBOT.joints[name].lower <= value <= ROBOT.joints[name].upper for name, value in end.items())


def test_a_route_is_timed_for_the_slowest_limit_and_refused_past_one():
    (turning_s,) = FREE.times([START, START | {"turntable_joint": 2.0}])
    assert 1.5 * 2.0 / turning_s == pytest.approx(0.1 * 4)
    with pytest.raises(Error, match="joint_5"):
        FREE.times([START, START | {"joint_5": 2.2}])


@given(st.floats(-50, 50), st.floats(-4.7, 4.7))
def test_a_turn_keeps_its_angle_and_its_limits(angle, now):
    endless, limited = (nearest_turn(ROBOT.joints[name], angle, now) for name in ("turntable_joint", "joint_6"))
    assert abs(endless - now) <= math.pi + 1e-9
    assert abs(limited) <= 4.7124
    assert np.exp(1j * np.array([endless, limited])) == pytest.approx(np.exp(1j * angle))


def test_parts_without_a_controller_never_move():
    nothing = Mechanism(ROBOT, Control())
    with pytest.raises(Error, match="no turntable"):
        nothing.turning(10, START)
    with pytest.raises(Error, match="no arm"):
        nothing.viewing(np.zeros(3), (0, 30, 0.5), START)
    with pytest.raises(Error, match="no head"):
        Mechanism(ROBOT, Control(arm_controller="a")).centring(np.zeros(3), START)


@pytest.mark.parametrize(
    ("urdf", "cause"),
    [
        ("<robot>", "not a URDF"),
        ('<robot><link name="a"/><link name="b"/></robot>', "one root"),
        ('<robot><link name="a"/></robot>', "no link 'camera_optical_frame'"),
        (CELL_URDF.read_text("utf-8").replace('velocity="7"', ""), "joint_4 has no speed limit"),
    ],
    ids=["broken", "two roots", "no camera", "no speed limit"],
)
def test_a_poor_description_is_refused_with_its_cause(urdf, cause):
    with pytest.raises(Error, match=cause):
        Mechanism(Robot(urdf), Control(arm_controller="a"))


@pytest.mark.parametrize(
    ("now", "wanted", "passed"),
    [((0, 0), 3, [1, 2, 3]), ((0, 1), 0, [2, 1, 0]), ((1, 0.5), 0, [1, 0]), ((1, 0.5), 3, [2, 3]), ((1, 0), 1, [1])],
)
def test_the_way_to_a_waypoint_passes_all_between(tmp_path, now, wanted, passed):
    waypoints, square = Waypoints(tmp_path / "w.yaml"), [{"a": a, "b": b} for a, b in [(0, 0), (1, 0), (1, 1), (0, 1)]]
    assert [waypoints.add(corner) for corner in square] == [0, 1, 2, 3]
    assert waypoints.way(wanted, dict(zip("ab", now, strict=True)), "ab", "") == [square[each] for each in passed]
    with pytest.raises(Error, match="not on the taught path"):
        waypoints.way(wanted, {"a": 0, "b": 0.5}, "ab", "")


@pytest.mark.parametrize("text", ["a: 1", "- {a: up}", "- {a: .nan}", "[", "- {b: 0}"])
def test_a_damaged_waypoint_file_is_named(tmp_path, text):
    (tmp_path / "w.yaml").write_text(text)
    with pytest.raises(Error, match=r"w\.yaml"):
        Waypoints(tmp_path / "w.yaml").way(0, {"a": 0.0}, "a", "")


@pytest.mark.parametrize(
    ("can", "views", "checks"),
    [
        (Abilities(None, True, (600, 1800)), 72, 8),
        (Abilities(None), 72, 8),
        (Abilities(3, True), 54, 6),
        (Abilities(30), 30, 0),
        (Abilities(0, True), 18, 2),
    ],
)
def test_every_kind_of_cell_gets_distinct_stations_that_move_only_its_parts(can, views, checks):
    planned = stations(can, Sampling())
    assert (len(set(planned)), sum(each.check for each in planned)) == (views + checks, checks)
    for each in planned:
        uses = (each.view_deg is not None, each.waypoint is not None, each.turn_deg is not None, bool(each.focal_px))
        assert uses == (can.waypoints is None, bool(can.waypoints), can.turntable, bool(can.focal_range_px))
