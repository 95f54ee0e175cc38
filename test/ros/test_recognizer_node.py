import array

import cv2
import numpy as np
import pytest
from camera_driver import BEST_EFFORT, FRAME, Driver
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage, Image
from taught import CAMERA, scene
from turnsight.msg import RecognitionArray
from vision_msgs.msg import Detection2DArray

import turnsight
from turnsight.ros.conversions import from_recognition
from turnsight.ros.diagnostics import ERROR, OK, WARN
from turnsight.sources.messages import decode_image, stamp_ns

BLANK = np.zeros((48, 64, 3), np.uint8)


def names(found):
    return [each.name for each in found.recognitions]


def test_every_played_frame_gets_the_answer_that_python_gives(ros, models, tmp_path):
    pictures = [scene("mug", "tin").image, scene("carton", "mug").image, scene("carton", "carton", turn_deg=100).image]
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(tmp_path / f"{index}.png"), picture)
    answers, boxes = ros.listen(RecognitionArray, "recognitions"), ros.listen(Detection2DArray, "detections_2d")
    ros.start("recognizer", models=models)
    ros.until(lambda: ros.status("recognizer: models", OK))
    assert ros.ended(ros.start("player", source=tmp_path, lockstep=True))[0] == 0
    ros.until(lambda: len(answers) == len(boxes) == 3)

    assert [names(each) for each in answers] == [[], ["carton"], ["carton", "carton"]]
    recognizer = turnsight.Recognizer([turnsight.load(models / "carton.turnsight")])
    for picture, answer in zip(pictures, answers, strict=True):
        for direct, sent in zip(recognizer.detect(picture), map(from_recognition, answer.recognitions), strict=True):
            assert (sent.score, *sent.box) == pytest.approx((direct.score, *direct.box), abs=0.01)
            assert sent.pose is None and sent.no_pose_reason == direct.no_pose_reason
    (x, _, width, _), box = answers[1].recognitions[0].box, boxes[1].detections[0].bbox
    assert (box.center.position.x, box.size_x) == (x + (width - 1) / 2, width)


def test_it_hears_whichever_driver_runs_and_gives_one_result_for_every_encoding(ros, models):
    picture, answers = scene("carton", "mug").image, ros.listen(RecognitionArray, "/cell/recognitions")
    padded = np.pad(picture[..., ::-1].astype(">u2") * 257, ((0, 0), (0, 2), (0, 0))).astype(">u2")
    wide = Image(height=300, width=400, encoding="rgb16", is_bigendian=1, step=402 * 6)
    wide.data = array.array("B", padded.tobytes())
    packed = CompressedImage(format="png", data=array.array("B", cv2.imencode(".png", picture)[1].tobytes()))
    ros.start("recognizer", {"__ns": "/cell", "camera/image_raw": "/usb/image"}, models=models)

    results = []
    for content, options in [
        (picture, {"topic": "/usb/image", "qos": BEST_EFFORT}),
        (wide, {"topic": "/usb/image"}),
        (packed, {"topic": "/usb/image/compressed", "kind": CompressedImage}),
    ]:
        driver = Driver(ros, **options)
        driver.stamp_ns *= len(results) + 1
        answer = driver.show(content, None, answers)
        assert names(answer) == ["carton"] and answer.header.frame_id == FRAME
        results.append(answer.recognitions[0].box.tolist())
        ros.node.destroy_publisher(driver.images)
    assert results[0] == results[1] == results[2]


def test_a_reliable_driver_loses_no_large_frame(ros, tmp_path):
    answers, driver = ros.listen(RecognitionArray, "recognitions"), Driver(ros)
    ros.start("recognizer", models=tmp_path)
    driver.show(BLANK, None, answers)
    large = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    for _ in range(20):
        assert driver.send_once(large, None, answers).recognitions == []
    assert "no models" in ros.until(lambda: ros.status("recognizer: models", WARN)).message


def test_the_newest_frame_wins(ros, models):
    picture, answers, driver = scene("carton", "mug").image, ros.listen(RecognitionArray, "recognitions"), Driver(ros)
    ros.start("recognizer", models=models)
    driver.show(picture, None, answers)
    start = driver.stamp_ns
    for _ in range(200):
        driver.send(picture)
    driver.send_once(picture, None, answers)
    stamps = [stamp_ns(each) for each in answers if stamp_ns(each) > start]
    assert stamps == sorted(stamps) and len(stamps) < 100


def test_it_outlives_a_bad_frame_and_draws_only_for_a_subscriber(ros, models):
    picture, answers, driver = scene("carton", "mug").image, ros.listen(RecognitionArray, "recognitions"), Driver(ros)
    ros.start("recognizer", models=models)
    depth = Image(height=1, width=1, encoding="32FC1", step=4, data=bytes(4))
    assert "32FC1" in ros.until(lambda: ros.status("recognizer: frames", ERROR), lambda: driver.send(depth)).message
    assert names(driver.show(picture, CAMERA, answers)) == ["carton"]
    drawn = decode_image(driver.show(picture, CAMERA, ros.listen(Image, "recognitions_image", 1)))
    assert 0 < (drawn != picture).any(axis=2).mean() < 0.2


def test_parameters_are_described_checked_and_changed_while_it_runs(ros, models):
    picture, answers, driver = scene("carton", "mug").image, ros.listen(RecognitionArray, "recognitions"), Driver(ros)
    ros.start("recognizer", models=models, min_size_px=40)

    def change(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return ros.call(SetParameters, "recognizer/set_parameters", parameters=parameters).results[0]

    (described,) = ros.call(DescribeParameters, "recognizer/describe_parameters", names=["max_roll_deg"]).descriptors
    assert described.description and described.floating_point_range[0].to_value == 180
    assert "min_size_px" in change("max_size_px", 20).reason
    assert not change("models", "elsewhere").successful
    assert names(driver.show(picture, CAMERA, answers)) == ["carton"]
    assert change("min_distance_m", 2.5).successful
    assert names(driver.show(picture, CAMERA, answers)) == []


@pytest.mark.parametrize(("name", "value"), [("max_roll_deg", 400), ("min_score", "high"), ("models", __file__)])
def test_a_bad_parameter_ends_it_with_one_sentence(ros, name, value):
    status, log = ros.ended(ros.start("recognizer", **{name: value}))
    assert status == 1 and log.splitlines()[-1].startswith(f"{name} is") and "Traceback" not in log


def test_it_subscribes_only_while_active(ros, tmp_path):
    answers, driver = ros.listen(RecognitionArray, "recognitions"), Driver(ros)
    ros.start("recognizer", models=tmp_path, autostart=False)

    def go(transition):
        assert ros.call(ChangeState, "recognizer/change_state", transition=Transition(id=transition)).success

    go(Transition.TRANSITION_CONFIGURE)
    for _ in range(2):
        ros.until(lambda: driver.images.get_subscription_count() == 0)
        go(Transition.TRANSITION_ACTIVATE)
        driver.show(BLANK, None, answers)
        go(Transition.TRANSITION_DEACTIVATE)
