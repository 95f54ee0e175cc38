import numpy as np
import pytest
from camera_driver import FRAME, Driver
from sensor_msgs.msg import CameraInfo, Image
from taught import CAMERA, is_near, scene
from tf2_msgs.msg import TFMessage
from turnsight.msg import ObjectPoseArray
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from turnsight import Camera
from turnsight.ros.conversions import to_camera_info, to_header, to_transform_stamped
from turnsight.ros.diagnostics import OK, STALE, WARN
from turnsight.ros.transforms import TransformSender
from turnsight.sim.objects import generate
from turnsight.sources.messages import stamp_ns
from turnsight.sources.transform_buffer import decode_pose
from turnsight_imaging.rigid import inverse, rigid, rotation_about


@pytest.fixture
def start(ros, models):
    def start(**parameters):
        ros.start("recognizer", models=models)
        return ros.start("pose", models=models, **parameters), Driver(ros), ros.listen(ObjectPoseArray, "poses")

    return start


def shows(shot):
    def is_right(poses):
        return len(poses.objects) == 1 and is_near(decode_pose(poses.objects[0].pose.pose), shot.truths[0].pose)

    return is_right


def test_two_copies_keep_their_ids_in_every_output(ros, start):
    shot, (_, driver, poses) = scene("carton", "carton", turn_deg=100), start()
    links, detections = ros.listen(TFMessage, "/tf"), ros.listen(Detection3DArray, "detections_3d")
    markers, pictures = ros.listen(MarkerArray, "markers"), ros.listen(Image, "poses_image", 1)
    first = driver.show(shot.image, CAMERA, poses, lambda each: len(each.objects) == 2 and markers and pictures)
    driver.show(shot.image, CAMERA, detections)
    last = driver.send_once(shot.image, CAMERA, poses)

    assert last.header.frame_id == FRAME
    assert {each.id for each in first.objects} == {each.id for each in last.objects}
    ros.until(lambda: links[-1].transforms[0].header == detections[-1].header == last.header)
    placed = sorted(zip(last.objects, links[-1].transforms, detections[-1].detections, strict=True), key=leftwards)
    for (each, link, detection), truth in zip(placed, shot.truths, strict=True):
        pose, size = decode_pose(each.pose.pose), detection.bbox.size
        assert is_near(pose, truth.pose)
        assert np.linalg.eigvalsh(each.pose.covariance.reshape(6, 6)).min() > 0
        assert link.child_frame_id == each.child_frame_id == f"carton_{each.id}"
        np.testing.assert_allclose(decode_pose(link.transform), pose)
        assert (detection.id, detection.results[0].pose) == (str(each.id), each.pose)
        assert size.x == pytest.approx(np.ptp(generate("carton").vertices[:, 0]), abs=0.01)
    ros.until(lambda: [each.type for each in markers[-1].markers].count(Marker.CUBE) == 2)


def leftwards(outputs):
    return outputs[0].pose.pose.position.x


def test_a_wrist_cameras_poses_use_the_transform_at_the_images_stamp(ros, start):
    shot, (_, driver, poses) = scene("carton", "mug"), start(target_frame="base_link", tf_timeout_s=0.05)
    unplaced = driver.show(shot.image, CAMERA, poses, lambda each: each.withheld)
    assert not unplaced.objects and "TF doesn't join" in unplaced.withheld[0].no_pose_reason

    def base_from_camera(at_ns):
        seconds = at_ns / 1e9 - 1000
        return rigid(rotation_about([0, 0, 2 * seconds]), [seconds, 0, 0.5])

    def move_and_send():
        # TF runs well ahead of the images, and never shares a stamp with one.
        stamps = [driver.stamp_ns + offset_ms * 10**6 for offset_ms in (7, 507)]
        sender.send([to_transform_stamped(to_header(at, "base_link"), FRAME, base_from_camera(at)) for at in stamps])
        driver.send(shot.image, CAMERA)

    sender = TransformSender(ros.node)
    found = ros.until(lambda: next((each for each in poses if each.objects), None), move_and_send)
    assert found.header.frame_id == "base_link"
    assert is_near(decode_pose(found.objects[0].pose.pose), base_from_camera(stamp_ns(found)) @ shot.truths[0].pose)


def test_it_uses_the_camera_info_in_force_and_says_when_there_is_none(ros, start):
    wide, (node, driver, poses) = scene("carton", "mug"), start()

    def diagnosed(cause):
        status = ros.status("pose: calibration", WARN)
        return status and cause in status.message

    flat = driver.show(wide.image, None, poses, lambda each: each.withheld and diagnosed("No camera_info"))
    assert not flat.objects and flat.withheld[0].box[2] > 0
    driver.infos.publish(CameraInfo())
    assert not driver.show(wide.image, None, poses, lambda each: diagnosed("all zeros")).objects
    assert ros.log(node).count("all zeros") == 1

    driver.infos.publish(to_camera_info(to_header(2 * 10**18, FRAME), CAMERA))  # once, and by another clock
    driver.show(wide.image, None, poses, shows(wide))

    zoom = Camera.centred(700, 400, 300)
    close = scene("carton", "mug", camera=zoom)
    driver.show(close.image, zoom, poses, shows(close))

    sensor = to_camera_info(to_header(driver.stamp_ns + 1, FRAME), Camera.centred(1040, 1000, 700))
    sensor.binning_x = sensor.binning_y = 2
    sensor.roi.x_offset, sensor.roi.y_offset, sensor.roi.width, sensor.roi.height = 140, 50, 760, 600
    driver.infos.publish(sensor)
    driver.show(wide.image[:, 20:], None, poses, shows(wide))


def test_a_camera_may_start_late_stop_resume_and_jump_back_in_time(ros, start):
    shot, empty, (_, driver, poses) = scene("carton", "mug"), scene("mug", "tin"), start(stale_after_s=0.5)
    assert "camera/image_raw" in ros.until(lambda: ros.status("pose: camera", STALE)).message
    for _ in range(2):
        driver.show(shot.image, CAMERA, poses, lambda each: shows(shot)(each) and ros.status("pose: camera", OK))
        driver.send_once(shot.image, CAMERA, poses)
        count = len(poses)
        ros.until(lambda: ros.status("pose: camera", STALE))
        assert len(poses) == count

    driver.stamp_ns -= 500 * 10**9
    looped = driver.send_once(empty.image, CAMERA, poses)
    assert not looped.objects and not looped.withheld
    driver.show(shot.image, CAMERA, poses, shows(shot))


def test_a_triggered_camera_gets_poses_from_its_one_frame(ros, start):
    shot, empty, (_, driver, poses) = scene("carton", "mug"), scene("mug", "tin"), start(wait_below_hz=1e6)
    driver.show(shot.image, CAMERA, poses, shows(shot))
    for _ in range(5):  # until the track is lost, and no frame is left waiting
        assert not driver.send_once(empty.image, CAMERA, poses).objects
    assert shows(shot)(driver.send_once(shot.image, CAMERA, poses))


def test_a_rectified_stereo_cameras_poses_are_in_the_frame_that_it_names(ros, start):
    shot, (_, driver, poses) = scene("carton", "mug"), start(rectified=True)
    camera_from_frame = rigid(rotation_about((0.05, -0.15, 0)), (-0.12, 0, 0))
    info = to_camera_info(to_header(0, FRAME), CAMERA)
    info.r = camera_from_frame[:3, :3].ravel()
    info.p = np.c_[CAMERA.matrix, CAMERA.matrix @ camera_from_frame[:3, 3]].ravel()
    driver.infos.publish(info)
    found = driver.show(shot.image, None, poses, lambda each: each.objects)
    assert found.header.frame_id == FRAME
    assert is_near(decode_pose(found.objects[0].pose.pose), inverse(camera_from_frame) @ shot.truths[0].pose)
