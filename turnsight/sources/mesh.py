"""A mesh file as a source of teaching views."""

from pathlib import Path

import numpy as np

from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress, silent
from turnsight_imaging.rigid import look_at, rigid, spiral
from turnsight_imaging.view import View

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".off", ".ply", ".stl")

# A model serves any camera, so the mesh is drawn for one that it fills. The views are about 18 degrees apart.
_CAMERA = Camera.centred(700, 256, 256)
_DISTANCE_IN_RADII = 6
_VIEW_COUNT = 128
_BACKDROP = (110, 110, 110)


def mesh_views(path: Path, progress: Progress = silent) -> list[View]:
    """Views from all round the mesh, below as well as above, in the mesh's own frame."""
    try:
        from turnsight.sim.mesh_file import read_solid
        from turnsight.sim.scenes import studio_views
    except ModuleNotFoundError as error:
        raise Error(f"Drawing {path} needs {error.name}: install Turnsight with its `sim` extra.") from error

    solid = read_solid(path)
    centre = (solid.vertices.min(axis=0) + solid.vertices.max(axis=0)) / 2
    distance_m = _DISTANCE_IN_RADII * np.linalg.norm(solid.vertices - centre, axis=1).max()
    poses = [
        look_at(turn, rise, distance_m) @ rigid(np.eye(3), -centre) for turn, rise in np.transpose(spiral(_VIEW_COUNT))
    ]
    return studio_views(solid, _CAMERA, poses, _BACKDROP, progress)
