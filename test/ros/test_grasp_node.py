import time

import numpy as np
import pytest
from geometry_msgs.msg import PoseArray, PoseWithCovariance
from moveit_msgs.msg import CollisionObject
from sensor_msgs.msg import CameraInfo
from taught import CAMERA, CAMERA_FROM_TABLE
from turnsight.msg import ObjectGrasps, ObjectGraspsArray, ObjectPose, ObjectPoseArray, Recognition
from turnsight.srv import GetGrasps, ReleaseObject

from turnsight.ros.conversions import to_camera_info, to_header, to_pose, to_transform_stamped
from turnsight.ros.diagnostics import WARN
from turnsight.ros.transforms import TransformSender
from turnsight.sim.objects import generate
from turnsight.sim.placing import upright
from turnsight.sources.messages import stamp_ns
from turnsight.sources.transform_buffer import decode_pose
from turnsight_imaging.rigid import inverse, rigid

LOOKING_AWAY = rigid(np.diag([-1, 1, -1]), (0, 0, 0)) @ CAMERA_FROM_TABLE


class Camera:
    """Plays the pose node's part, one second a frame."""

    def __init__(self, ros, lens=()):
        self._lens = dict(lens)
        self._ros, self._stamp_ns, self._tf = ros, 0, TransformSender(ros.node)
        self._infos = ros.node.create_publisher(CameraInfo, "camera/camera_info", 10)
        self._poses = ros.node.create_publisher(ObjectPoseArray, "poses", 10)

    def shows(self, places, camera_from_table=CAMERA_FROM_TABLE, unsure=False, tf_is_late=False):
        """Send a frame with cartons at (x, y), and return the grasp node's objects after it."""
        self._stamp_ns += 10**9
        header, base = to_header(self._stamp_ns, "camera"), to_header(self._stamp_ns, "base_link")
        poses = ObjectPoseArray(header=header, withheld=[Recognition(name="carton")] * unsure)
        for number, place in enumerate(places):
            pose = PoseWithCovariance(pose=to_pose(camera_from_table @ upright(generate("carton"), *place)))
            poses.objects.append(ObjectPose(name="carton", id=number, pose=pose))

        info = to_camera_info(header, CAMERA)
        for field, value in self._lens.items():
            setattr(info, field, value)

        def send():
            self._tf.send([to_transform_stamped(base, "camera", inverse(camera_from_table))])
            self._infos.publish(info)
            if not tf_is_late:
                self._poses.publish(poses)

        if tf_is_late:
            self._poses.publish(poses)
            time.sleep(0.3)
        self._ros.until(lambda: stamp_ns(self._ros.call(GetGrasps, "get_grasps").grasps) == self._stamp_ns, send)
        return self._ros.call(GetGrasps, "get_grasps").grasps.objects


def closing_axes(found):
    return np.abs([decode_pose(each.pose)[:3, 1] for each in found.grasps]).argmax(axis=1).tolist()


def test_grasps_avoid_the_table_and_neighbours_outlast_the_view_and_end_with_doubt(ros, models):
    ros.start("grasp", models=models, use_sim_time=True, count=300)
    camera, arrays = Camera(ros), ros.listen(PoseArray, "grasp_poses")
    (alone,) = camera.shows([(0, 0)])
    poses = np.array([decode_pose(each.pose) for each in alone.grasps])
    assert 1 in closing_axes(alone) and (poses[:, 2, 2] < -0.7).all() and (poses[:, 2, 3] > 0.02).all()
    assert np.linalg.norm(poses[0, :2, 3]) < 0.03
    ros.until(lambda: arrays and len(arrays[-1].poses) == len(poses), lambda: camera.shows([(0, 0)]))
    assert 1 not in closing_axes(camera.shows([(0, 0), (0, 0.05)])[0])

    # Only now can no repeat of the last frame be on its way, which would bring the neighbour back.
    camera.shows([], LOOKING_AWAY)
    assert ros.call(ReleaseObject, "release_object", id=1).success
    (remembered,) = camera.shows([], LOOKING_AWAY)
    assert (remembered.age_s, remembered.grasps) == (pytest.approx(2), alone.grasps)
    assert not camera.shows([], unsure=True)[0].grasps
    assert camera.shows([(0, 0)])[0].grasps
    assert not camera.shows([])[0].grasps
    assert not camera.shows([])


@pytest.mark.slow
def test_a_users_own_grasp_comes_first_and_a_broken_file_gives_none(ros, models):
    own = models / "carton.grasps.yaml"
    own.write_text("- {position_m: [0.011, 0, 0.03], orientation_xyzw: [1, 0, 0, 0], width_m: 0.042}")
    ros.start("grasp", models=models)
    camera = Camera(ros)
    assert decode_pose(camera.shows([(0, 0)])[0].grasps[0].pose)[:3, 3] == pytest.approx((0.011, 0, 0.084))
    own.write_text("- oops")
    assert own.name in ros.until(lambda: ros.status("grasp: carton", WARN)).message
    assert not camera.shows([(0, 0)])[0].grasps


@pytest.mark.slow
def test_moveit_gets_a_light_mesh_with_grasps_then_moves_then_the_removal(ros, models):
    ros.start("grasp", models=models)
    ros.start("planning_scene", models=models, tool_frame="")
    camera, heard = Camera(ros), ros.listen(CollisionObject, "collision_object")
    for places, operation in [([(0, 0)], "ADD"), ([(0.01, 0)], "MOVE"), ([], "REMOVE")]:
        wanted = getattr(CollisionObject, operation)
        ros.until(lambda: heard and heard[-1].operation == wanted, lambda: camera.shows(places))  # noqa: B023
    added, moved = heard[0], next(each for each in heard if each.operation == CollisionObject.MOVE)
    assert (added.id, added.header.frame_id, added.subframe_names[4]) == ("carton_0", "base_link", "grasp_4")
    assert 100 < len(added.meshes[0].triangles) < 1500 and not moved.meshes
    assert np.ptp([each.x for each in added.meshes[0].vertices]) == pytest.approx(0.076, abs=0.006)
    assert moved.pose.position.x == pytest.approx(0.01)


def test_poses_that_come_before_their_tf_are_not_lost(ros, models):
    ros.start("grasp", models=models)
    camera = Camera(ros)
    camera.shows([(0, 0)])
    (moved,) = camera.shows([(0.01, 0)], tf_is_late=True)
    assert moved.pose.position.x == pytest.approx(0.01)


def test_a_rectified_fisheye_camera_gets_grasps(ros, models):
    ros.start("grasp", models=models)
    camera = Camera(ros, {"distortion_model": "equidistant", "d": [0.1, 0.01, 0.0, 0.0]})
    assert camera.shows([(0, 0)])[0].grasps


def cartons(stamp_s, count):
    places = [to_pose(rigid(np.eye(3), (0.2 * number, 0, 0))) for number in range(count)]
    objects = [ObjectGrasps(name="carton", id=number, pose=place) for number, place in enumerate(places)]
    return ObjectGraspsArray(header=to_header(stamp_s * 10**9, "base_link"), objects=objects)


def test_the_planning_scene_waits_for_the_tools_tf_and_overfills_no_queue_of_moveits(ros, models):
    def busy_moveit(message):
        heard.add(message.id)
        time.sleep(0.03)

    def place_tool(stamp_s):
        header = to_header(stamp_s * 10**9, "base_link")
        tf.send([to_transform_stamped(header, "tool_point", rigid(np.eye(3), (0, 0, 1)))])

    heard, tf, grasps = set(), TransformSender(ros.node), ros.node.create_publisher(ObjectGraspsArray, "grasps", 1)
    ros.node.create_subscription(CollisionObject, "collision_object", busy_moveit, 10)
    ros.start("planning_scene", models=models)
    ros.until(lambda: heard, lambda: (place_tool(1), grasps.publish(cartons(1, 1))))
    grasps.publish(cartons(2, 2))
    time.sleep(0.3)
    ros.until(lambda: "carton_1" in heard, lambda: place_tool(2))
    ros.until(lambda: "carton_39" in heard, lambda: (place_tool(3), grasps.publish(cartons(3, 40))))
    assert heard == {f"carton_{number}" for number in range(40)}
