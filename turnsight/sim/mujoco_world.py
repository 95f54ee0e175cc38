"""The cell in MuJoCo, inside this process. The joints follow their targets exactly, but for fingers that grip."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from turnsight.cell.robot import Positions
from turnsight.sim.canvas import Canvas, add_solid, mujoco, prepare, quaternion
from turnsight.sim.contacts import Contacts
from turnsight.sim.world import BACKDROP, BENCH, FINGERS, GRIPPER, MAX_FORCE_N, Cell, Moment, Scene
from turnsight_imaging.arrays import Array, Image, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import inverse

# The shadow map covers this far from the point below the camera's first place, which takes in the whole work area.
_SHADOW_REACH_M = 0.9
# A smaller change of a joint or an object shows in no pixel.
_VISIBLE = 1e-5


class MujocoWorld:
    """A `World`. Time advances one frame a call, and a frame is drawn again only if something has moved."""

    def __init__(self, cell: Cell) -> None:
        self._cell, self._stamp_ns, self._positions = cell, 0, cell.start_positions()
        self._canvas: Canvas | None = None
        self._contacts: Contacts | None = None
        self._drawn: Moment | None = None

    def arrange(self, scene: Scene, positions: Positions | None = None) -> None:
        """Build the model anew with these objects, and with the joints where they are or at these positions."""
        self._positions = dict(positions or self._positions)
        tree, robot = self._cell.description(), self._cell.robot
        tree.append(ElementTree.fromstring('<mujoco><compiler discardvisual="false" fusestatic="false"/></mujoco>'))
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(tree, encoding="unicode"))
        prepare(spec, BACKDROP, _SHADOW_REACH_M)
        loose = [each for each in scene.placements if scene.loose and each.link == BENCH]
        for placement in (*self._cell.decor(), *scene.placements):
            place = {"pos": placement.pose[:3, 3], "quat": quaternion(placement.pose)}
            parent = spec.worldbody if placement in loose else spec.body(placement.link)
            add_solid(spec, parent.add_body(mocap=placement in loose, **place), placement.solid)
        contacts = None
        if loose:
            bench, gripper = (robot.pose(link, self._positions) for link in (BENCH, GRIPPER))
            solids, poses = [each.solid for each in loose], [bench @ each.pose for each in loose]
            contacts = Contacts(spec, solids, poses, gripper, 2 * self._positions[FINGERS[0]])
        self.close()
        self._model, self._light, self._contacts, self._drawn = spec.compile(), scene.light, contacts, None
        self._data = mujoco.MjData(self._model)
        first_place = robot.pose(self._cell.settings.camera_frame, self._cell.start_positions())
        self._canvas = Canvas(self._model, first_place[:3, 3] * (1, 1, 0))

    def advance(self, targets: Positions, grip_n: float = MAX_FORCE_N) -> Moment:
        """The next frame."""
        robot, self._positions, loose_poses = self._cell.robot, dict(targets), []
        self._stamp_ns += self._cell.period_ns
        if self._contacts is not None:
            opening_m = sum(targets[name] for name in FINGERS)
            self._contacts.advance(robot.pose(GRIPPER, targets), opening_m, grip_n, self._cell.period_ns / 1e9)
            self._positions |= self._contacts.fingers_m
            for index, pose in enumerate(self._contacts.poses):
                self._data.mocap_pos[index], self._data.mocap_quat[index] = pose[:3, 3], quaternion(pose)
                loose_poses.append(inverse(robot.pose(BENCH, targets)) @ pose)
        moment = Moment(self._stamp_ns, self._positions, np.zeros(0), loose_poses)
        if self._drawn is None or np.abs(_state(moment) - _state(self._drawn)).max() > _VISIBLE:
            for name, position in self._positions.items():
                self._data.joint(name).qpos = position
            mujoco.mj_kinematics(self._model, self._data)
            pose = inverse(robot.pose(self._cell.settings.camera_frame, targets))
            self._drawn = replace(moment, image=self.picture(self._cell.camera(targets), pose))
        return replace(moment, image=self._drawn.image)

    def picture(self, camera: Camera, camera_from_world: Pose) -> Image:
        """The cell as it stands, through any camera."""
        assert self._canvas is not None
        return self._canvas.picture(self._data, camera, camera_from_world, self._light, shadows=True)

    def close(self) -> None:
        """Free the OpenGL context."""
        if self._canvas is not None:
            self._canvas.close()
        self._canvas = None


def _state(moment: Moment) -> Array:
    return np.concatenate([list(moment.positions.values()), np.ravel(moment.loose_poses)])
