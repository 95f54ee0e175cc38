"""A recognition operator: a GBF network over filtered windows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbf_recognition.background import Background
from gbf_recognition.filters import Filter
from gbf_recognition.network import Network
from turnsight_imaging.arrays import Array
from turnsight_imaging.rigid import unit

TONE_WEIGHT = 2.0
"""How much the object's own colours count beside its shape. More rejects more clutter, and minds the light more."""


@dataclass(frozen=True, eq=False)
class Operator:
    """Tells how well windows show one object.

    Attributes:
        filter: The filter step.
        background: The clutter that distances are measured against.
        patterns: (M, cells, cells, channels): the typical patterns.
        covers: (M, cells, cells): the share of each cell that the object covers in them.
        circles: (M, 3): x, y and radius of what each shows, in radii of the whole object's circle.
        supports: (M,): their Gaussians' σ.
        weights: (M,): their combination factors.
    """

    filter: Filter
    background: Background
    patterns: Array
    covers: Array
    circles: Array
    supports: Array
    weights: Array

    @cached_property
    def network(self) -> Network:
        """The network, which takes `vectors`."""
        centres = vectors(self.patterns.astype(np.float32), self.filter, self.background)
        return Network(centres, self.supports, self.weights, tone_emphasis(self.covers, self.filter))

    def respond(self, patterns: Array) -> Array:
        """(N,): the recognition values of patterns, near 1 on the object and near 0 elsewhere."""
        return self.network.respond(vectors(patterns, self.filter, self.background))


def vectors(patterns: Array, filter_: Filter, background: Background) -> Array:
    """(N, D): patterns whitened and scaled to length 1, followed by their cells' tones as they are."""
    tones = patterns[..., patterns.shape[-1] - filter_.tones :]
    return np.hstack([unit(background.whiten(patterns)), tones.reshape(len(patterns), -1)])


def tone_emphasis(covers: Array, filter_: Filter) -> Array:
    """(M, cells² tones): each centre compares tones only where its object surely is."""
    inside = covers.reshape(len(covers), -1).astype(np.float32) ** 4 + 1e-9
    return np.repeat(TONE_WEIGHT * inside / inside.sum(1, keepdims=True), filter_.tones, axis=1)
