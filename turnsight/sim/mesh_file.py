"""Reading a user's mesh file as a solid."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import trimesh

from turnsight.sim import textures
from turnsight.sim.solid import Solid
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.errors import Error

MAX_BYTES = 300_000_000
MAX_FACES = 2_000_000
_MAX_TEXTURE_PX = 2048
_UNPAINTED = (170, 170, 170)
_METRES_PER = {".m": 1.0, ".cm": 0.01, ".mm": 0.001, ".in": 0.0254}
# Most formats hold no unit. Nobody grasps a 2 mm or a 20 m part, so outside this range the length tells it.
_UNCLEAR_LENGTHS = (2, 20)


def read_solid(path: Path) -> Solid:
    """The mesh in its own frame, with its texture or colours, converted to metres."""
    if not path.is_file():
        raise Error(f"{path} is not a file: give the path of a mesh.")
    if path.stat().st_size > MAX_BYTES:
        raise Error(f"{path} is past the limit of {MAX_BYTES // 10**6} MB: simplify the mesh.")
    missing: list[str] = []
    try:
        mesh = trimesh.load(path, force="mesh", process=False, resolver=_resolver(path, missing))
    except Exception as error:  # each of trimesh's readers fails in its own ways
        raise Error(f"{path} can't be read as a mesh ({error}): export it again as OBJ, PLY, STL or GLB.") from error
    if missing:
        raise Error(f"{path} needs {missing[0]} for its colours, which is missing: put it in the mesh's folder.")
    if not 0 < len(getattr(mesh, "faces", ())) <= MAX_FACES or not np.isfinite(mesh.vertices).all() or not mesh.area:
        raise Error(f"{path} holds no surface of 1 to {MAX_FACES:,} triangles: export it again as one.")
    # Corners that a file repeats must be one vertex, or curved surfaces are shaded as facets.
    vertices, merged = np.unique(mesh.vertices, axis=0, return_inverse=True)
    scale = _metres_per_unit(path, float(mesh.extents.max()))
    return Solid(path.name.split(".")[0], vertices * scale, merged.ravel()[mesh.faces], *_paint(mesh))


def _resolver(path: Path, missing: list[str]) -> Any:
    """Reads the files that a mesh names, and notes the absent ones, which trimesh would silently paint grey."""

    class Noting(trimesh.resolvers.FilePathResolver):  # type: ignore[misc]
        def get(self, name: str) -> Any:
            try:
                return super().get(name.replace("\\", "/"))
            except (OSError, ValueError):
                missing.append(name)
                raise

    return Noting(str(path))


def _metres_per_unit(path: Path, length: float) -> float:
    if stated := _METRES_PER.get(Path(path.stem).suffix.lower()):
        return stated
    if _UNCLEAR_LENGTHS[0] < length < _UNCLEAR_LENGTHS[1]:
        raise Error(
            f"{path} is {length:.3g} units long, which could be of any unit: put mm, cm, in or m in its name, "
            f"as in {path.stem}.cm{path.suffix}."
        )
    return 1.0 if length <= _UNCLEAR_LENGTHS[0] else 0.001


def _paint(mesh: Any) -> tuple[Array, Image]:
    """Each corner's place (F, 3, 2) in a texture, and that texture."""
    visual, count = mesh.visual, len(mesh.faces)
    if visual.kind == "texture":
        image = getattr(visual.material, "image", None) or getattr(visual.material, "baseColorTexture", None)
        if image is None or visual.uv is None:
            return np.zeros((count, 3, 2)), textures.plain(tuple(visual.material.main_color[2::-1]))
        image.thumbnail((_MAX_TEXTURE_PX, _MAX_TEXTURE_PX))
        return visual.uv[mesh.faces] * (1, -1) + (0, 1), cv2.cvtColor(np.array(image.convert("RGB")), cv2.COLOR_RGB2BGR)
    if visual.kind is None:
        return np.zeros((count, 3, 2)), textures.plain(_UNPAINTED)
    # MuJoCo draws no vertex colours, so each face gets a texel of its own.
    side = int(np.ceil(count**0.5))
    texels = (np.stack(np.divmod(np.arange(count), side)[::-1], axis=-1) + 0.5) / side
    return texels[:, None].repeat(3, axis=1), np.resize(visual.face_colors[:, 2::-1], (side, side, 3))
