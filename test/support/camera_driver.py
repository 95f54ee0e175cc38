"""A camera driver that a test works by hand."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image

from turnsight.ros.conversions import to_camera_info, to_header, to_image
from turnsight.sources.messages import stamp_ns

FRAME = "eye"
RELIABLE = QoSProfile(depth=5)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Driver:
    def __init__(self, ros, topic="camera/image_raw", kind=Image, qos=RELIABLE, info_topic="camera/camera_info"):
        self._ros = ros
        self.images = ros.node.create_publisher(kind, topic, qos)
        self.infos = ros.node.create_publisher(CameraInfo, info_topic, LATCHED)
        self.stamp_ns = 1000 * 10**9

    def send(self, picture, camera=None):
        """Publish a picture or a ready message, a thirtieth of a second after the last."""
        self.stamp_ns += 33_333_333
        header = to_header(self.stamp_ns, FRAME)
        if camera is not None:
            self.infos.publish(to_camera_info(header, camera))
        message = picture if hasattr(picture, "header") else to_image(header, picture)
        message.header = header
        self.images.publish(message)

    def show(self, picture, camera, answers, wanted=lambda answer: True):
        """Keep sending a picture until one of those frames gets a wanted answer, and return that."""
        start, seen = self.stamp_ns, len(answers)
        return self._ros.until(
            lambda: next((each for each in answers[seen:] if stamp_ns(each) > start and wanted(each)), None),
            lambda: self.send(picture, camera),
            period_s=0.05,
        )

    def send_once(self, picture, camera, answers):
        """Send one frame, and return the answer to it."""
        self.send(picture, camera)
        return self._ros.until(lambda: next((each for each in answers if stamp_ns(each) == self.stamp_ns), None))
