import json
import sys
from pathlib import Path

import pytest
from vision_msgs.msg import Detection3D, Detection3DArray

from turnsight.ros.interfaces import Package
from turnsight.ros.share import share_folder

UPSTREAM_HASHES = {
    "control_msgs/action/GripperCommand": "e17c0e644eccf14bea84a0a93e0977182872c2eb7873ca6694900059b46dbc84",
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
    "vision_msgs/msg/Detection2DArray": "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
    "vision_msgs/msg/Detection3DArray": "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018",
    "moveit_msgs/msg/CollisionObject": "74b0acd6d56be032bf4f764b2c2633f50588b5fb2bd71e97206c59052747cf7e",
    "control_msgs/action/FollowJointTrajectory": "738ebcb7a2d7cfa42f9f1001cc99ce3a4383d1cfe508015d9be8485e4b1c66f6",
}


@pytest.mark.parametrize("name", UPSTREAM_HASHES)
def test_standard_types_are_identical_to_upstream(name):
    path = Path(sys.prefix, "share", f"{name}.json")
    if not path.exists():
        pytest.skip("the distribution provides this type")
    hashes = {each["type_name"]: each["hash_string"] for each in json.loads(path.read_text())["type_hashes"]}
    assert hashes[name] == f"RIHS01_{UPSTREAM_HASHES[name]}"


def test_generated_types_cross_dds(ros):
    heard = ros.listen(Detection3DArray, "detections")
    publisher = ros.node.create_publisher(Detection3DArray, "detections", 1)
    sent = Detection3DArray(detections=[Detection3D(id="7")])
    ros.until(lambda: heard, lambda: publisher.publish(sent))
    assert heard[0] == sent


def test_a_changed_definition_is_generated_again(tmp_path):
    (tmp_path / "msg").mkdir()
    (tmp_path / "msg/TFMessage.msg").write_text("# not/this\nstd_msgs/Header header\n")
    changed = Package("tf2_msgs", tmp_path)
    assert changed.dependencies == ["std_msgs"]
    assert Package("tf2_msgs", share_folder() / "standard_interfaces/tf2_msgs").is_usable()
    assert changed.is_usable() != changed.receipt.exists()
