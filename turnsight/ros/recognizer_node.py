"""The recogniser: camera frames in, recognitions out."""

from dataclasses import asdict

from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from turnsight import Recognizer
from turnsight.msg import RecognitionArray
from turnsight.ros.camera_feed import Shot
from turnsight.ros.conversions import to_detections_2d, to_recognition
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import run
from turnsight.ros.settings import NodeSearch, Watching
from turnsight.ros.watching import WatchingNode, publish_if_heard
from turnsight.ros.working_range import narrowed


class RecognizerNode(WatchingNode):
    """Scans the newest frame for every model, as often as it can."""

    SETTINGS, CHANGEABLE = Watching, NodeSearch

    def __init__(self) -> None:
        super().__init__("recognizer")
        self._wanted = Parameters(self, NodeSearch, changeable=True)
        self._recognitions = self.create_publisher(RecognitionArray, "recognitions", 10)
        self._detections = self.create_publisher(Detection2DArray, "detections_2d", 10)
        self._picture = self.create_publisher(Image, "recognitions_image", 1)
        self.autostart()

    def process(self, shot: Shot) -> None:
        """Publish what the frame shows, even if that is nothing."""
        models = self.folder.models.values()
        search = narrowed(self._wanted.values, models, shot.camera)
        if search.max_roll_deg != self.recognizer.search.max_roll_deg:  # the scan is built for one range of rolls
            self.recognizer = Recognizer(models, **asdict(search))
        self.recognizer.search = search
        detections = self.recognizer.detect(shot.image, shot.camera)
        found = RecognitionArray(header=shot.header, recognitions=[to_recognition(each) for each in detections])
        self._recognitions.publish(found)
        publish_if_heard(self._detections, lambda: to_detections_2d(found))
        self.publish_picture(self._picture, shot, detections)


def main() -> None:
    """Run the node."""
    run(RecognizerNode)


if __name__ == "__main__":
    main()
