"""The node that records an object from all round, and the empty cell."""

import time
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from rclpy.node import Node
from std_srvs.srv import Trigger

from turnsight.action import MoveCamera, Sample
from turnsight.cell.plan import Abilities, Coverage, Station, is_in_view, mat_stations, stations
from turnsight.cell.recording import EmptyRecording, NoEmptyCell, ObjectRecording
from turnsight.cell.settings import Sampling
from turnsight.mat.locating import locate, sight
from turnsight.mat.sheet import BAR_MM
from turnsight.msg import CellState
from turnsight.ros.camera_control_node import LATCHED
from turnsight.ros.camera_feed import CameraFeed
from turnsight.ros.diagnostics import OK, WARN, Diagnostics
from turnsight.ros.goals import GoalServer, Refusal, refusing
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import in_thread, run
from turnsight.ros.transforms import listen_to_tf
from turnsight.sources.messages import NS_PER_S, stamp_ns
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import inverse
from turnsight_imaging.view import View

# Entries of a pose that differ by less than this count as still: 0.3 mm, or 0.02 degrees. The mat's poses are noisier.
_STILL, _STILL_ON_MAT = 3e-4, 5e-3


class SamplerNode(Node):
    """Steps through turns, elevations and focal lengths, and records each view as a BOP scene."""

    SETTINGS = Sampling

    def __init__(self) -> None:
        super().__init__("sampler")
        self._sampling = Parameters(self, Sampling, changeable=True)
        self._settings, self._finished = self._sampling.values, False
        self._images: deque[Any] = deque(maxlen=1)
        self._states: deque[CellState] = deque(maxlen=1)
        self._feed, self._tf = CameraFeed(self, lambda image: self._images.append(image)), listen_to_tf(self)
        self._diagnostics, self._mover = Diagnostics(self), ActionClient(self, MoveCamera, "move_camera")
        self._diagnostics.report("recording", OK, "Ready.")
        self.create_subscription(CellState, "cell_state", lambda state: self._states.append(state), LATCHED)
        self.create_service(Trigger, "finish_sampling", self._finish)
        self._server = GoalServer(self, Sample, "sample", self._sample)

    def destroy_node(self) -> None:
        """Stop any motion before going."""
        self._server.close()
        super().destroy_node()

    def _finish(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self._finished = self._server.busy and self._settings.passive
        response.message = "" if response.success else "No passive recording is running."
        return response

    async def _sample(self, goal: Any, result: Any) -> None:
        self._settings, self._finished = self._sampling.values, False
        self._images.clear()
        self._feed.start()
        try:
            with refusing("STORAGE"):
                await self._record(goal, result)
            self._diagnostics.report("recording", OK, "Ready.")
        except Refusal as refusal:
            self._diagnostics.report("recording", WARN, str(refusal))
            raise
        finally:
            self._feed.stop()

    async def _record(self, goal: Any, result: Any) -> None:
        settings, stage = self._settings, "Recording the empty cell" if goal.empty_cell else "Recording views"
        if goal.mat:
            self._settings = settings = replace(settings, plain_backdrop=True, aim_height_m=0.0)
        try:
            recording = EmptyRecording(settings) if goal.empty_cell else ObjectRecording(goal.folder, settings)
            async for view, stamp, check in self._watch() if settings.passive else self._tour(stage, goal.mat):
                await in_thread(self, partial(recording.add, view, stamp / NS_PER_S, check))
        except NoEmptyCell as error:
            raise Refusal("NO_EMPTY_CELL", str(error)) from None
        if not recording.count:
            raise Refusal(
                "NO_VIEWS", f"No view showed {settings.object_frame!r} near its middle: aim the camera at it."
            )
        scene, checks, negatives = recording.finish()
        result.scenes, result.checks, result.negatives = [str(scene)], str(checks or ""), [*map(str, negatives)]

    async def _tour(self, stage: str, of_mat: bool) -> AsyncIterator[tuple[View, int, bool]]:
        """Move to each station, and yield its view, its stamp, and whether it is a check."""
        settings = self._settings
        if not await self._server.until(lambda: self._states and self._mover.server_is_ready(), settings.patience_s):
            raise Refusal("MOTION", "camera_control is not ready: start it with a robot description, or set passive.")
        first, _ = await self._first_view()  # A camera that doesn't work is found out before anything moves.
        can, reached = _abilities(self._states[0]), None
        planned = mat_stations(can, settings, min(first.image.shape[:2])) if of_mat else stations(can, settings)
        for done, station in enumerate(planned):
            self._server.report(stage=stage, done=done, total=len(planned))
            moved = await self._move(self._goal(station, reached))
            # An arm that circles the object is expected to miss its far side, and any arm some places over the mat.
            if moved.error_code == moved.UNREACHABLE and station.view_deg and (of_mat or not can.turntable):
                continue
            if moved.error_code:
                raise Refusal("MOTION", moved.message)
            reached, ended_ns = station, moved.ended.sec * NS_PER_S + moved.ended.nanosec
            view, stamp = await self._view_after(ended_ns + round(settings.settle_s * NS_PER_S))
            if self._shows_object(view):
                yield view, stamp, station.check
        self._server.report(stage=stage, done=len(planned), total=len(planned))

    async def _move(self, goal: Any) -> Any:
        errand = self._server.send(self._mover, goal)
        await self._server.until(lambda: errand.done or not self._mover.server_is_ready())
        if not errand.done:
            raise Refusal("MOTION", "camera_control has gone: start it again.")
        return errand.outcome.result

    def _goal(self, station: Station, reached: Station | None) -> Any:
        goal, settings = MoveCamera.Goal(), self._settings
        goal.target.header.frame_id, goal.target.point.z = settings.object_frame, settings.aim_height_m
        if reached is None or replace(station, turn_deg=None, check=False) != replace(
            reached, turn_deg=None, check=False
        ):
            if station.view_deg:
                goal.aim, goal.distance_m = goal.VIEWPOINT, station.distance_m or settings.distance_m
                goal.azimuth_deg, goal.elevation_deg = map(float, station.view_deg)
            elif station.waypoint is not None:
                goal.aim, goal.waypoint = goal.WAYPOINT, station.waypoint
            elif self._states[0].has_head:
                goal.aim = goal.CENTRE
            goal.focal_px = float(station.focal_px or 0)
        goal.turn, goal.turn_deg = station.turn_deg is not None, float(station.turn_deg or 0)
        return goal

    async def _watch(self) -> AsyncIterator[tuple[View, int, bool]]:
        """Yield each view that is still and new, until none is missing or the user says so."""
        coverage, (_, stamp) = Coverage(self._settings), await self._first_view()
        anchor, anchor_ns, still = np.zeros((4, 4)), 0, _STILL_ON_MAT if self._settings.mat_bar_mm else _STILL
        while coverage.done < coverage.total and not self._finished:
            view, stamp = await self._view_after(stamp)
            if view.pose is None:
                hint = "The mat is out of sight, or blurred: bring all of it into view."
                self._server.report(stage=hint, done=coverage.done, total=coverage.total)
                continue
            if np.abs(view.pose - anchor).max() > still:
                anchor, anchor_ns = view.pose, stamp
            is_still = stamp - anchor_ns > self._settings.settle_s * NS_PER_S
            if is_still and self._shows_object(view) and coverage.add(view.pose):
                yield view, stamp, False
            self._server.report(stage=coverage.describe(), done=coverage.done, total=coverage.total)

    def _shows_object(self, view: View) -> bool:
        assert isinstance(view.camera, Camera) and view.pose is not None
        return is_in_view(view.camera, view.image.shape[1::-1], view.pose, self._settings)

    async def _first_view(self) -> tuple[View, int]:
        """The first usable frame. Just after a start, TF and camera_info may lag behind the images."""
        deadline, stamp = time.monotonic() + self._settings.patience_s, -1
        while True:
            try:
                return await self._view_after(stamp)
            except Refusal as refusal:
                if refusal.code not in ("NO_CALIBRATION", "NO_TRANSFORM") or time.monotonic() > deadline:
                    raise
                stamp = stamp_ns(self._images[0])

    async def _view_after(self, earliest_ns: int) -> tuple[View, int]:
        """The next frame that was exposed after a time, with its calibration and pose, and its stamp."""
        patience_s = self._settings.patience_s + self._settings.settle_s
        if not await self._server.until(lambda: self._images and stamp_ns(self._images[0]) > earliest_ns, patience_s):
            cure = "check that the camera runs, and stamps by the same clock as the joint states"
            raise Refusal("NO_FRAMES", f"No new frame came on {self._feed.topic}: {cure}.")
        return await in_thread(self, partial(self._view_of, self._images[0]))

    def _view_of(self, message: Any) -> tuple[View, int]:
        with refusing("NO_FRAMES"):
            shot = self._feed.decode(message)
        if shot.camera is None:
            raise Refusal("NO_CALIBRATION", shot.no_camera_reason)
        if bar_mm := self._settings.mat_bar_mm:
            pose = locate(sighting, shot.camera, bar_mm / BAR_MM) if (sighting := sight(shot.image)) else None
        else:
            with refusing("NO_TRANSFORM"):
                in_frame = self._tf.lookup(shot.header.frame_id, self._settings.object_frame, shot.stamp_ns, 1.0)
            pose = inverse(shot.frame_from_camera) @ in_frame
        return View(shot.image, camera=shot.camera, pose=pose, table_z_m=0.0), shot.stamp_ns


def _abilities(state: CellState) -> Abilities:
    if state.has_arm and not state.free_motion and not state.waypoint_count:
        raise Refusal("MOTION", "The arm has no waypoints: jog it round the object, and call teach_waypoint at each.")
    if not state.has_arm and not state.has_turntable:
        raise Refusal(
            "MOTION", "The cell has neither an arm nor a turntable to move: name a controller, or set passive."
        )
    waypoints = 0 if not state.has_arm else None if state.free_motion else state.waypoint_count
    zoom = (state.min_focal_px, state.max_focal_px) if state.max_focal_px else None
    return Abilities(waypoints, state.has_turntable, zoom)


def main() -> None:
    """Run the node."""
    run(SamplerNode)


if __name__ == "__main__":
    main()
