import signal

import numpy as np
import pytest
from cell_harness import Cell, viewpoint
from control_msgs.action import FollowJointTrajectory
from rclpy.duration import Duration
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from turnsight.action import MoveCamera
from turnsight.msg import Recognition, RecognitionArray

from turnsight.ros.transforms import listen_to_tf
from turnsight.sources.messages import decode_image, stamp_ns
from turnsight_imaging.rigid import look_at

Result, Goal = MoveCamera.Result, MoveCamera.Goal
ARM = [f"joint_{number}" for number in range(1, 7)]


def jog(cell, part, names, positions):
    """What a teach pendant, or another program, does."""
    point = JointTrajectoryPoint(positions=positions, time_from_start=Duration(seconds=0.3).to_msg())
    goal = FollowJointTrajectory.Goal(trajectory=JointTrajectory(joint_names=names, points=[point]))
    return cell.send(FollowJointTrajectory, f"simulator/{part}_controller/follow_joint_trajectory", goal)


def test_it_reaches_a_viewpoint_keeps_camera_info_true_and_refuses_what_it_cannot_do(ros, tmp_path):
    tf, infos = listen_to_tf(ros.node), ros.listen(CameraInfo, "camera/camera_info")
    cell = Cell(ros, tmp_path)
    assert cell.move(viewpoint(-90, 35, focal_px=333.0, turn=True, turn_deg=20.0)).result().error_code == Result.NONE
    cell.wait_for_rest(3)
    pose = tf.lookup("camera_optical_frame", "turntable", stamp_ns(cell.states[-1]), 10)
    assert pose == pytest.approx(look_at(-110, 35, 0.45), abs=2e-4)
    ros.until(lambda: infos[-1].k[0] == pytest.approx(333))
    zooms = {stamp_ns(state): state.position[state.name.index("zoom_joint")] for state in list(cell.states)}
    paired = [(info.k[0], zooms[stamp_ns(info)]) for info in list(infos) if stamp_ns(info) in zooms]
    assert len(set(paired)) > 1
    assert all(focal_px == pytest.approx(zoom * 25_000) for focal_px, zoom in paired)

    before = cell.positions()
    for goal, code, cause in [
        (viewpoint(60, 30, 1.5), Result.UNREACHABLE, "out of reach"),
        (viewpoint(-90, -12), Result.UNREACHABLE, "min_height_m"),
        (viewpoint(-90, np.nan), Result.UNREACHABLE, "finite"),
        (viewpoint(-90, 30, focal_px=5000.0), Result.UNREACHABLE, "150 to 450"),
        (viewpoint(-90, 30, frame="nowhere"), Result.NO_TARGET, "nowhere"),
        (Goal(aim=9), Result.UNREACHABLE, "aim is 9"),
    ]:
        result = cell.move(goal).result()
        assert (result.error_code, cause in result.message) == (code, True), result.message
    assert jog(cell, "head", ["pan_joint", "tilt_joint"], [3.0, 0.0]).handle.accepted is False
    assert cell.wait_for_rest(3) == before


@pytest.mark.slow
def test_it_centres_and_zooms_on_a_recognition(ros, tmp_path):
    def box():
        blue, green, red = decode_image(images[-1]).astype(int).transpose(2, 0, 1)
        rows, columns = np.nonzero((green > red + 30) & (green > blue + 30))
        return np.array([columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1], float)

    def recognise():
        found = Recognition(name="can", box=box())
        recognitions.publish(RecognitionArray(header=images[-1].header, recognitions=[found]))

    images = ros.listen(Image, "camera/image_raw", 1)
    recognitions = ros.node.create_publisher(RecognitionArray, "recognitions", 1)
    cell = Cell(ros, tmp_path, simulator={"turntable": "plain_can"})
    aside = viewpoint(-90, 30)
    aside.target.point.x = 0.12
    ended = cell.move(aside).result().ended
    ros.until(lambda: images and stamp_ns(images[-1]) > ended.sec * 10**9 + ended.nanosec)
    before, moving = cell.positions(), cell.move(Goal(aim=Goal.CENTRE, object_name="can", fill=0.6))
    ros.until(lambda: cell.positions() != before, recognise)
    assert moving.result().error_code == Result.NONE
    after = cell.wait_for_rest()
    x, y, width, height = box()
    assert (x + width / 2, y + height / 2, height) == pytest.approx((80, 60, 72), abs=9)
    assert [after[name] for name in ARM] == [before[name] for name in ARM]


@pytest.mark.slow
def test_with_default_safety_it_waits_for_permission_and_keeps_slowly_to_the_waypoints(ros, tmp_path):
    defaults = {"ask_permission": True, "free_motion": False, "speed": 0.1, "max_speed_m_s": 0.1}
    cell = Cell(ros, tmp_path, simulator={"time_factor": 8}, **defaults)
    first = np.array([cell.positions()[name] for name in ARM])
    taught = first + np.array([[0, 0, 0, 0, 0, 0], [0, -0.1, 0, 0, 0, 0], [0.2, -0.1, 0, 0, 0, 0]])
    for waypoint in taught:
        jog(cell, "arm", ARM, waypoint.tolist()).result()
        cell.wait_for_rest(3)
        ros.until(lambda: ros.call(Trigger, "teach_waypoint").success)
    assert cell.move(Goal(aim=Goal.WAYPOINT)).result().error_code == Result.NOT_ALLOWED
    ros.call(SetBool, "allow_motion", data=True)
    assert "taught waypoints" in cell.move(viewpoint(-90, 30)).result().message
    assert [cell.wait_for_rest()[name] for name in ARM] == pytest.approx(taught[2])

    start = len(cell.states)
    assert cell.move(Goal(aim=Goal.WAYPOINT)).result().error_code == Result.NONE
    cell.wait_for_rest(3)
    states = list(cell.states)[start:]
    path = np.array([[state.position[state.name.index(name)] for name in ARM] for state in states]) - first
    assert path[-1] == pytest.approx(0, abs=1e-9)
    assert (np.isclose(path[:, 0], 0) | np.isclose(path[:, 1], -0.1)).all(), "It cut the corner."
    speeds = np.abs(np.diff(path[:, 0])) / np.diff([stamp_ns(state) / 1e9 for state in states])
    assert 0.05 < speeds.max() * 0.65 <= 0.1  # the camera is 0.65 m from the first axis

    jog(cell, "arm", ARM, (first - 0.1).tolist()).result()
    cell.wait_for_rest(3)
    assert "not on the taught path" in cell.move(Goal(aim=Goal.WAYPOINT)).result().message


@pytest.mark.parametrize(
    "way", ["ctrl-c", *(pytest.param(way, marks=pytest.mark.slow) for way in ("cancel", "forbid", "abort", "stale"))]
)
def test_each_way_of_stopping_ends_the_motion_for_good(ros, tmp_path, way):
    cell = Cell(ros, tmp_path, ask_permission=True, speed=0.001, stale_after_s=2 if way == "stale" else 20)
    ros.call(SetBool, "allow_motion", data=True)
    goal = viewpoint(-90, 20, turn=True, turn_deg=170.0)  # It would take a quarter of an hour.
    moving, start = cell.move(goal), cell.positions()
    ros.until(lambda: cell.positions()["turntable_joint"] > 0 and cell.positions()["joint_2"] != start["joint_2"])
    if way == "cancel":
        moving.cancel()
    elif way == "forbid":
        ros.call(SetBool, "allow_motion", data=False)
    elif way == "ctrl-c":
        ros.stop(cell.control)
    elif way == "abort":
        jog(cell, "turntable", ["turntable_joint"], [0.0])
    else:
        cell.simulator.send_signal(signal.SIGSTOP)
        try:
            assert "went stale" in moving.result().message
        finally:
            cell.simulator.send_signal(signal.SIGCONT)
    at_rest = cell.wait_for_rest()
    assert at_rest["turntable_joint"] < 1
    if way != "ctrl-c":
        assert moving.result().error_code == (Result.CANCELLED if way == "cancel" else Result.STOPPED)
        assert cell.move(goal).result().error_code == Result.NOT_ALLOWED
        ros.call(SetBool, "allow_motion", data=True)
    assert cell.wait_for_rest() == at_rest
