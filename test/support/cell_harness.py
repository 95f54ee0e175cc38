"""A simulated cell for tests, on top of the `ros` fixture, with a small camera to keep it quick."""

import yaml
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from turnsight.action import MoveCamera

from turnsight.ros.running import wait_for

CONTROLLERS = {f"{part}_controller": f"simulator/{part}_controller" for part in ("arm", "head", "turntable", "zoom")}


def write_lens(path, focal_px, size=(160, 120)):
    matrix = [focal_px, 0, (size[0] - 1) / 2, 0, focal_px, (size[1] - 1) / 2, 0, 0, 1]
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump({"image_width": size[0], "image_height": size[1], "camera_matrix": matrix}))
    return path


def viewpoint(azimuth_deg, elevation_deg, distance_m=0.45, frame="turntable", **more):
    goal = MoveCamera.Goal(aim=MoveCamera.Goal.VIEWPOINT, distance_m=distance_m, **more)
    goal.azimuth_deg, goal.elevation_deg = float(azimuth_deg), float(elevation_deg)
    goal.target.header.frame_id = frame
    return goal


class Running:
    """A goal that was sent."""

    def __init__(self, ros, client, goal):
        self._ros, self.feedback = ros, []
        ros.until(client.server_is_ready)
        self.handle = self._ask(lambda: client.send_goal_async(goal, lambda it: self.feedback.append(it.feedback)))

    def _ask(self, request):
        """rclpy can lose the answer to a request that isn't sent from the executor's thread."""

        async def ask():
            return await request()

        task = self._ros.executor.create_task(ask)
        assert wait_for(task, 300)
        return task.result()

    def cancel(self):
        self._ask(self.handle.cancel_goal_async)

    def result(self):
        return self._ask(self.handle.get_result_async).result


class Cell:
    """Starts the simulator and camera_control. Motion is free, fast and allowed, unless `control` says otherwise."""

    def __init__(self, ros, folder, simulator=(), size=(160, 120), **control):
        self.ros, self._clients = ros, {}
        for position in (0.006, 0.018):
            lens = write_lens(folder / f"lens/{position}.yaml", position * 1e5 * size[0] / 640, size).parent
        self.states = ros.listen(JointState, "joint_states")
        self.simulator = ros.start("simulator", **{"lens": lens, "rate_hz": 10, "time_factor": 4, **dict(simulator)})
        quick = {"ask_permission": False, "free_motion": True, "speed": 1.0, "max_speed_m_s": 2.0, "stale_after_s": 20}
        files = {"lens": lens, "waypoints": folder / "waypoints.yaml"}
        self.control = ros.start("camera_control", **{**CONTROLLERS, **quick, **files, **control})
        ros.until(lambda: self.states)

    def send(self, kind, name, goal):
        if name not in self._clients:
            self._clients[name] = ActionClient(self.ros.node, kind, name)
        return Running(self.ros, self._clients[name], goal)

    def move(self, goal):
        return self.send(MoveCamera, "move_camera", goal)

    def positions(self):
        return dict(zip(self.states[-1].name, self.states[-1].position, strict=True))

    def wait_for_rest(self, count=15):
        """The positions, once `count` new joint states in a row agree."""
        first = len(self.states)
        self.ros.until(
            lambda: len(self.states) > first + count and self.states[-1].position == self.states[-count].position
        )
        return self.positions()
