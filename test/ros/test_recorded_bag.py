"""A bag of the cell at work gives offline what the nodes gave live."""

import json
import time
from contextlib import contextmanager

import numpy as np
import pytest
from cell_harness import Cell
from rclpy.qos import DurabilityPolicy, QoSProfile
from sample_files import BagWriter
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage
from turnsight.action import Sample
from turnsight.msg import RecognitionArray
from turnsight.srv import ArrangeScene

import turnsight
from turnsight.evaluation.plan import Plan
from turnsight.evaluation.run import evaluate
from turnsight.ros.conversions import from_recognition
from turnsight.ros.diagnostics import OK
from turnsight.sources import Reading, read_frames, read_views
from turnsight_imaging.rigid import rotation_angle_deg

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
TOPICS = {
    "/camera/image_raw": ("sensor_msgs/msg/Image", Image),
    "/camera/camera_info": ("sensor_msgs/msg/CameraInfo", CameraInfo),
    "/tf": ("tf2_msgs/msg/TFMessage", TFMessage),
    "/tf_static": ("tf2_msgs/msg/TFMessage", TFMessage),
}


@contextmanager
def recording(ros, path):
    """Stores the messages as they come, as `ros2 bag record` does."""
    heard, started = [], time.monotonic()
    for topic, (name, kind) in TOPICS.items():

        def keep(data, topic=topic, name=name):
            heard.append((topic, name, time.monotonic() - started, data))

        ros.node.create_subscription(kind, topic, keep, LATCHED if topic == "/tf_static" else 1000, raw=True)
    ros.until(lambda: {topic for topic, *_ in list(heard)} == set(TOPICS))
    yield
    count = len(heard)
    ros.until(lambda: sum(topic == "/camera/image_raw" for topic, *_ in heard[count:]) > 3)
    with BagWriter(path) as bag:
        for message in list(heard):
            bag.write_raw(*message)


@pytest.mark.slow
def test_a_bag_teaches_the_same_model_and_gives_the_same_detections(ros, tmp_path):
    tour = {"turns": 8, "elevations_deg": [30.0], "focal_lengths_px": [500.0], "settle_s": 0.2, "patience_s": 50}
    sampler = ros.start("sampler", empty_cell=tmp_path / "empty", **tour)
    cell = Cell(ros, tmp_path, size=(320, 240))
    with recording(ros, tmp_path / "empty_bag"):
        assert not cell.send(Sample, "sample", Sample.Goal(empty_cell=True)).result().error_code
    assert ros.call(ArrangeScene, "simulator/arrange", turntable="duck").success
    with recording(ros, tmp_path / "bag"):
        assert not cell.send(Sample, "sample", Sample.Goal(folder=str(tmp_path / "scene"))).result().error_code
    for process in sampler, cell.control, cell.simulator:
        ros.stop(process)

    live, replayed = (
        read_views(tmp_path / "scene"),
        read_views(tmp_path / "bag", reading=Reading(empty=str(tmp_path / "empty_bag"))),
    )
    for view in live:
        twin = min(replayed, key=lambda other: rotation_angle_deg(view.pose, other.pose))
        assert twin.pose == pytest.approx(view.pose, abs=2e-3)
        assert (twin.mask ^ view.mask).sum() < 0.03 * view.mask.sum()
    models = [turnsight.teach(views, "duck") for views in (live, replayed)]
    first, second = (turnsight.Recognizer([model]).classify(live[3].image, live[3].camera).pose for model in models)
    assert rotation_angle_deg(first, second) < 1 and first[:3, 3] == pytest.approx(second[:3, 3], abs=3e-3)

    (tmp_path / "models").mkdir()
    models[1].save(tmp_path / "models" / "duck.turnsight")
    with BagWriter(tmp_path / "short") as bag:
        for frame in read_frames(tmp_path / "bag", Reading(stride=read_frames(tmp_path / "bag").total // 5)):
            bag.info(frame.stamp, frame.camera)
            bag.image(frame.stamp, frame.image)
    evaluate(Plan([tmp_path / "short"], [tmp_path / "models"]), tmp_path / "run", jobs=1)
    offline = [json.loads(line)["detections"] for line in (tmp_path / "run" / "frames.jsonl").read_text().splitlines()]
    answers = ros.listen(RecognitionArray, "recognitions")
    # Offline there is no working distance to narrow the search by.
    ros.start("recognizer", models=tmp_path / "models", min_distance_m=0.001, max_distance_m=1000.0)
    ros.until(lambda: ros.status("recognizer: models", OK))
    assert ros.ended(ros.start("player", source=tmp_path / "short", lockstep=True))[0] == 0
    ros.until(lambda: len(answers) == len(offline))
    assert sum(map(len, offline)) >= 3
    for detections, answer in zip(offline, answers, strict=True):
        for found, sent in zip(detections, map(from_recognition, answer.recognitions), strict=True):
            assert (sent.score, *sent.box) == pytest.approx((found["score"], *found["box"]), abs=0.05)
            assert sent.pose is None if found["pose"] is None else np.allclose(sent.pose, found["pose"], atol=1e-3)
