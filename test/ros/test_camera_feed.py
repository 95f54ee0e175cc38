import queue
import threading

import numpy as np
import pytest
from camera_driver import FRAME, Driver

from turnsight import Camera
from turnsight.ros.camera_feed import CameraFeed
from turnsight.ros.conversions import to_camera_info, to_header, to_image

PICTURE = np.zeros((48, 64, 3), np.uint8)


@pytest.fixture
def trigger(ros):
    """Sends one image and, some time after it has been heard, its camera_info. Returns what the feed makes of them."""
    heard, driver = queue.SimpleQueue(), Driver(ros)
    feed = CameraFeed(ros.node, heard.put)
    feed.start()
    ros.until(lambda: driver.images.get_subscription_count() and driver.infos.get_subscription_count())

    def trigger(focal_px, late_s=0.03, image_frame=FRAME, info_frame=FRAME):
        driver.stamp_ns += 10**9
        driver.images.publish(to_image(to_header(driver.stamp_ns, image_frame), PICTURE))
        info = to_camera_info(to_header(driver.stamp_ns, info_frame), Camera.centred(focal_px, 64, 48))
        image = heard.get(timeout=60)
        if late_s is None:  # only once the feed has given up on it
            shot = feed.decode(image)
            driver.infos.publish(info)
            return shot
        sending = threading.Timer(late_s, driver.infos.publish, [info])
        sending.start()
        shot = feed.decode(image)
        sending.join()
        return shot

    return trigger


def test_each_frame_of_a_zoom_has_its_own_calibration_or_none_from_the_first_on(trigger):
    lags_s = [0.2, 0.03, 0.3, 0.03, 0.03, None, 0.03, 0.03]
    shots = [trigger(100 + number, late_s) for number, late_s in enumerate(lags_s)]
    assert [shot.camera and round(shot.camera.focal_px) for shot in shots] == [100, 101, 102, 103, 104, None, 106, 107]


@pytest.mark.parametrize(("image_frame", "info_frame"), [("", FRAME), (FRAME, ""), (f"/{FRAME}", FRAME)])
def test_either_message_may_name_the_frame(trigger, image_frame, info_frame):
    shot = trigger(100, image_frame=image_frame, info_frame=info_frame)
    assert (shot.header.frame_id, shot.camera.focal_px) == (FRAME, pytest.approx(100))


@pytest.mark.parametrize(
    ("image_frame", "info_frame", "cause"), [("", "", "empty frame_id"), (FRAME, "depth", "'depth'")]
)
def test_a_calibration_of_no_frame_or_of_another_is_not_used(trigger, image_frame, info_frame, cause):
    shot = trigger(100, image_frame=image_frame, info_frame=info_frame)
    assert shot.camera is None and cause in shot.no_camera_reason
