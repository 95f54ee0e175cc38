import numpy as np
import pytest
from sample_files import START_NS, BagWriter, cup

from turnsight import Camera, Error
from turnsight.sources import read_frames, read_views
from turnsight_imaging.rigid import inverse, look_at, rigid, rotation_about

CAMERA, PICTURE = Camera.centred(100, 48, 48), cup(side=48)[0]
TURN, BASELINE = rigid(rotation_about((0.02, -0.05, 0.03)), 0), rigid(np.eye(3), (-0.12, 0, 0))


def turning(path, topic="image_raw", image_frame="optical", info_frame="optical", rectifying=None):
    with BagWriter(path) as bag:
        bag.info(0, CAMERA, frame=info_frame, rectifying=rectifying)
        bag.tf(0, "world", info_frame or image_frame or "optical", inverse(look_at(0, 30, 0.5)), "/tf_static")
        for second in range(2):
            bag.image(second, PICTURE, f"/camera/{topic}", image_frame)
            bag.tf(second, "world", "turntable", rigid(rotation_about((0, 0, second)), 0))
    return path


@pytest.mark.parametrize(
    ("topic", "image_frame", "info_frame", "rectifying", "camera_from_frame"),
    [
        ("image_rect", "left_optical", "left_optical", TURN, TURN),
        ("image_rect", "left_optical", "left_optical", BASELINE @ TURN, BASELINE @ TURN),
        ("image_rect", "infra2_optical", "infra1_optical", BASELINE, BASELINE),
        ("image_rect", "left_arm_right_optical", "left_arm_right_optical", BASELINE @ TURN, TURN),
        ("image_raw", "optical", "optical", BASELINE @ TURN, np.eye(4)),
        ("image_raw", "", "optical", None, np.eye(4)),
        ("image_raw", "/optical", "", None, np.eye(4)),
    ],
    ids=["first", "second", "two frames", "its own frame", "raw", "unnamed image", "unnamed info"],
)
def test_a_view_has_the_pose_of_the_camera_that_its_picture_shows(
    tmp_path, topic, image_frame, info_frame, rectifying, camera_from_frame
):
    views = read_views(turning(tmp_path / "bag", topic, image_frame, info_frame, rectifying))
    assert views[0].pose == pytest.approx(camera_from_frame @ look_at(0, 30, 0.5))


def test_another_cameras_info_is_not_used(tmp_path, caplog):
    assert next(read_frames(turning(tmp_path / "bag", info_frame="depth_optical"))).camera is None
    assert "'optical', but its camera_info in 'depth_optical'" in caplog.text


def test_a_camera_with_no_frame_is_named_as_the_reason_that_tf_is_of_no_use(tmp_path):
    with pytest.raises(Error, match="empty frame_id"):
        read_views(turning(tmp_path / "bag", image_frame="", info_frame=""))


def test_a_joint_state_that_was_logged_late_is_sorted_in(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.image(0.1, PICTURE)
        for logged_s, stamp_s, angle in (0, 0, 0.0), (0.2, 0.2, 0.0), (0.3, 0.1, 1.0):
            fields = bag.header(stamp_s), ["plate"], np.array([angle]), np.zeros(0), np.zeros(0)
            bag.write("/joint_states", logged_s, bag.make("sensor_msgs/JointState", *fields))
    frames = read_frames(tmp_path / "bag", with_motion=True)
    next(frames)
    angles = [frames.source.joint_deg("plate", START_NS + tenth * 10**8) for tenth in range(3)]
    assert angles == pytest.approx([0, np.degrees(1), 0])
