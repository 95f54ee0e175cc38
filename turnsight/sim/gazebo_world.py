"""The cell in a headless Gazebo, whose physics drives the joints and whose sensors take the pictures."""

import math
import os
import secrets
import shutil
import tempfile
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from gz.msgs11.double_pb2 import Double
from gz.msgs11.image_pb2 import Image as ImageMessage
from gz.msgs11.model_pb2 import Model
from gz.transport14 import Node

from turnsight.cell.robot import Positions
from turnsight.sim import gazebo_files
from turnsight.sim.children import Child, stop_all
from turnsight.sim.optics import lens_of
from turnsight.sim.world import MAX_FORCE_N, Cell, Moment, Scene
from turnsight_imaging.arrays import Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

# Gazebo has no zoom. There is a sensor at every step of this ratio, and the nearest wider one's picture is cropped.
_ZOOM_STEP = 2**0.25
_PATIENCE_S = 120
_AT_TARGET = 1e-6


class GazeboWorld:
    """A `World`. It starts Gazebo anew for each scene, and keeps the clock and the joints where they were."""

    def __init__(self, cell: Cell) -> None:
        if not shutil.which("gz"):
            raise Error("The gz command is missing: see docs/simulators.md for how to install Gazebo.")
        # No other Gazebo, on this host or another, hears or is heard.
        os.environ.update(GZ_IP="127.0.0.1", GZ_PARTITION=f"turnsight_{secrets.token_hex(8)}")
        self._cell, self._targets, self._node = cell, cell.start_positions(), Node()
        covering = [_covering_focal_px(camera) for camera in cell.zoom.cameras]
        count = 1 + int(math.log(max(covering) / min(covering), _ZOOM_STEP))
        size = cell.zoom.cameras[0].size
        assert size is not None
        self._sensors = [Camera.centred(min(covering) * _ZOOM_STEP**step, *size) for step in range(count)]
        self._servos = [self._node.advertise(gazebo_files.target_topic(n), Double) for n in range(len(self._targets))]
        self._folder, self._children = tempfile.TemporaryDirectory(prefix="turnsight_gazebo_"), list[Child]()
        self._arrived = threading.Condition()
        self._states: deque[Model] = deque(maxlen=200)
        self._frame: tuple[int, Any] | None = None
        self._sensor: int | None = None
        self._stamp_ns = self._offset_ns = 0
        self._node.subscribe(Model, gazebo_files.STATE_TOPIC, self._keep_state)

    def arrange(self, scene: Scene) -> None:
        """Start Gazebo with these objects, and wait until the joints are back in place."""
        if scene.loose:
            raise Error("Objects in Gazebo are fixed in place: pick in MuJoCo.")
        stop_all(self._children)
        folder = Path(self._folder.name)
        world = gazebo_files.write_world(folder, self._cell, scene, self._sensors, self._targets)
        with self._arrived:
            self._states.clear()
            self._frame, self._offset_ns = None, self._stamp_ns
        command = ["gz", "sim", "-s", "-r", "--headless-rendering", str(world)]
        self._children = [Child("Gazebo", command, folder / "gazebo.log")]
        deadline = time.monotonic() + _PATIENCE_S
        while any(abs(self._targets[n] - p) > _AT_TARGET for n, p in self.advance(self._targets).positions.items()):
            if time.monotonic() > deadline:
                raise Error("Gazebo's joints don't reach their targets: check the limits in the URDF.")

    def advance(self, targets: Positions, grip_n: float = MAX_FORCE_N) -> Moment:
        """Send the targets, and wait for a new frame. The fingers touch nothing."""
        self._targets = {name: targets[name] for name in self._targets}
        for servo, position in zip(self._servos, self._targets.values(), strict=True):
            servo.publish(Double(data=position))
        self._listen_for(self._cell.camera(targets))
        deadline = time.monotonic() + _PATIENCE_S
        with self._arrived:
            while (state := self._state_of_frame()) is None:
                self._children[0].check()
                if time.monotonic() > deadline:
                    raise Error("Gazebo sends no frames: check that it can render, as docs/simulators.md describes.")
                self._arrived.wait(0.1)
            assert self._frame is not None
            (sensor, frame), self._frame = self._frame, None
        positions = {joint.name: joint.axis1.position for joint in state.joint if joint.name in self._targets}
        self._stamp_ns = self._offset_ns + _stamp_ns(frame)
        rgb = np.frombuffer(frame.data, np.uint8).reshape(frame.height, frame.width, 3)
        picture = _through(self._cell.camera(positions), self._sensors[sensor], cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
        return Moment(self._stamp_ns, positions, picture)

    def close(self) -> None:
        """Stop Gazebo."""
        stop_all(self._children)
        for topic in self._node.subscribed_topics():
            self._node.unsubscribe(topic)
        self._folder.cleanup()

    def _listen_for(self, camera: Camera) -> None:
        """Subscribe to the one sensor that suits a camera, since Gazebo renders only those with subscribers."""
        wide_enough = [n for n, each in enumerate(self._sensors) if each.focal_px <= _covering_focal_px(camera) + 0.01]
        sensor = max(wide_enough, default=0)
        if sensor != self._sensor:
            if self._sensor is not None:
                self._node.unsubscribe(gazebo_files.image_topic(self._sensor))
            self._sensor = sensor
            self._node.subscribe(
                ImageMessage, gazebo_files.image_topic(sensor), lambda it: self._keep_frame(sensor, it)
            )

    def _state_of_frame(self) -> Any | None:
        stamp = self._frame and _stamp_ns(self._frame[1])
        return next((state for state in reversed(self._states) if _stamp_ns(state) == stamp), None)

    def _keep_state(self, state: Model) -> None:
        with self._arrived:
            self._states.append(state)
            self._arrived.notify()

    def _keep_frame(self, sensor: int, frame: ImageMessage) -> None:
        with self._arrived:
            self._frame = sensor, frame
            self._arrived.notify()


def _stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nsec)


def _covering_focal_px(camera: Camera) -> float:
    """The longest focal length of a centred pinhole of the same size that sees all that the camera does."""
    assert camera.size is not None
    border = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)]) * camera.size - 0.5
    rays = camera.rays(border)
    return float((np.array(camera.size) / 2 / np.abs(rays[:, :2] / rays[:, 2:]).max(axis=0)).min())


def _through(camera: Camera, sensor: Camera, picture: Image) -> Image:
    """A sensor's picture as the camera would have taken it."""
    lens = lens_of(camera)
    crop = (lens.pinhole.matrix @ np.linalg.inv(sensor.matrix))[:2]
    cropped = cv2.warpAffine(picture, crop, lens.pinhole.size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return lens.bend(cropped)
