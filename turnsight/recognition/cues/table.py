"""The cue of the table: it draws an object that nearly rests on it onto a stable side."""

from collections.abc import Sequence

import numpy as np

from turnsight.recognition.hypothesis import Hypothesis
from turnsight.recognition.table import HEIGHT, RESTING, TILT, Table
from turnsight_imaging.arrays import Array
from turnsight_imaging.rigid import cross_matrix
from view_bubbles.motions import Motions


class OnTable:
    """The table's pull on B hypotheses, whose models have a shape."""

    def __init__(self, table: Table, hypotheses: Sequence[Hypothesis], motions: Motions) -> None:
        self._misfits = np.array([table.misfit(each.model, each.estimate) for each in hypotheses])
        shifts, turns = np.split(motions.twists(), 2, axis=-1)
        rising = shifts @ table.up[:, None] / (HEIGHT * motions.distances[:, None, None])
        self._jacobian = np.concatenate([turns @ cross_matrix(table.up) / TILT, rising], axis=-1)

    def pull(self, motion: Array) -> tuple[Array, Array]:
        """After motions (B, 6): the information matrices (B, 6, 6), and the gradients (B, 6, 1)."""
        misfits = self._misfits + (motion[:, None] @ self._jacobian)[:, 0]
        weights = (1 + np.square(misfits).sum(1) / RESTING**2) ** -6
        weighted = self._jacobian * weights[:, None, None]
        return weighted @ self._jacobian.swapaxes(1, 2), -weighted @ misfits[..., None]
