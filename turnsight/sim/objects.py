"""The generated objects that the simulators ship. Each is about 10 cm long, with its origin at its box's centre."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import numpy as np
import trimesh
from trimesh import Trimesh

from turnsight.model.shape import Symmetries
from turnsight.sim import textures
from turnsight.sim.solid import Solid
from turnsight.sim.textures import Colour
from turnsight_imaging.arrays import Array
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import rigid, rotation_about

Millimetres = tuple[float, float, float]


def _prism(outline: Sequence[tuple[float, float]], depth: float, y: float = 0) -> Trimesh:
    """A convex outline in x and z, drawn out along y."""
    return trimesh.convex.convex_hull([(x, y + side * depth / 2, z) for (x, z), side in product(outline, (-1, 1))])


def _box(size: Millimetres, centre: Millimetres = (0, 0, 0)) -> Trimesh:
    return trimesh.creation.box(size, rigid(np.eye(3), centre))


def _turned(*profile: tuple[float, float], at: Millimetres = (0, 0, 0)) -> Trimesh:
    """A profile of (radius, height), turned about z and closed at both ends."""
    closed = np.array([(0, profile[0][1]), *profile, (0, profile[-1][1])])
    return trimesh.creation.revolve(closed, sections=64, transform=rigid(np.eye(3), at))


def _egg(radii: Millimetres, centre: Millimetres) -> Trimesh:
    ball = trimesh.creation.icosphere(3)
    return Trimesh(ball.vertices * radii + centre, ball.faces)


def _mug() -> list[Trimesh]:
    handle = [_box((24, 12, 9), (46, 0, 68)), _box((24, 12, 9), (46, 0, 22)), _box((9, 12, 55), (62.5, 0, 45))]
    return [_turned((32, 0), (36, 6), (36, 85), (32, 85), (31, 8)), *handle]


def _duck() -> list[Trimesh]:
    beak, tail = _egg((14, 10, 4), (46, 0, 60)), _egg((16, 11, 13), (-40, 0, 40))
    return [_turned((24, 0), (26, 12)), _egg((44, 31, 26), (0, 0, 27)), _egg((21, 20, 20), (20, 0, 63)), beak, tail]


def _bracket() -> list[Trimesh]:
    rib = _prism([(-33, 14), (10, 14), (-33, 58)], 10, y=-14)
    return [
        _box((90, 56, 14), (0, 0, 7)),
        _box((12, 56, 56), (-39, 0, 42)),
        rib,
        _turned((11, 14), (11, 36), at=(26, 10, 0)),
    ]


def _clamp() -> list[Trimesh]:
    jaws = [_box((22, 44, 48), (-39, 0, 44)), _prism([(18, 20), (50, 20), (34, 48), (18, 48)], 44)]
    return [_box((100, 44, 20), (0, 0, 10)), *jaws, _box((24, 18, 14), (-16, 13, 61))]


# Each object's parts in millimetres, and its ground colour.
_PRINTED: dict[str, tuple[Callable[[], list[Trimesh]], Colour]] = {
    "carton": (lambda: [_box((76, 42, 108))], (40, 60, 205)),
    "tin": (lambda: [_turned((33, 0), (33, 96))], (190, 110, 30)),
    "duck": (_duck, (40, 200, 240)),
    "mug": (_mug, (225, 225, 220)),
    "bottle": (lambda: [_turned((27, 0), (27, 72), (23, 84), (12, 98), (12, 118))], (70, 150, 50)),
    "milk": (lambda: [_prism([(-28, 0), (28, 0), (28, 82), (0, 108), (-28, 82)], 56)], (230, 200, 150)),
    "wedge": (lambda: [_prism([(-50, 0), (50, 0), (50, 14), (-28, 66), (-50, 66)], 52)], (30, 130, 240)),
    "tub": (lambda: [_turned((29, 0), (38, 58), (40, 58), (40, 68))], (160, 70, 140)),
}
_PLAIN: dict[str, tuple[Callable[[], list[Trimesh]], Colour]] = {
    "bracket": (_bracket, (190, 120, 60)),
    "clamp": (_clamp, (50, 110, 220)),
    "plain_can": (lambda: [_turned((30, 0), (30, 90))], (90, 170, 90)),
    "plain_box": (lambda: [_box((90, 56, 40))], (80, 80, 190)),
}
_HALF_TURNS = rigid(rotation_about(np.pi * np.eye(3)), (0, 0, 0))
_SYMMETRIES = {"plain_can": Symmetries(_HALF_TURNS[:1], np.eye(3)[2:]), "plain_box": Symmetries(_HALF_TURNS)}

PRINTED = tuple(_PRINTED)
PLAIN = tuple(_PLAIN)
NAMES = PRINTED + PLAIN


@cache
def generate(name: str) -> Solid:
    """The shipped object of this name. It is the same every time."""
    if name not in NAMES:
        raise Error(f"No object is called {name!r}: give a mesh file, or one of {', '.join(NAMES)}.")
    make_parts, colour = (_PRINTED | _PLAIN)[name]
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    texture = textures.printed(colour, rng) if name in PRINTED else textures.plain(colour)
    parts = make_parts()
    whole = trimesh.util.concatenate(parts)
    vertices = (whole.vertices - whole.bounds.mean(axis=0)) / 1000
    uv = np.concatenate([_wrap(part, whole.bounds) for part in parts])
    return Solid(name, vertices, np.array(whole.faces), uv, texture, _SYMMETRIES.get(name, Symmetries()))


def _wrap(part: Trimesh, bounds: Array) -> Array:
    """Wrap the texture's upper half round the sides like a label, and lay its lower quarters on top and bottom."""
    corners = part.triangles - part.bounds.mean(axis=0)
    x, y, z = np.moveaxis((part.triangles - bounds[0]) / np.ptp(bounds, axis=0), -1, 0)
    turn = np.arctan2(corners[..., 1], corners[..., 0]) / (2 * np.pi)
    turn -= np.round(turn - turn[:, :1])
    upward = part.face_normals[:, 2, None, None]
    lids = np.stack([x / 2, 1 - y / 2], axis=-1) + (upward < 0) * np.array([0.5, 0])
    return np.where(abs(upward) > 0.75, lids, np.stack([turn, (1 - z) / 2], axis=-1))
