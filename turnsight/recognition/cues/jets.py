"""The cue of the view bubbles: Gabor jets, at the vertices of a virtual graph."""

from collections.abc import Sequence

import numpy as np

from turnsight.recognition.hypothesis import Hypothesis
from turnsight.recognition.scene import Scene
from turnsight_imaging.arrays import Array
from view_bubbles.agreement import agreement
from view_bubbles.matching import GraphMatch
from view_bubbles.motions import Motions

COARSE, MEDIUM, FINE, FINEST = 8, 16, 32, 64
"""The levels of detail, as cells a side of their graphs."""

# Below this, vertices share their pixels and so tell less. Lower finds more small objects, and more false ones.
_TELLING_RADIUS_PX = 44
# Under other light than they were taught in, jets all err the same way. Beside other cues, they count by this power
# of their agreement, which is taken to be at least the usual one in photographs.
_WORTH_POWER, _USUAL_JETS = 5, 0.35


class Jets(GraphMatch):
    """The graphs of hypotheses whose models share a camera and their colours."""

    def __init__(
        self, scene: Scene, hypotheses: Sequence[Hypothesis], motions: Motions, level: int, alone: bool
    ) -> None:
        model = hypotheses[0].model
        super().__init__(motions, scene.picture_for(model), scene.camera_for(model), level, blend=level > COARSE)
        self._radii_px = motions.radii * scene.camera_for(model).focal_px
        agreements = np.array([[[max(each.jets, _USUAL_JETS)]] for each in hypotheses])
        self._worth = np.ones_like(agreements) if alone else agreements**_WORTH_POWER

    def pull(self, motion: Array) -> tuple[Array, Array]:
        """After motions (B, 6): the information matrices (B, 6, 6), and each vertex's gradient (B, 6, N)."""
        information, gradients = super().pull(motion)
        return self._worth * information, self._worth * gradients

    def vertices(self, motion: Array) -> Array:
        """(B, 4, N): each vertex's x and y after motions (B, 6), how well it agrees, and how much it counts."""
        matches, weights = agreement(self.appearance, self.comparison)
        weights = weights * np.minimum(self._radii_px[:, None] / _TELLING_RADIUS_PX, 1)
        return np.concatenate([self.pixels(motion), np.stack([matches, weights], 1)], 1)
