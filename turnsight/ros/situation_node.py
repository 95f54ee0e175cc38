"""The node that scores how stable the grasp in the current frame is."""

import queue
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

from turnsight.grasping.situation import read_situation
from turnsight.ros.camera_feed import CameraFeed
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import in_thread, limit_threads, run
from turnsight.settings import Settings, setting
from turnsight.sources.messages import decode_image
from turnsight.srv import ScoreSituation
from turnsight_imaging.errors import Error


@dataclass(frozen=True)
class Judging(Settings):
    """Where the situation is learned from."""

    pictures: str = setting(
        str, "~/.turnsight/situation", "The folder of scored pictures, which is learned at the start."
    )
    patience_s: float = setting(float, 3.0, "How long a request waits for a frame.", 0.01, 3600)


class SituationNode(Node):
    """Scores a picture of the fingers around an object, on request."""

    SETTINGS = Judging

    def __init__(self) -> None:
        super().__init__("situation")
        self._settings = Parameters(self, Judging).values
        limit_threads(1)
        self._situation = read_situation(self._settings.pictures)
        self.get_logger().info(f"Its AUC by cross-validation is {self._situation.held_out_auc:.3f}.")
        self._frames: queue.SimpleQueue[Any] | None = None
        self._feed = CameraFeed(self, lambda message: self._frames.put(message) if self._frames else None)
        self._feed.start()
        group = MutuallyExclusiveCallbackGroup()
        self.create_service(ScoreSituation, "score_situation", self._score, callback_group=group)

    async def _score(self, _: Any, response: Any) -> Any:
        """Only a frame that comes after the request counts, so that a stopped camera can't vouch for a grasp."""
        frames = self._frames = queue.SimpleQueue()
        try:
            message = await in_thread(self, lambda: frames.get(timeout=self._settings.patience_s))
            response.header, response.score = message.header, self._situation.score(decode_image(message))
            response.success = True
        except queue.Empty:
            response.message = f"No frame came on {self._feed.topic}: check that the camera runs."
        except Error as error:
            response.message = str(error)
        finally:
            self._frames = None
        return response


def main() -> None:
    """Run the node."""
    run(SituationNode)


if __name__ == "__main__":
    main()
