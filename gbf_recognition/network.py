"""The GBF network: a weighted sum of Gaussians around typical patterns (Pauli's equations 3 to 5)."""

from dataclasses import dataclass

import numpy as np

from turnsight_imaging.arrays import Array


@dataclass(frozen=True, eq=False)
class Network:
    """A recognition function of vectors with D entries.

    Attributes:
        centres: (M, D): the typical patterns.
        supports: (M,): each Gaussian's σ.
        weights: (M,): the combination factors.
        emphasis: (M, T): how much each of the last T entries counts for each centre. The rest count 1.
    """

    centres: Array
    supports: Array
    weights: Array
    emphasis: Array | None = None

    def similarities(self, patterns: Array) -> Array:
        """(N, M): every Gaussian's value for patterns (N, D)."""
        return gaussians(squared_distances(patterns, self.centres, self.emphasis), self.supports)

    def respond(self, patterns: Array) -> Array:
        """(N,): the recognition values of patterns (N, D)."""
        return np.asarray(self.similarities(patterns) @ self.weights)


def squared_distances(patterns: Array, centres: Array, emphasis: Array | None = None) -> Array:
    """(N, M): ‖p − c‖² for every pair, as ‖p‖² − 2p·c + ‖c‖², which is a matrix product."""
    plain = patterns.shape[1] - (0 if emphasis is None else emphasis.shape[1])
    p, c = patterns[:, :plain], centres[:, :plain]
    squared = np.einsum("nd,nd->n", p, p)[:, None] - 2 * (p @ c.T) + np.einsum("md,md->m", c, c)
    if emphasis is not None:
        p, c = patterns[:, plain:], centres[:, plain:]
        squared += (p * p) @ emphasis.T - 2 * (p @ (emphasis * c).T) + (emphasis * c * c).sum(1)
    return np.asarray(np.maximum(squared, 0))


def gaussians(squared: Array, supports: Array) -> Array:
    """Equation 3, for squared distances (N, M) and supports (M,)."""
    return np.asarray(np.exp(squared / (-2 * supports**2)))


def combination_factors(similarities: Array, targets: Array, regularisation: float = 0.0) -> Array:
    """The weights w that minimise ‖Aw − h‖² + λ‖w‖². With λ = 0 this is equation 5, the pseudo-inverse.

    AᵀA is ill-conditioned at large support, so it is solved in double precision and never with quite no ridge.
    """
    rows = similarities.astype(float)
    normal = rows.T @ rows
    ridge = regularisation + 1e-13 * np.trace(normal) + 1e-100
    return np.asarray(np.linalg.solve(normal + ridge * np.eye(len(normal)), rows.T @ targets))


def fit_network(
    patterns: Array,
    targets: Array,
    centres: Array,
    supports: Array | float,
    regularisation: float = 0.0,
    emphasis: Array | None = None,
) -> Network:
    """Fit the weights, so that patterns (N, D) give their targets (N,): 1, 0, or any grade between.

    Example:
        >>> patterns = np.array([[0.0], [1.0], [2.0]])
        >>> network = fit_network(patterns, np.array([1, 0.5, 0]), centres=patterns, supports=1.0)
        >>> network.respond(patterns[:2]).round(3).tolist()
        [1.0, 0.5]
    """
    supports = np.broadcast_to(supports, len(centres)).astype(np.float32)
    similarities = gaussians(squared_distances(patterns, centres, emphasis), supports)
    return Network(centres, supports, combination_factors(similarities, targets, regularisation), emphasis)
