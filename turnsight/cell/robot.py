"""A robot's joints, limits and forward kinematics, from its URDF."""

import copy
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from turnsight_imaging.arrays import Array, Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import rigid, rotation_about, unit

type Positions = Mapping[str, float]
"""Joint positions by name, in radians or metres."""

_MOVING = ("revolute", "continuous", "prismatic")


@dataclass(frozen=True, eq=False)
class Joint:
    """One joint, in URDF's words. `velocity` is its limit, or 0 if the URDF gives none."""

    name: str
    kind: str
    parent: str
    child: str
    origin: Pose
    axis: Array
    lower: float
    upper: float
    velocity: float

    @property
    def moves(self) -> bool:
        """Whether it has a position."""
        return self.kind in _MOVING

    def parent_from_child(self, positions: Positions) -> Pose:
        """The joint's transform at its position."""
        if not self.moves:
            return self.origin
        step = self.axis * positions[self.name]
        return self.origin @ (rigid(np.eye(3), step) if self.kind == "prismatic" else rigid(rotation_about(step), 0))


class Robot:
    """The tree of links in a URDF."""

    def __init__(self, urdf: str) -> None:
        try:
            tree = ElementTree.fromstring(urdf.strip())
            self.joints = {joint.name: joint for joint in map(_joint, tree.findall("joint"))}
            self.links = [link.attrib["name"] for link in tree.findall("link")]
            self._above = {joint.child: joint for joint in self.joints.values()}
            (self.root,) = set(self.links) - set(self._above)
        except (ElementTree.ParseError, KeyError, ValueError) as error:
            raise Error(f"The robot description is not a URDF with one root ({error}): run check_urdf on it.") from None

    def with_origins(self, origins: Mapping[str, Pose]) -> "Robot":
        """A copy with these joints moved."""
        moved = copy.copy(self)
        moved.joints = self.joints | {name: replace(self.joints[name], origin=pose) for name, pose in origins.items()}
        moved._above = {joint.child: joint for joint in moved.joints.values()}
        return moved

    def chain(self, link: str) -> list[Joint]:
        """The joints from the root to a link."""
        if link not in self.links:
            raise Error(f"The robot description has no link {link!r}: add it, or name one of {', '.join(self.links)}.")
        joints: list[Joint] = []
        while link in self._above:
            joints.insert(0, self._above[link])
            link = joints[0].parent
            if len(joints) > len(self.joints):
                raise Error(f"The robot description has a loop through {link!r}: run check_urdf on it.")
        return joints

    def moving(self, link: str) -> list[str]:
        """The names of the joints that move a link, from the root on."""
        return [joint.name for joint in self.chain(link) if joint.moves]

    def poses(self, link: str, positions: Positions) -> Array:
        """Root from link (N, 4, 4), for each link from the root to this one."""
        poses = [np.eye(4)]
        for joint in self.chain(link):
            poses.append(poses[-1] @ joint.parent_from_child(positions))
        return np.array(poses)

    def pose(self, link: str, positions: Positions) -> Pose:
        """Root from link."""
        return np.asarray(self.poses(link, positions)[-1])


def origin_attributes(origin: Pose) -> dict[str, str]:
    """A joint's origin as URDF writes it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # The angles are right all the same.
        angles = Rotation.from_matrix(origin[:3, :3]).as_euler("xyz")
    return {name: " ".join(f"{x:.7f}" for x in row) for name, row in (("xyz", origin[:3, 3]), ("rpy", angles))}


def urdf_with_origins(urdf: str, origins: Mapping[str, Pose]) -> str:
    """The same description, with these joints moved."""
    tree = ElementTree.fromstring(urdf.strip())
    for joint in tree.findall("joint"):
        if (name := joint.attrib["name"]) in origins:
            joint[:] = [child for child in joint if child.tag != "origin"]
            ElementTree.SubElement(joint, "origin", origin_attributes(origins[name]))
    return ElementTree.tostring(tree, encoding="unicode")


def _joint(element: ElementTree.Element) -> Joint:
    children = {child.tag: child.attrib for child in element}

    def numbers(tag: str, name: str, default: str) -> list[float]:
        return [float(word) for word in children.get(tag, {}).get(name, default).split()]

    kind = element.attrib["type"]
    origin = rigid(
        Rotation.from_euler("xyz", numbers("origin", "rpy", "0 0 0")).as_matrix(), numbers("origin", "xyz", "0")
    )
    (lower,), (upper,), (velocity,) = (numbers("limit", name, "0") for name in ("lower", "upper", "velocity"))
    if kind == "continuous":
        lower, upper = -math.inf, math.inf
    parent, child, axis = (
        children["parent"]["link"],
        children["child"]["link"],
        np.array(numbers("axis", "xyz", "1 0 0")),
    )
    return Joint(element.attrib["name"], kind, parent, child, origin, unit(axis), lower, upper, velocity)
