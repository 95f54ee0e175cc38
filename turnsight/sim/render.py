"""Pictures of given objects at given poses, with the truth to score against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from turnsight.sim.canvas import Canvas, add_solid, mujoco, prepare, quaternion
from turnsight.sim.optics import Light, add_noise
from turnsight.sim.solid import Solid, slab
from turnsight.sim.textures import Colour
from turnsight_imaging.arrays import Array, Image, Mask, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.rigid import transform

_HIDDEN_GROUP = 5
_DEFAULT_LIGHT = Light()


@dataclass(frozen=True, eq=False)
class Truth:
    """Where an object really is.

    Attributes:
        pose: Camera from object.
        box: Around the whole object, as in `Detection`.
        mask: Its visible pixels.
    """

    name: str
    pose: Pose
    box: tuple[float, float, float, float]
    mask: Mask


@dataclass(frozen=True, eq=False)
class Shot:
    """A picture, and the truth about each object that was placed, in the renderer's order."""

    image: Image
    truths: list[Truth]


class Renderer:
    """Draws a fixed cast of objects. Name a solid twice for two copies of it.

    Example:
        >>> with Renderer([generate("duck")]) as renderer:  # doctest: +SKIP
        ...     shot = renderer.render(Camera.centred(800, 640, 480), look_at(30, 20, 0.5), [np.eye(4)])
    """

    def __init__(
        self, solids: Sequence[Solid], table: Image | None = None, backdrop: Colour = (0, 0, 0), reach_m: float = 0.5
    ) -> None:
        """`table` is a picture to lay at z = 0. It and the shadows extend `reach_m` from the world's origin."""
        self.solids = list(solids)
        spec = mujoco.MjSpec()
        prepare(spec, backdrop, reach_m)
        bodies = [spec.worldbody.add_body(mocap=True) for _ in solids]
        geoms = [add_solid(spec, body, solid) for body, solid in zip(bodies, solids, strict=True)]
        if table is not None:
            add_solid(spec, spec.worldbody, slab("table", (2 * reach_m, 2 * reach_m), table))
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._geoms, self._shadows = [geom.id for geom in geoms], table is not None
        self._canvas = Canvas(self._model, np.zeros(3))

    def __enter__(self) -> "Renderer":
        return self

    def __exit__(self, *exception: object) -> None:
        self._canvas.close()

    def render(
        self,
        camera: Camera,
        camera_from_world: Pose,
        world_from_objects: Sequence[Pose | None],
        light: Light = _DEFAULT_LIGHT,
        noise: float = 0.0,
        seed: int = 0,
    ) -> Shot:
        """Draw each solid at its pose, or not at all for None. `camera` needs its size. `noise` is in grey levels."""
        for index, (geom, pose) in enumerate(zip(self._geoms, world_from_objects, strict=True)):
            self._model.geom_group[geom] = _HIDDEN_GROUP if pose is None else 0
            if pose is not None:
                self._data.mocap_pos[index], self._data.mocap_quat[index] = pose[:3, 3], quaternion(pose)
        mujoco.mj_kinematics(self._model, self._data)
        image = self._canvas.picture(self._data, camera, camera_from_world, light, self._shadows)
        labels = self._canvas.labels(self._data, camera, camera_from_world)
        truths = [
            _truth(solid, camera, camera_from_world @ pose, labels == geom)
            for solid, geom, pose in zip(self.solids, self._geoms, world_from_objects, strict=True)
            if pose is not None
        ]
        return Shot(add_noise(image, noise, np.random.default_rng(seed)), truths)


def _truth(solid: Solid, camera: Camera, pose: Pose, mask: Array) -> Truth:
    pixels = camera.project(transform(solid.vertices, pose))
    (x, y), (width, height) = (pixels.min(axis=0) + 0.5).tolist(), np.ptp(pixels, axis=0).tolist()
    return Truth(solid.name, pose, (x, y, width, height), mask)
