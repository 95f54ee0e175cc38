"""What both simulators share: the cell's description, its pictures, its objects, and how they are driven."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol
from xml.etree import ElementTree

import numpy as np

from turnsight.cell.robot import Positions, Robot
from turnsight.cell.zoom import Zoom
from turnsight.mat import sheet
from turnsight.sim import objects, textures
from turnsight.sim.mesh_file import read_solid
from turnsight.sim.optics import Light
from turnsight.sim.placing import scatter, upright
from turnsight.sim.settings import Simulation
from turnsight.sim.solid import Solid, disc, slab
from turnsight_imaging.arrays import Image, Pose
from turnsight_imaging.camera import Camera
from turnsight_imaging.pictures import as_bgr
from turnsight_imaging.rigid import rigid

CELL_URDF = Path(__file__).with_name("cell.urdf")
BENCH, TABLE_TOP, GRIPPER = "bench", "table_top", "gripper"
FINGERS = ("left_finger_joint", "right_finger_joint")
MAX_FORCE_N = 40.0
_PAPER_M = 0.0001
BACKDROP = (150, 150, 145)
# From the camera's side of the turntable, but not from behind the arm, whose shadow would fall there.
_USUAL_LIGHT = Light(azimuth_deg=-35, elevation_deg=55)
# The half sizes of the region that objects are scattered in, and the gap between them: packed, and for picking.
_PACKED, _LOOSE = ((0.16, 0.13), 0.01), ((0.19, 0.15), 0.04)


@dataclass(frozen=True, eq=False)
class Placement:
    """A solid that is fixed to a link, at `pose` in that link's frame."""

    solid: Solid
    link: str
    pose: Pose


@dataclass(frozen=True)
class Scene:
    """The objects in the cell, and its light. `loose` objects on the bench obey gravity and the gripper."""

    placements: list[Placement] = field(default_factory=list)
    light: Light = _USUAL_LIGHT
    loose: bool = False


@dataclass(frozen=True, eq=False)
class Moment:
    """One frame, before the sensor's noise, with the joints' positions and the loose objects' poses on the bench."""

    stamp_ns: int
    positions: dict[str, float]
    image: Image
    loose_poses: list[Pose] = field(default_factory=list)


class World(Protocol):
    """A simulator. It is made from a `Cell` and the joints' first positions."""

    def arrange(self, scene: Scene) -> None:
        """Replace the objects and the light."""

    def advance(self, targets: Positions, grip_n: float = MAX_FORCE_N) -> Moment:
        """Drive the joints to these positions, the fingers with at most this force, and go on to the next frame."""

    def close(self) -> None:
        """Free all that it holds."""


class Cell:
    """A simulated cell's description and lens."""

    def __init__(self, settings: Simulation, urdf: str, zoom: Zoom) -> None:
        self.settings, self.urdf, self.robot, self.zoom = settings, urdf, Robot(urdf), zoom
        self.period_ns = round(1e9 / settings.rate_hz)

    def start_positions(self) -> dict[str, float]:
        """Where each moving joint starts."""
        given = dict(zip(self.robot.moving(self.settings.camera_frame), self.settings.start_positions, strict=False))
        moving = [joint for joint in self.robot.joints.values() if joint.moves]
        return {each.name: float(np.clip(given.get(each.name, 0), each.lower, each.upper)) for each in moving}

    def camera(self, positions: Positions) -> Camera:
        """The true calibration."""
        return self.zoom.camera(positions.get(self.settings.zoom_joint, 0.0))

    def description(self) -> ElementTree.Element:
        """The URDF with a nominal mass in each link, without which both simulators drop it."""
        tree = ElementTree.fromstring(self.urdf)
        nominal = (
            '<inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>'
        )
        for link in tree.findall("link"):
            if link.find("inertial") is None and link.get("name") != "world":
                link.append(ElementTree.fromstring(nominal))
        return tree

    def decor(self) -> list[Placement]:
        """The pictures on the table and the turntable, which a URDF can't hold."""
        rng = np.random.default_rng(0)
        tops = {
            TABLE_TOP: slab("table", (1.9, 2.4), textures.mottled((125, 160, 190), rng, grain=5)),
            self.settings.object_frame: disc("plate", 0.13, textures.mottled((135, 140, 75), rng, contrast=10)),
        }
        return [Placement(solid, link, np.eye(4)) for link, solid in tops.items() if link in self.robot.links]

    def scene(
        self,
        turntable: str,
        bench: list[str],
        seed: int,
        vary_light: bool,
        mesh_size_m: float = 0.0,
        loose: bool = False,
    ) -> Scene:
        """One object in the middle of the turntable, and others scattered on the bench."""
        rng, solids = np.random.default_rng(seed), [find_solid(name, mesh_size_m) for name in bench]
        poses = scatter(solids, rng, *(_LOOSE if loose else _PACKED))
        placements = [Placement(solid, BENCH, pose) for solid, pose in zip(solids, poses, strict=True)]
        if turntable == "mat":
            printed = slab(
                "mat",
                (sheet.SIZE_MM[0] / 1000, sheet.SIZE_MM[1] / 1000),
                as_bgr(np.kron(sheet.pattern(), np.ones((6, 6), np.uint8))),
            )
            placements.insert(0, Placement(printed, self.settings.object_frame, rigid(np.eye(3), (0, 0, _PAPER_M))))
        elif turntable:
            solid = find_solid(turntable, mesh_size_m)
            placements.insert(0, Placement(solid, self.settings.object_frame, upright(solid)))
        for link in (*(placement.link for placement in placements), *[GRIPPER] * loose):
            self.robot.chain(link)
        return Scene(placements, Light.random(rng) if vary_light else _USUAL_LIGHT, loose)


def find_solid(name: str, mesh_size_m: float = 0.0) -> Solid:
    """A shipped object, or a mesh file, scaled to a longest side unless that is 0."""
    if not Path(name).suffix:
        return objects.generate(name)
    path = Path(name).expanduser()
    return _scaled_mesh(path, path.stat().st_mtime_ns if path.is_file() else 0, mesh_size_m)


@lru_cache(maxsize=32)
def _scaled_mesh(path: Path, version: int, mesh_size_m: float) -> Solid:
    solid = read_solid(path)
    scale = mesh_size_m / np.ptp(solid.vertices, axis=0).max() if mesh_size_m > 0 else 1
    return replace(solid, vertices=solid.vertices * scale)
