"""The node that stands in for all of a cell's hardware."""

from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import String

from turnsight.cell.motion import joints_by_part
from turnsight.cell.robot import Robot
from turnsight.cell.zoom import read_zoom
from turnsight.ros.camera_control_node import LATCHED
from turnsight.ros.camera_feed import IMAGE_TOPIC, INFO_TOPIC
from turnsight.ros.conversions import to_camera_info, to_header, to_image, to_pose, to_transform_stamped
from turnsight.ros.diagnostics import steady_timer
from turnsight.ros.parameters import Parameters
from turnsight.ros.running import run
from turnsight.ros.share import share_folder
from turnsight.ros.simulated_controller import SimulatedController
from turnsight.ros.simulated_gripper import SimulatedGripper
from turnsight.ros.transforms import TransformSender
from turnsight.sim.optics import add_noise
from turnsight.sim.settings import Simulation
from turnsight.sim.world import BENCH, CELL_URDF, FINGERS, Cell, World
from turnsight.sources.files import read_text
from turnsight.sources.messages import NS_PER_S
from turnsight.srv import ArrangeScene
from turnsight_imaging.errors import Error


class SimulatorNode(Node):
    """Serves the controllers, joint states, TF, clock and camera of a cell in MuJoCo or Gazebo.

    Its controllers are under `simulator/`, so settings for it can never command a real robot.
    """

    SETTINGS = Simulation

    def __init__(self) -> None:
        super().__init__("simulator")
        self._settings = settings = Parameters(self, Simulation).values
        urdf = read_text(Path(settings.urdf or CELL_URDF).expanduser(), limit_mb=10)
        self._cell = cell = Cell(settings, urdf, read_zoom(Path(settings.lens or share_folder() / "config/lens")))
        if settings.believed_urdf:
            urdf = read_text(Path(settings.believed_urdf).expanduser(), limit_mb=10)
        self._believed = Robot(urdf)
        scene = cell.scene(settings.turntable, list(settings.bench), seed=0, vary_light=False)
        self._targets, self._rng = cell.start_positions(), np.random.default_rng(0)
        self._stamp_ns = self._elapsed_ns = 0
        parts = joints_by_part(cell.robot, settings)
        self._controllers = [
            SimulatedController(
                self, f"simulator/{part}_controller", [cell.robot.joints[n] for n in names], self._targets
            )
            for part, names in parts.items()
            if names
        ]
        finger = cell.robot.joints.get(FINGERS[0])
        self._gripper = finger and SimulatedGripper(
            self, "simulator/gripper_controller", 2 * finger.upper, self._targets
        )
        self._truths = self.create_publisher(PoseArray, "simulator/objects", 10)
        self._clock_publisher = self.create_publisher(Clock, "/clock", 1)
        self._states = self.create_publisher(JointState, "joint_states", 10)
        self._images = self.create_publisher(Image, IMAGE_TOPIC, 1)
        # A real zoom's driver doesn't know the focal length either: camera_control supplies it.
        self._infos = None if parts["zoom"] else self.create_publisher(CameraInfo, INFO_TOPIC, 10)
        self._tf = TransformSender(self)
        TransformSender(self, static=True).send(self._links(0, {}, moving=False))
        self.create_publisher(String, "robot_description", LATCHED).publish(String(data=urdf))
        self.create_service(ArrangeScene, "simulator/arrange", self._arrange)
        steady_timer(self, 1 / (settings.rate_hz * settings.time_factor), self._step)
        self._world = _world(cell)
        self._world.arrange(scene)

    def destroy_node(self) -> None:
        """End the simulator too."""
        self._world.close()
        for controller in self._controllers:
            controller.server.destroy()
        if self._gripper:
            self._gripper.server.destroy()
        super().destroy_node()

    def _links(self, stamp_ns: int, positions: dict[str, float], moving: bool) -> list[Any]:
        return [
            to_transform_stamped(to_header(stamp_ns, joint.parent), joint.child, joint.parent_from_child(positions))
            for joint in self._believed.joints.values()
            if joint.moves == moving
        ]

    def _step(self) -> None:
        for controller in self._controllers:
            controller.advance(self._elapsed_ns / NS_PER_S)
        moment = self._world.advance(self._targets, self._gripper.force_n if self._gripper else 0)
        self._elapsed_ns, self._stamp_ns = moment.stamp_ns - self._stamp_ns, moment.stamp_ns
        header, positions = to_header(moment.stamp_ns, self._settings.camera_frame), moment.positions
        self._clock_publisher.publish(Clock(clock=header.stamp))
        state = JointState(header=to_header(moment.stamp_ns, ""), name=list(positions), position=[*positions.values()])
        self._states.publish(state)
        self._tf.send(self._links(moment.stamp_ns, positions, moving=True))
        if self._gripper:
            self._gripper.observe(positions)
        if moment.loose_poses:
            poses = [to_pose(pose) for pose in moment.loose_poses]
            self._truths.publish(PoseArray(header=to_header(moment.stamp_ns, BENCH), poses=poses))
        if self._infos is not None:
            self._infos.publish(to_camera_info(header, self._cell.camera(positions)))
        if self._images.get_subscription_count():
            self._images.publish(to_image(header, add_noise(moment.image, self._settings.noise, self._rng)))

    def _arrange(self, request: Any, response: Any) -> Any:
        try:
            scene = self._cell.scene(
                request.turntable, request.bench, request.seed, request.vary_light, request.mesh_size_m, request.loose
            )
            self._world.arrange(scene)
        except Error as error:
            response.message = str(error)
            return response
        self._step()
        response.success, response.stamp = True, to_header(self._stamp_ns, "").stamp
        response.names = [placement.solid.name for placement in scene.placements]
        response.poses = [to_pose(placement.pose) for placement in scene.placements]
        return response


def _world(cell: Cell) -> World:
    try:
        if cell.settings.engine == "mujoco":
            from turnsight.sim.mujoco_world import MujocoWorld

            return MujocoWorld(cell)
        if cell.settings.engine == "gazebo":
            from turnsight.sim.gazebo_world import GazeboWorld

            return GazeboWorld(cell)
    except ModuleNotFoundError as error:
        raise Error(f"The simulator needs {error.name}: see docs/simulators.md for how to install it.") from error
    raise Error(f"engine is {cell.settings.engine!r}: give mujoco or gazebo.")


def main() -> None:
    """Run the node."""
    run(SimulatorNode, sends_images=True)


if __name__ == "__main__":
    main()
