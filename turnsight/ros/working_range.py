"""How large the models can look from a working distance."""

from collections.abc import Collection

import numpy as np

from turnsight import Camera, Model
from turnsight.ros.settings import NodeSearch
from turnsight.settings import Search

# Perspective and roll change a box by up to this factor from what the object's extents give.
_MARGIN = 1.5


def narrowed(wanted: NodeSearch, models: Collection[Model], camera: Camera | None) -> Search:
    """The search, less the sizes that no model can have. Without a metric scale, that is none."""
    values = {name: getattr(wanted, name) for name in Search.declared()}
    meshes = [model.mesh for model in models if model.metric and model.mesh is not None]
    if camera is not None and meshes and len(meshes) == len(models):
        extents = np.sort([np.ptp(mesh.vertices, axis=0) for mesh in meshes])
        # Seen end on, an object's box is as long as its middle extent.
        smallest = camera.focal_px * extents[:, 1].min() / wanted.max_distance_m / _MARGIN
        largest = camera.focal_px * extents[:, 2].max() / wanted.min_distance_m * _MARGIN
        limits = wanted.min_size_px, wanted.max_size_px or Search.declared()["max_size_px"].high
        values["min_size_px"], values["max_size_px"] = np.clip([smallest, largest], *limits).round().tolist()
    return Search(**values)
