"""Drawing a MuJoCo model through a Turnsight camera. Everything else here gets `mujoco` from this module."""

import os
import sys
from typing import Any

import cv2
import numpy as np

from turnsight.sim.optics import Light, lens_of
from turnsight.sim.solid import Solid
from turnsight.sim.textures import Colour
from turnsight_imaging.arrays import Array, Image, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import direction, inverse

# MuJoCo picks its OpenGL when it is imported, and its own choice needs a screen.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")

import mujoco

__all__ = ["Canvas", "add_solid", "mujoco", "prepare", "quaternion"]

# The share of the room's light that comes from the far side. Without it, shaded faces of a plain part look alike.
_FILL = 0.3
# The shadow map shares the camera's depth range, and its bias grows with it. A short one speckles lit surfaces.
_FAR_OVER_NEAR = 30_000
_NO_OPENGL = "MuJoCo can't start OpenGL ({}): install Mesa with `apt install libegl1 libegl-mesa0 libgl1-mesa-dri`."


def prepare(spec: Any, backdrop: Colour, reach_m: float) -> None:
    """Give a model its lamp and backdrop. Shadows fall within `reach_m` of the place that `Canvas` is told."""
    spec.visual.headlight.active = 0
    spec.visual.quality.offsamples, spec.visual.quality.shadowsize = 4, 2048
    spec.stat.extent, spec.visual.map.shadowclip = reach_m, 1
    spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, specular=(1, 1, 1))
    # A shadow takes away all of its light, the ambient part too, so the room's light is a second one.
    spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, specular=(0, 0, 0), castshadow=False)
    rgb = np.divide(backdrop[::-1], 255)
    flat, sky = mujoco.mjtBuiltin.mjBUILTIN_FLAT, mujoco.mjtTexture.mjTEXTURE_SKYBOX
    spec.add_texture(name="backdrop", type=sky, builtin=flat, rgb1=rgb, rgb2=rgb, width=4, height=4)


def add_solid(spec: Any, body: Any, solid: Solid) -> Any:
    """Paint a solid onto a body, and return its geom, which touches nothing."""
    name = f"solid{len(spec.meshes)}"
    height, width = solid.texture.shape[:2]
    texture = spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height, nchannel=3)
    texture.data = cv2.cvtColor(solid.texture, cv2.COLOR_BGR2RGB).tobytes()
    spec.add_material(name=name, specular=solid.gloss).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    spec.add_mesh(
        name=name,
        uservert=solid.vertices[solid.faces].ravel(),
        usernormal=solid.normals.ravel(),
        usertexcoord=solid.uv.ravel(),
        userface=np.arange(solid.faces.size),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    return body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, material=name, contype=0, conaffinity=0)


def quaternion(pose: Pose) -> Array:
    """A pose's rotation, as MuJoCo orders it."""
    wxyz = np.zeros(4)
    mujoco.mju_mat2Quat(wxyz, pose[:3, :3].flatten())
    return wxyz


class Canvas:
    """An OpenGL context for one model. Use it from one thread, and close it."""

    def __init__(self, model: Any, centre: Array) -> None:
        """`centre` is the middle of the region where shadows fall, in the world's frame."""
        self._model, self._centre = model, centre
        try:
            self._gl = mujoco.GLContext(1, 1)
            self._gl.make_current()
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except (AttributeError, ImportError, RuntimeError, mujoco.FatalError) as error:
            raise Error(_NO_OPENGL.format(error)) from error
        self._scene = mujoco.MjvScene(model, model.ngeom + 1)
        self._options = mujoco.MjvOption()

    def close(self) -> None:
        """Free the context."""
        self._gl.make_current()
        self._context.free()
        self._gl.free()

    def picture(self, data: Any, camera: Camera, camera_from_world: Pose, light: Light, shadows: bool) -> Image:
        """What the camera sees, in BGR."""
        lens = lens_of(camera)
        self._compose(data, lens.pinhole, camera_from_world)
        (lamp, room), towards = self._scene.lights[:2], direction(light.azimuth_deg, light.elevation_deg)
        lamp.pos, lamp.dir = self._centre + towards * 2 * self._model.stat.extent, -towards
        room.dir = -direction(light.azimuth_deg + 150, light.elevation_deg / 3)
        strengths = (light.lamp, light.ambient * _FILL, light.ambient * (1 - _FILL / 3))
        lamp.diffuse, room.diffuse, room.ambient = np.outer(strengths, light.tint[::-1])
        rgb = self._draw(lens.pinhole, shadows=shadows, labels=False)
        return lens.bend(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))

    def labels(self, data: Any, camera: Camera, camera_from_world: Pose) -> Array:
        """The geom (height, width) that each pixel shows, or -1."""
        lens = lens_of(camera)
        self._compose(data, lens.pinhole, camera_from_world)
        rgb = lens.bend(self._draw(lens.pinhole, shadows=False, labels=True), cv2.INTER_NEAREST)
        geoms = [-1, *(geom.objid for geom in self._scene.geoms[: self._scene.ngeom])]
        return np.asarray(np.take(geoms, rgb[..., 0] + 256 * rgb[..., 1].astype(np.int32), mode="clip"))

    def _compose(self, data: Any, pinhole: Camera, camera_from_world: Pose) -> None:
        everything = mujoco.mjtCatBit.mjCAT_STATIC | mujoco.mjtCatBit.mjCAT_DYNAMIC
        mujoco.mjv_updateScene(self._model, data, self._options, None, mujoco.MjvCamera(), everything, self._scene)
        assert pinhole.size is not None
        (fx, _, cx), (_, fy, cy), _ = pinhole.matrix
        width, height = pinhole.size
        near = self._model.stat.extent / 20
        _, down, forward, position = inverse(camera_from_world)[:3].T
        for eye in self._scene.camera:
            eye.pos, eye.forward, eye.up = position, forward, -down
            eye.frustum_near, eye.frustum_far = near, near * _FAR_OVER_NEAR
            eye.frustum_top, eye.frustum_bottom = near * (cy + 0.5) / fy, near * (cy + 0.5 - height) / fy
            eye.frustum_center, eye.frustum_width = near * ((width - 1) / 2 - cx) / fx, near * width / 2 / fx

    def _draw(self, pinhole: Camera, *, shadows: bool, labels: bool) -> Image:
        assert pinhole.size is not None
        width, height = pinhole.size
        flags, flag = self._scene.flags, mujoco.mjtRndFlag
        flags[flag.mjRND_SHADOW], flags[flag.mjRND_REFLECTION] = shadows, False
        flags[flag.mjRND_SEGMENT] = flags[flag.mjRND_IDCOLOR] = labels
        self._gl.make_current()
        if (width, height) != (self._context.offWidth, self._context.offHeight):
            mujoco.mjr_resizeOffscreen(width, height, self._context)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        viewport, rgb = mujoco.MjrRect(0, 0, width, height), np.empty((height, width, 3), np.uint8)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(rgb, None, viewport, self._context)
        return np.asarray(cv2.flip(rgb, 0))
