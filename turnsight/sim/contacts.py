"""Contact physics between the gripper, the table and the loose objects on it. Nothing is ever attached."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import trimesh

from turnsight.sim.canvas import mujoco, quaternion
from turnsight.sim.solid import Solid
from turnsight.sim.world import FINGERS, GRIPPER, MAX_FORCE_N
from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.rigid import rigid

FRICTION = 0.8
_DENSITY_KG_M3 = 700
_STEP_S = 0.002
_FINGER_SPEED_M_S = 0.05
_SETTLE_S = 1.5


class Contacts:
    """The objects, and a gripper that is pulled along with the arm's flange by a stiff spring."""

    def __init__(
        self, cell_spec: Any, solids: Sequence[Solid], poses: Sequence[Pose], gripper: Pose, opening_m: float
    ) -> None:
        """`cell_spec` gives the gripper's shape. The poses are in the world's frame."""
        spec = mujoco.MjSpec()
        spec.option.timestep, spec.option.impratio, spec.option.noslip_iterations = _STEP_S, 10, 3
        spec.option.cone, spec.option.integrator = (
            mujoco.mjtCone.mjCONE_ELLIPTIC,
            mujoco.mjtIntegrator.mjINT_IMPLICITFAST,
        )
        spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
        # The second number is the friction against twisting, for a contact patch of a few millimetres.
        spec.default.geom.friction, spec.default.geom.condim = (FRICTION, 0.004, 0), 4
        spec.default.geom.solref = (2 * _STEP_S, 1)
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), conaffinity=3)
        _add_gripper(spec, cell_spec, gripper)
        for number, (solid, pose) in enumerate(zip(solids, poses, strict=True)):
            body = spec.worldbody.add_body(name=f"object{number}", pos=pose[:3, 3], quat=quaternion(pose))
            body.add_freejoint()
            for piece in _convex_pieces(solid):
                mesh = spec.add_mesh(name=f"piece{len(spec.meshes)}", uservert=piece.ravel())
                body.add_geom(
                    type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name, density=_DENSITY_KG_M3, conaffinity=3
                )
        self._model = spec.compile()
        self._data, self._count = mujoco.MjData(self._model), len(solids)
        self._data.ctrl[0] = opening_m
        for name in FINGERS:
            self._data.joint(name).qpos = opening_m / 2
        self.advance(gripper, opening_m, MAX_FORCE_N, _SETTLE_S)

    def advance(self, gripper: Pose, opening_m: float, force_n: float, seconds: float) -> None:
        """Bring the gripper to a pose at an even speed, while its fingers press towards an opening."""
        data, end = self._data, quaternion(gripper)
        start, start_position = data.mocap_quat[0].copy(), data.mocap_pos[0].copy()
        end *= np.copysign(1, start @ end)
        self._model.actuator_forcerange[0] = -force_n, force_n
        reach_m = 2 * _FINGER_SPEED_M_S * _STEP_S
        for share in np.linspace(0, 1, 1 + max(round(seconds / _STEP_S), 1))[1:]:
            data.mocap_pos[0] = start_position + share * (gripper[:3, 3] - start_position)
            data.mocap_quat[0] = start + share * (end - start)
            data.ctrl[0] += min(max(opening_m - data.ctrl[0], -reach_m), reach_m)
            mujoco.mj_step(self._model, data)

    @property
    def fingers_m(self) -> dict[str, float]:
        """Each finger joint's position."""
        return {name: float(self._data.joint(name).qpos[0]) for name in FINGERS}

    @property
    def poses(self) -> list[Pose]:
        """World from object."""
        bodies = [self._data.body(f"object{number}") for number in range(self._count)]
        return [rigid(body.xmat.reshape(3, 3), body.xpos) for body in bodies]


def _add_gripper(spec: Any, cell_spec: Any, pose: Pose) -> None:
    def copy_boxes(source: Any, body: Any) -> None:
        for geom in source.geoms:
            body.add_geom(type=geom.type, size=geom.size, pos=geom.pos, contype=2, conaffinity=0)

    place, source = {"pos": pose[:3, 3], "quat": quaternion(pose)}, cell_spec.body(GRIPPER)
    spec.worldbody.add_body(mocap=True, **place).add_site(name="flange")
    palm = spec.worldbody.add_body(gravcomp=1, **place)
    palm.add_site(name="palm")
    palm.add_freejoint()
    copy_boxes(source, palm)
    stiff = {"solref": (2 * _STEP_S, 1), "solimp": (0.99, 0.99, 0.001, 0.5, 2)}
    spec.add_equality(
        type=mujoco.mjtEq.mjEQ_WELD, objtype=mujoco.mjtObj.mjOBJ_SITE, name1="flange", name2="palm", **stiff
    )
    gap = spec.add_tendon(name="gap")
    for name in FINGERS:
        joint = cell_spec.joint(name)
        finger = palm.add_body(pos=joint.parent.pos, gravcomp=1)
        finger.add_joint(name=name, type=joint.type, axis=joint.axis, range=joint.range, damping=100, armature=1)
        copy_boxes(joint.parent, finger)
        gap.wrap_joint(name, 1)
    coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=FINGERS[0], name2=FINGERS[1], **stiff)
    coupling.data[:5] = 0, 1, 0, 0, 0
    spec.add_actuator(trntype=mujoco.mjtTrn.mjTRN_TENDON, target="gap", forcerange=(-1, 1)).set_to_position(kp=10_000)


@lru_cache(maxsize=64)
def _convex_pieces(solid: Solid) -> list[Array]:
    """MuJoCo collides only convex shapes. These follow the surface to about a millimetre."""
    mesh = trimesh.Trimesh(solid.vertices, solid.faces, process=False)
    pieces = trimesh.decomposition.convex_decomposition(mesh, maxConvexHulls=24, maxRecursionDepth=6, asyncACD=False)
    return [piece["vertices"] for piece in pieces]
