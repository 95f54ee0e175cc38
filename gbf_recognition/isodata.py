"""Error-based ISODATA: K-means that splits loose clusters and merges close ones."""

import numpy as np

from gbf_recognition.network import squared_distances
from turnsight_imaging.arrays import Array

# Splits and merges can undo one another for ever.
_MOST_ROUNDS = 20


def isodata(patterns: Array, max_error: float, min_separation: float = 0.0, max_clusters: int | None = None) -> Array:
    """Group patterns (N, D) by similarity. Returns each one's cluster (N,), numbered from 0.

    Args:
        patterns: The vectors.
        max_error: A cluster is split while its members' RMS distance from their mean is larger.
        min_separation: Two clusters are merged if their means are closer.
        max_clusters: No cluster is split beyond this number. With a `max_error` of 0 it sets the number.

    Example:
        >>> len(set(isodata(np.array([[0.0], [0.1], [5.0], [5.1], [9.0]]), max_error=1)))
        3
    """
    labels = np.zeros(len(patterns), int)
    for _ in range(_MOST_ROUNDS):
        regrouped = _merge(patterns, _split(patterns, labels, max_error, max_clusters or len(patterns)), min_separation)
        if np.array_equal(regrouped, labels):
            break
        labels = k_means(patterns, cluster_means(patterns, regrouped))
    return labels


def k_means(patterns: Array, means: Array, rounds: int = 4) -> Array:
    """Each pattern's cluster (N,), after some rounds from the first `means` (M, D). Empty clusters go."""
    for _ in range(rounds):
        labels = _renumbered(squared_distances(patterns, means).argmin(1))
        means = cluster_means(patterns, labels)
    return labels


def cluster_means(values: Array, labels: Array) -> Array:
    """The mean (M, ...) of values (N, ...) in each cluster. Of patterns, these are the typical patterns."""
    counts = np.bincount(labels)
    sums = np.add.reduceat(values[np.argsort(labels, kind="stable")], np.cumsum(counts) - counts)
    return np.asarray(sums.T / counts.astype(sums.dtype)).T


def _split(patterns: Array, labels: Array, max_error: float, max_clusters: int) -> Array:
    """Cut the loosest clusters in two, across the line to their farthest member."""
    residuals = patterns - cluster_means(patterns, labels)[labels]
    squared = np.square(residuals).sum(1)
    errors = np.bincount(labels, squared) / np.bincount(labels)
    loose = [cluster for cluster in np.argsort(-errors) if errors[cluster] > max_error**2 + 1e-9]
    labels = labels.copy()
    for new, cluster in zip(range(len(errors), max_clusters), loose, strict=False):
        members = np.flatnonzero(labels == cluster)
        labels[members[residuals[members] @ residuals[members[squared[members].argmax()]] > 0]] = new
    return _renumbered(labels)


def _merge(patterns: Array, labels: Array, min_separation: float) -> Array:
    """Join pairs of clusters that are each other's nearest, and too close."""
    means = cluster_means(patterns, labels)
    apart = squared_distances(means, means)
    np.fill_diagonal(apart, np.inf)
    own, nearest = np.arange(len(means)), apart.argmin(1)
    joined = (nearest[nearest] == own) & (apart.min(1) < min_separation**2)
    return _renumbered(np.where(joined, np.minimum(own, nearest), own)[labels])


def _renumbered(labels: Array) -> Array:
    return np.asarray(np.unique(labels, return_inverse=True)[1])
