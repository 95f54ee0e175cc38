"""What the recogniser and the pose node share: a camera, the models, a lifecycle and a worker thread."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher

from turnsight import Detection, Recognizer
from turnsight.drawing import annotate
from turnsight.model.features import network
from turnsight.recognition.recognizer import warm_up
from turnsight.ros.camera_feed import CameraFeed, Shot
from turnsight.ros.conversions import to_image
from turnsight.ros.diagnostics import ERROR, OK, STALE, WARN, Diagnostics, steady_timer
from turnsight.ros.model_folder import ModelFolder
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import limit_threads
from turnsight.ros.settings import Watching
from turnsight_imaging.errors import Error

_IDLE_S = 0.5


def publish_if_heard(publisher: Publisher, make_message: Callable[[], Any]) -> None:
    """Make and publish a message only while someone subscribes."""
    if publisher.get_subscription_count():
        publisher.publish(make_message())


class WatchingNode(LifecycleNode):
    """Calls `process` with the newest frame whenever it is free, and drops the frames in between.

    The executor's thread only receives. `recognizer` belongs to the worker's thread.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._settings = Parameters(self, Watching).values
        limit_threads(self._settings.threads)
        # rclpy swallows an error in a transition, so missing weights are reported here.
        network()
        self.diagnostics = Diagnostics(self)
        self.folder = ModelFolder(self._settings.models)
        self.recognizer = Recognizer([])
        self._feed = CameraFeed(self, self._receive, self._settings.rectified)
        self._newest: deque[Any] = deque(maxlen=1)
        self._work = threading.Event()
        self._worker: threading.Thread | None = None
        self._heard_at, self._received, self._processed = 0.0, 0, 0
        steady_timer(self, _IDLE_S, self._check_camera)

    def process(self, shot: Shot) -> None:
        """Answer one frame."""
        raise NotImplementedError

    def autostart(self) -> None:
        """Become active, unless that is left to a lifecycle manager. Call it last in the constructor."""
        if self._settings.autostart:
            self.trigger_configure()
            self.trigger_activate()

    def on_image(self, message: Any) -> None:
        """Hand a frame to the worker, in place of any that it hasn't begun."""
        self._newest.append(message)
        self._work.set()

    def publish_picture(self, publisher: Publisher, shot: Shot, detections: Sequence[Detection]) -> None:
        """Publish the frame with the detections drawn on it, while someone subscribes."""
        publish_if_heard(publisher, lambda: to_image(shot.header, annotate(shot.image, detections, shot.camera)))

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Load the models."""
        self._update_models()
        return super().on_configure(state)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Start watching."""
        self._heard_at = time.monotonic()
        self._worker = threading.Thread(target=self._keep_processing, daemon=True)
        self._worker.start()
        self._feed.start()
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop watching, which frees the processor."""
        self._stop()
        return super().on_deactivate(state)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop for good."""
        self._stop()
        return super().on_shutdown(state)

    def destroy_node(self) -> None:
        """End the worker before the publishers that it uses."""
        self._stop()
        super().destroy_node()

    def _stop(self) -> None:
        self._feed.stop()
        worker, self._worker = self._worker, None
        if worker is not None:
            self._work.set()
            worker.join()
        self._newest.clear()
        self.diagnostics.clear()
        self.diagnostics.report("camera", OK, "Inactive.")

    def _receive(self, message: Any) -> None:
        self._heard_at, self._received = time.monotonic(), self._received + 1
        self.on_image(message)

    def _keep_processing(self) -> None:
        while self._worker is not None:
            self._work.wait(_IDLE_S)
            self._work.clear()
            try:
                self._update_models()
                if self._newest:
                    self._process(self._newest.pop())
            except Error as error:
                self.diagnostics.report("frames", ERROR, str(error))
            except Exception as error:  # one odd frame must not blind a running cell
                self.get_logger().error(traceback.format_exc(), throttle_duration_sec=60)
                self.diagnostics.report("frames", ERROR, f"A frame failed with {type(error).__name__}: see the log.")

    def _process(self, message: Any) -> None:
        started = time.perf_counter()
        shot = self._feed.decode(message)
        self.process(shot)
        self._processed += 1
        last_ms = round(1000 * (time.perf_counter() - started), 1)
        self.diagnostics.report("frames", OK, "Working.", processed=self._processed, last_ms=last_ms)
        if shot.camera is None:
            self.diagnostics.report("calibration", WARN, f"Results are 2D only. {shot.no_camera_reason}")
        else:
            self.diagnostics.report("calibration", OK, "Calibrated.", focal_px=round(shot.camera.focal_px, 1))

    def _update_models(self) -> None:
        if self.folder.refresh():
            for name in self.recognizer.models.keys() - self.folder.models.keys():
                self.recognizer.remove(name)
            for name, model in self.folder.models.items():
                if self.recognizer.models.get(name) is not model:
                    warm_up(model)
                    self.recognizer.add(model)
            self.get_logger().info(f"Models: {', '.join(self.folder.models) or 'none'}")
        problems = self.folder.problems
        if not problems and not self.folder.models:
            problems = [f"There are no models in {self.folder.path}: teach one, or set models to their folder."]
        level, message = (WARN, " ".join(problems)) if problems else (OK, "Loaded.")
        self.diagnostics.report("models", level, message, names=", ".join(self.folder.models))

    def _check_camera(self) -> None:
        if self._worker is None:
            return
        if time.monotonic() - self._heard_at > self._settings.stale_after_s:
            message = f"No images are coming on {self._feed.topic}: start the camera, or remap that to its topic."
            self.diagnostics.report("camera", STALE, message, received=self._received)
        else:
            self.diagnostics.report("camera", OK, "Listening.", received=self._received)
