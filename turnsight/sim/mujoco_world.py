"""The cell in MuJoCo, inside this process. The joints follow their targets exactly."""

from xml.etree import ElementTree

import numpy as np

from turnsight.cell.robot import Positions
from turnsight.sim.canvas import Canvas, add_solid, mujoco, prepare
from turnsight.sim.world import BACKDROP, Cell, Moment, Scene
from turnsight_imaging.arrays import Image, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import inverse

# The shadow map covers this far from the point below the camera's first place, which takes in the whole work area.
_SHADOW_REACH_M = 0.9


class MujocoWorld:
    """A `World`. Time advances one frame a call, and a frame is drawn again only if something has moved."""

    def __init__(self, cell: Cell) -> None:
        self._cell, self._stamp_ns = cell, 0
        self._canvas: Canvas | None = None
        self._last: Moment | None = None

    def arrange(self, scene: Scene) -> None:
        """Build the model anew, with these objects."""
        tree = self._cell.description()
        ElementTree.SubElement(
            ElementTree.SubElement(tree, "mujoco"), "compiler", discardvisual="false", fusestatic="false"
        )
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(tree, encoding="unicode"))
        prepare(spec, BACKDROP, _SHADOW_REACH_M)
        for placement in (*self._cell.decor(), *scene.placements):
            quaternion = np.zeros(4)
            mujoco.mju_mat2Quat(quaternion, placement.pose[:3, :3].flatten())
            body = spec.body(placement.link).add_body(pos=placement.pose[:3, 3], quat=quaternion)
            add_solid(spec, body, placement.solid)
        self.close()
        self._model, self._light, self._last = spec.compile(), scene.light, None
        self._data = mujoco.MjData(self._model)
        first_place = self._cell.robot.pose(self._cell.settings.camera_frame, self._cell.start_positions())
        self._canvas = Canvas(self._model, first_place[:3, 3] * (1, 1, 0))

    def advance(self, targets: Positions) -> Moment:
        """The next frame."""
        self._stamp_ns += self._cell.period_ns
        if self._last is not None and self._last.positions == targets:
            return Moment(self._stamp_ns, self._last.positions, self._last.image)
        for name, position in targets.items():
            self._data.joint(name).qpos = position
        mujoco.mj_kinematics(self._model, self._data)
        pose = inverse(self._cell.robot.pose(self._cell.settings.camera_frame, targets))
        self._last = Moment(self._stamp_ns, dict(targets), self.picture(self._cell.camera(targets), pose))
        return self._last

    def picture(self, camera: Camera, camera_from_world: Pose) -> Image:
        """The cell as it stands, through any camera."""
        assert self._canvas is not None
        return self._canvas.picture(self._data, camera, camera_from_world, self._light, shadows=True)

    def close(self) -> None:
        """Free the OpenGL context."""
        if self._canvas is not None:
            self._canvas.close()
        self._canvas = None
