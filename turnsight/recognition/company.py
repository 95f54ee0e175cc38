"""Objects keep company: most of those in a scene stand as they were taught, on one surface.

That can't show that an object is there, but it helps to choose between poor guesses at where it is.
"""

from collections.abc import Sequence

import numpy as np

from turnsight.recognition.hypothesis import Hypothesis
from turnsight_imaging.arrays import Array

# Standard deviations between two objects on one surface: of their up axes, and of their heights in distances.
_TILT, _STEP = np.radians(25), 0.15
# A hypothesis vouches for a surface as far as it scores above the first. The second keeps weak ones from doing so.
_DOUBTFUL_SCORE, _DOUBT = 0.25, 0.05


def company(hypotheses: Sequence[Hypothesis]) -> Array:
    """(N,): how well each stands on one surface with the other models' best hypotheses, from 0 to 1."""
    bests = {each.model: at for at, each in sorted(enumerate(hypotheses), key=lambda pair: pair[1].score)}
    floors = {model: model.mesh.vertices[:, 2].min() for model in bests if model.mesh is not None}
    if len(floors) < 2:
        return np.zeros(len(hypotheses))
    witnesses = [bests[model] for model in floors]
    poses = np.array([each.estimate.pose for each in hypotheses])
    ups = poses[:, :3, 2]
    # A model with no shape has no foot, and is left out.
    feet = poses[:, :3, 3] + ups * np.array([[floors.get(each.model, np.nan)] for each in hypotheses])
    tilts = np.linalg.norm(ups[:, None] - ups[witnesses], axis=-1)
    steps = np.einsum("nwi,nwi->nw", feet[:, None] - feet[witnesses], (ups[:, None] + ups[witnesses]) / 2)
    steps /= np.linalg.norm(feet[witnesses], axis=-1)
    likeness = np.nan_to_num(np.exp(-((tilts / _TILT) ** 2 + (steps / _STEP) ** 2) / 2))
    weights = np.array([[each.model is not model for model in floors] for each in hypotheses], float)
    weights *= [max(hypotheses[at].score - _DOUBTFUL_SCORE, 0) for at in witnesses]
    return np.asarray((likeness * weights).sum(1) / (weights.sum(1) + _DOUBT))
