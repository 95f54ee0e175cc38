"""Learning an operator, with its size and support chosen on held-out views.

A large support makes an operator invariant and a small one makes it reliable. Pauli left that
compromise, and the number of Gaussians, to the user. Here both follow from one description length.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gbf_recognition.background import clutter_scenes, learn_background
from gbf_recognition.filters import Filter
from gbf_recognition.isodata import cluster_means, isodata
from gbf_recognition.network import combination_factors, gaussians, squared_distances
from gbf_recognition.operator import Operator, tone_emphasis, vectors
from gbf_recognition.patterns import cut_patterns, pixels_a_radius, vary
from gbf_recognition.scan import Scanner
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.pictures import as_bgr, as_grey
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.rigid import unit

# A typical pattern is a mean over this many variations of a view, at least, so that no background shows.
_COPIES = 48
_MOST_POSITIVES = 1200
_MOST_MINERS, _NEGATIVES_A_SCENE = 64, 50
# The candidates: ISODATA's largest errors, and supports as multiples of each centre's own spread.
_MAX_ERRORS = (0.45, 0.37, 0.3)
_SUPPORTS = (0.2, 0.27, 0.35, 0.5, 0.7)
_REGULARISATION = 1e-2
_HELD_OUT_EVERY = 5
# With fewer views than this, none can be spared. Other variations of the same views stand in.
_FEWEST_TO_HOLD_OUT = 30


@dataclass(frozen=True, eq=False)
class _Samples:
    """What is learned from: each view's mean pattern and cover, and vectors with their targets."""

    means: Array
    covers: Array
    places: Array
    vectors: Array
    targets: Array
    held_out: Array


def learn_operator(
    cut_outs: Sequence[Image],
    radius_px: float,
    filter_: Filter,
    *,
    tags: Array | None = None,
    negatives: Sequence[Image] = (),
    max_centres: int | None = None,
) -> tuple[Operator, Array]:
    """Learn an operator from views of an object, against generated clutter.

    Args:
        cut_outs: V views with the object in the middle, and its cover as a last channel.
        radius_px: The radius of the object's circle in them.
        filter_: The filter step.
        tags: (V, any): views with distant tags don't share a centre, however alike they look.
        negatives: Pictures without the object, whose windows should give 0.
        max_centres: The most Gaussians.

    Returns:
        The operator, and for each centre the index of its most typical view.
    """
    samples = _gather(cut_outs, radius_px, filter_, tags, negatives)
    everything = np.arange(len(cut_outs))
    taught = everything[~_held_out_views(len(cut_outs))]
    trials = {}
    for max_error in _MAX_ERRORS:
        labels = isodata(samples.places[taught], max_error, max_error / 2, max_centres)
        squared, spreads = _distances(samples, taught, labels, filter_)
        for support in _SUPPORTS:
            trials[max_error, support] = _description_length(gaussians(squared, support * spreads), samples)
    max_error, support = min(trials, key=trials.__getitem__)

    labels = isodata(samples.places, max_error, max_error / 2, max_centres)
    squared, spreads = _distances(samples, everything, labels, filter_)
    weights = _weights(gaussians(squared, support * spreads), samples.targets)
    patterns, covers = (cluster_means(each, labels).astype(np.float16) for each in (samples.means, samples.covers))
    operator = Operator(filter_, learn_background(filter_), patterns, covers, support * spreads, weights)
    return operator, squared_distances(samples.places, cluster_means(samples.places, labels)).argmin(0)


def _held_out_views(count: int) -> Array:
    return np.asarray(
        (np.random.default_rng(0).permutation(count) % _HELD_OUT_EVERY == 0) & (count >= _FEWEST_TO_HOLD_OUT)
    )


def _gather(
    cut_outs: Sequence[Image], radius_px: float, filter_: Filter, tags: Array | None, negatives: Sequence[Image]
) -> _Samples:
    rng, background = np.random.default_rng(0), learn_background(filter_)
    each = int(np.clip(_MOST_POSITIVES // len(cut_outs), 2, _COPIES))
    copies = _COPIES * (2 if len(cut_outs) < 100 else 1)
    means, covers, positives = [], [], []
    for cut_out in cut_outs:
        patterns, cover = vary(cut_out, radius_px, copies + each, clutter_scenes(), filter_, rng)
        means.append(patterns[each:].mean(0))
        covers.append(cover)
        positives.append(patterns[:each].copy())
    against = vectors(_hard_negatives(np.array(means), np.array(covers), filter_, negatives), filter_, background)
    shown = vectors(np.concatenate(positives), filter_, background)
    held_out = np.arange(len(shown) + len(against)) % _HELD_OUT_EVERY == 0
    if len(cut_outs) >= _FEWEST_TO_HOLD_OUT:
        held_out[: len(shown)] = _held_out_views(len(cut_outs)).repeat(each)
    shapes = unit(background.whiten(np.array(means)))
    places = shapes if tags is None else np.hstack([shapes, tags.astype(np.float32)])
    targets = np.repeat([1.0, 0.0], [len(shown), len(against)])
    return _Samples(np.array(means), np.array(covers), places, np.vstack([shown, against]), targets, held_out)


def _hard_negatives(means: Array, covers: Array, filter_: Filter, scenes: Sequence[Image]) -> Array:
    """The patterns that look most like the views, in generated clutter and in the user's scenes."""
    some = np.random.default_rng(0).permutation(len(means))[:_MOST_MINERS]
    ones = np.ones(len(some))
    scanner = Scanner([Operator(filter_, learn_background(filter_), means[some], covers[some], ones, ones)], 0)
    found: list[Array] = []
    for scene in (*clutter_scenes(), *scenes):
        picture = Pyramid(as_bgr(scene) if filter_.colour else as_grey(scene))
        side = max(scene.shape[:2])
        peaks = scanner.scan(picture, max(pixels_a_radius(filter_), side / 32), side / 2, _NEGATIVES_A_SCENE)
        found.extend(cut_patterns(picture, peaks.windows, filter_) if len(peaks.windows) else [])
    return np.array(found)


def _distances(samples: _Samples, views: Array, labels: Array, filter_: Filter) -> tuple[Array, Array]:
    """The samples' squared distances (N, M) from the clusters of some views, and each cluster's spread (M,)."""
    centres = vectors(cluster_means(samples.means[views], labels), filter_, learn_background(filter_))
    squared = squared_distances(
        samples.vectors, centres, tone_emphasis(cluster_means(samples.covers[views], labels), filter_)
    )
    # A centre's spread is how far the positives nearest to it lie.
    positives = np.sort(squared[samples.targets > 0], axis=0)
    return squared, np.sqrt(positives[: max(len(positives) // len(centres), 1)].mean(0))


def _weights(similarities: Array, targets: Array) -> Array:
    scale = np.square(similarities).sum(0).mean()
    return combination_factors(similarities, targets, _REGULARISATION * scale)


def _description_length(similarities: Array, samples: _Samples) -> float:
    """Rissanen's two-part code, in nats: the errors on held-out samples, and the weights."""
    tested = samples.held_out
    weights = _weights(similarities[~tested], samples.targets[~tested])
    errors = np.clip(similarities[tested] @ weights, 0, 1) - samples.targets[tested]
    return float(len(tested) * np.log(np.square(errors).mean() + 1e-6) + len(weights) * np.log(len(tested))) / 2
