"""The node that calibrates a cell from the printed mat."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from turnsight.action import Calibrate, Sample
from turnsight.cell.calibration import CellCalibration, Observation, calibrate_cell
from turnsight.cell.robot import Robot, origin_attributes, urdf_with_origins
from turnsight.cell.settings import Frames
from turnsight.mat import sheet
from turnsight.mat.locating import sight
from turnsight.ros.camera_control_node import LATCHED
from turnsight.ros.camera_feed import InfoFeed
from turnsight.ros.drive import PATIENCE_S
from turnsight.ros.goals import GoalServer, Refusal, refusing
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import in_thread, run
from turnsight.sources import read_frames
from turnsight.sources.calibration import write_calibration
from turnsight.sources.files import listing, write_atomically
from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight_imaging.errors import Error


class CalibratorNode(Node):
    """Has the sampler record the mat, and writes a corrected robot description and the lens's calibrations."""

    SETTINGS = Frames

    def __init__(self) -> None:
        super().__init__("calibrator")
        self._frames, self._urdf = Parameters(self, Frames).values, ""
        self._history: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self._infos = InfoFeed(self)
        self._sampler = ActionClient(self, Sample, "sample")
        self.create_subscription(String, "robot_description", self._describe, LATCHED)
        self._server = GoalServer(self, Calibrate, "calibrate", self._calibrate)

    def destroy_node(self) -> None:
        """Stop any motion before going."""
        self._server.close()
        super().destroy_node()

    def _describe(self, urdf: String) -> None:
        self._urdf = urdf.data

    def _keep(self, state: JointState) -> None:
        for name, position in zip(state.name, state.position, strict=False):
            self._history[name].append((stamp_ns(state) / NS_PER_S, position))

    async def _calibrate(self, goal: Any, result: Any) -> None:
        folder, scale = Path(goal.folder).expanduser(), (goal.bar_mm or sheet.BAR_MM) / sheet.BAR_MM
        with refusing("STORAGE"):
            if not folder.is_absolute() or (folder.exists() and listing(folder)):
                raise Error(f"{goal.folder!r} is not the absolute path of a new or empty folder: give one.")
        if not 0.2 < scale < 10:
            raise Refusal("NOT_READY", f"bar_mm is {goal.bar_mm:g}: give the bar's length in millimetres, or 0.")
        if not await self._server.until(lambda: self._urdf and self._sampler.server_is_ready(), PATIENCE_S):
            raise Refusal("NOT_READY", "There is no sampler or no robot_description: start the cell.")
        await self._record(folder / "pictures")
        self._server.report(stage="Calibrating", done=0, total=1)
        with refusing("POOR_POSES"):
            count, found = await in_thread(self, partial(self._fit, folder / "pictures", scale, goal.keep_lens))
        with refusing("STORAGE"):
            for position, camera in found.lenses.items():
                write_calibration(folder / f"lens/{position:.6g}.yaml", camera)
            write_atomically(folder / "cell.urdf", urdf_with_origins(self._urdf, found.origins).encode())
        result.pictures, result.residual_px, result.residual_mm = count, found.residual_px, found.residual_mm
        origins = {name: origin_attributes(origin) for name, origin in found.origins.items()}
        result.message = " ".join(f'{name}: xyz="{new["xyz"]}" rpy="{new["rpy"]}".' for name, new in origins.items())

    async def _record(self, folder: Path) -> None:
        self._history.clear()
        subscription = self.create_subscription(JointState, "joint_states", self._keep, qos_profile_sensor_data)
        try:
            errand = self._server.send(self._sampler, Sample.Goal(folder=str(folder), mat=True), relay=True)
            await self._server.until(lambda: errand.done or not self._sampler.server_is_ready())
        finally:
            self.destroy_subscription(subscription)
        if not errand.done or not errand.outcome.result.scenes:
            raise Refusal("SAMPLING", errand.outcome.result.message if errand.done else "The sampler has gone.")

    def _fit(self, scene: Path, scale: float, keep_lens: bool) -> tuple[int, CellCalibration]:
        robot, frames, seen = Robot(self._urdf), self._frames, []
        if unheard := {*robot.moving(frames.camera_frame), *robot.moving(frames.object_frame)} - set(self._history):
            raise Error(f"joint_states has no {min(unheard)}: start its driver.")
        series = {name: np.array(history).T for name, history in self._history.items()}
        for name in series.keys() & {joint.name for joint in robot.joints.values() if joint.kind == "continuous"}:
            series[name][1] = np.unwrap(series[name][1])
        for frame in read_frames(scene):
            if frame.camera is not None and (sighting := sight(frame.image)) is not None:
                positions = {name: float(np.interp(frame.stamp, *values)) for name, values in series.items()}
                seen.append(Observation(sighting, positions, replace(frame.camera, size=sighting.size)))
        # Only a rectified stereo camera is off its frame's origin. With no camera_info here, it is taken to be none.
        frame_from_camera, last_s = np.eye(4), max(each[0, -1] for each in series.values())
        with suppress(Error):
            *_, frame_from_camera = self._infos.of_result(round(last_s * NS_PER_S))
        return len(seen), calibrate_cell(robot, frames, seen, scale, keep_lens, frame_from_camera)


def main() -> None:
    """Run the node."""
    run(CalibratorNode)


if __name__ == "__main__":
    main()
