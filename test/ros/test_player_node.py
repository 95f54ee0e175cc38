import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from camera_driver import FRAME
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer
from taught import CAMERA, CAMERA_FROM_TABLE, is_near, scene
from tf2_msgs.msg import TFMessage
from turnsight.msg import ObjectPoseArray

from turnsight.ros.conversions import to_camera_info, to_header, to_image, to_transform_stamped
from turnsight.sources.bag_storage import typestore
from turnsight.sources.messages import stamp_ns
from turnsight.sources.transform_buffer import decode_pose
from turnsight_imaging.rigid import inverse

START_NS = 1_700_000_000_123_456_789


def write_bag(path, picture, frames):
    kinds = {"/usb/image": "sensor_msgs/msg/Image", "/usb/camera_info": "sensor_msgs/msg/CameraInfo"}
    kinds["/tf"] = "tf2_msgs/msg/TFMessage"
    with Writer(path, version=8) as bag:
        topics = [bag.add_connection(topic, kind, typestore=typestore()) for topic, kind in kinds.items()]
        for at in range(START_NS, START_NS + frames * 10**8, 10**8):
            link = to_transform_stamped(to_header(at, "table"), FRAME, inverse(CAMERA_FROM_TABLE))
            header = to_header(at, FRAME)
            messages = to_image(header, picture), to_camera_info(header, CAMERA), TFMessage(transforms=[link])
            for topic, message in zip(topics, messages, strict=True):
                bag.write(topic, at, serialize_message(message))


def test_a_looped_bag_gives_poses_in_its_own_frames_on_every_round(ros, models, tmp_path):
    shot, poses = scene("carton", "mug"), ros.listen(ObjectPoseArray, "poses")
    write_bag(tmp_path / "bag", shot.image, frames=4)
    ros.start("recognizer", models=models, use_sim_time=True)
    ros.start("pose", models=models, target_frame="table", use_sim_time=True)
    ros.start("player", source=tmp_path / "bag", target_frame="table", loop=True, lockstep=True, publish_clock=True)

    def found_at_the_end():
        return [each for each in poses if each.objects and stamp_ns(each) == START_NS + 3 * 10**8]

    ros.until(lambda: len(found_at_the_end()) >= 3)
    for each in found_at_the_end():
        assert is_near(decode_pose(each.objects[0].pose.pose), inverse(CAMERA_FROM_TABLE) @ shot.truths[0].pose)


@pytest.mark.parametrize(("content", "cause"), [(None, "no PNG"), (b"not a picture", "No frame could be read")])
def test_a_source_with_nothing_to_play_is_an_error(ros, tmp_path, content, cause):
    if content:
        (tmp_path / "0.png").write_bytes(content)
    status, log = ros.ended(ros.start("player", source=tmp_path, subscribers=0))
    assert status == 1 and cause in log and "Traceback" not in log


@pytest.fixture
def two_hosts(tmp_path):
    """Two network namespaces joined by a veth pair, and for each the words that run a command in it."""
    names = [f"turnsight-{os.getpid()}-{side}" for side in "ab"]

    def ip(*words):
        return subprocess.run(["ip", *" ".join(words).split()], check=True, capture_output=True)

    try:
        ip("netns add", names[0])
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("making network namespaces needs root and iproute2")
    try:
        ip("netns add", names[1])
        ip("link add wire netns", names[0], "type veth peer wire netns", names[1])
        for number, name in enumerate(names, 1):
            for step in ("link set lo up", f"addr add 10.77.0.{number}/24 dev wire", "link set wire up"):
                ip("-n", name, step)
            ip("-n", name, "route add 224.0.0.0/4 dev wire")
            (tmp_path / name).write_text(f"{number:032x}\n")
        # With its own identity and shared memory, each can reach the other only by the wire.
        apart = (
            'mount -t tmpfs tmpfs /dev/shm; [ ! -e /etc/machine-id ] || mount --bind "$0" /etc/machine-id; exec "$@"'
        )
        subnet = ["env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"]
        yield [["ip", "netns", "exec", name, "sh", "-ec", apart, str(tmp_path / name), *subnet] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_camera_and_recogniser_may_be_on_two_hosts(two_hosts, ros, models, tmp_path):
    picture = scene("carton", "mug").image
    for index in range(5):
        cv2.imwrite(str(tmp_path / f"{index}.png"), np.roll(picture, index, axis=1))
    recognizer = ros.start("recognizer", prefix=two_hosts[0], models=models)
    # In lockstep, the player ends only when every frame's answer has come back.
    assert ros.ended(ros.start("player", prefix=two_hosts[1], source=tmp_path, lockstep=True))[0] == 0
    wire = next(line for line in Path(f"/proc/{recognizer.pid}/net/dev").read_text().splitlines() if "wire" in line)
    assert int(wire.split(":")[1].split()[0]) > 5 * picture.size
