"""Learning an operator, with its size and support chosen on held-out views.

A large support makes an operator invariant and a small one makes it reliable. Pauli left that
compromise, and the number of Gaussians, to the user. Here both follow from one description length.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gbf_recognition.background import learn_background
from gbf_recognition.clutter import clutter_scenes
from gbf_recognition.filters import Filter
from gbf_recognition.isodata import cluster_means, isodata
from gbf_recognition.network import combination_factors, gaussians, squared_distances
from gbf_recognition.operator import Operator, vectors
from gbf_recognition.parts import part_circles
from gbf_recognition.patterns import pixels_a_radius, vary
from gbf_recognition.scan import Scanner
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.pictures import as_bgr, as_grey
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.rigid import spread_out, unit

# A crop's pattern is a mean over this many variations, so that no one background shows in it.
_COPIES = 40
_POSITIVES, _NEGATIVES_A_SCENE = 1200, 60
# Parts are cut from every other view, within these numbers. More would slow the scan, for little gain.
_FEWEST_VIEWS_WITH_PARTS, _MOST_VIEWS_WITH_PARTS = 18, 72
# The candidates: ISODATA's largest errors, and supports as multiples of each centre's own spread.
_MAX_ERRORS = (0.45, 0.33)
_SUPPORTS = (0.2, 0.27, 0.35, 0.5, 0.7)
_REGULARISATION = 1e-2
_HELD_OUT_EVERY = 5
# With fewer views than this, none can be spared. Other variations of the same views stand in.
_FEWEST_TO_HOLD_OUT = 30
# ISODATA works on this many principal components of the patterns.
_CLUSTERED_RANK = 96
_WHOLE = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class _Crops:
    """Wholes and parts of the views.

    Attributes:
        views: (N,): which view each is from.
        operator: One with a centre for each of them.
        positives: (N, copies, cells, cells, channels): single variations of each.
        places: (N, any): the vectors that they are clustered by.
    """

    views: Array
    operator: Operator
    positives: Array
    places: Array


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
        max_centres: The most Gaussians. Parts get those that the whole views leave over.

    Returns:
        The operator, and for each centre the index of its most typical view.
    """
    crops = _crops(cut_outs, radius_px, filter_, np.zeros((len(cut_outs), 0)) if tags is None else tags, max_centres)
    shown, against = np.concatenate(list(crops.positives)), _hard_negatives(crops.operator, negatives)
    samples = vectors(np.concatenate([shown, against]), filter_, crops.operator.background)
    targets = np.repeat([1.0, 0.0], [len(shown), len(against)])

    tested, taught = np.arange(len(samples)) % _HELD_OUT_EVERY == 0, np.ones(len(crops.views), bool)
    if len(cut_outs) >= _FEWEST_TO_HOLD_OUT:
        taught = np.random.default_rng(0).permutation(len(cut_outs))[crops.views] % _HELD_OUT_EVERY > 0
        tested[: len(shown)] = (~taught).repeat(crops.positives.shape[1])
    lengths = {}
    for max_error in _MAX_ERRORS:
        trial, _ = _clustered(crops, np.flatnonzero(taught), max_error, max_centres)
        squared, spreads = _distances(trial, samples, targets)
        for support in _SUPPORTS:
            lengths[max_error, support] = _description_length(gaussians(squared, support * spreads), targets, tested)
    max_error, support = min(lengths, key=lengths.__getitem__)

    operator, typical = _clustered(crops, np.arange(len(taught)), max_error, max_centres)
    squared, spreads = _distances(operator, samples, targets)
    weights = _weights(gaussians(squared, support * spreads), targets)
    return replace(operator, supports=support * spreads, weights=weights), crops.views[typical]


def _crops(
    cut_outs: Sequence[Image], radius_px: float, filter_: Filter, tags: Array, max_centres: int | None
) -> _Crops:
    rng, background = np.random.default_rng(0), learn_background(filter_)
    cuts = [(view, _WHOLE) for view in range(len(cut_outs))]
    for view in spread_out(tags, min(max(len(tags) // 2, _FEWEST_VIEWS_WITH_PARTS), _MOST_VIEWS_WITH_PARTS)):
        parts = [(view, circle) for circle in part_circles(cut_outs[view], radius_px)]
        cuts += parts if max_centres is None or len(cuts) + len(parts) <= max_centres else []
    each, pictures = int(np.clip(_POSITIVES // len(cuts), 2, _COPIES // 2)), [Pyramid(each) for each in cut_outs]
    means, covers, positives = [], [], []
    for view, circle in cuts:
        middle = (len(cut_outs[view]) - 1) / 2
        patterns, cover = vary(pictures[view], circle * radius_px + (middle, middle, 0), _COPIES + each, filter_, rng)
        means.append(patterns[each:].mean(0))
        covers.append(cover)
        positives.append(patterns[:each].copy())
    views, circles = (np.array(each) for each in zip(*cuts, strict=True))
    ones = np.ones(len(cuts))
    operator = Operator(filter_, background, np.array(means), np.array(covers), circles, ones, ones)
    shapes = unit(background.whiten(operator.patterns))
    left, strengths, _ = np.linalg.svd(shapes, full_matrices=False)
    places = np.hstack([(left * strengths)[:, :_CLUSTERED_RANK], tags[views], 2 * circles], dtype=np.float32)
    return _Crops(views, operator, np.array(positives), places)


def _hard_negatives(operator: Operator, scenes: Sequence[Image]) -> Array:
    """The patterns that look most like the object, in generated clutter and in the user's scenes."""
    scanner, filter_ = Scanner([operator], 0), operator.filter
    found: list[Array] = []
    for scene in (*clutter_scenes()[::2], *scenes):
        picture, side = Pyramid(as_bgr(scene) if filter_.colour else as_grey(scene)), max(scene.shape[:2])
        peaks = scanner.scan(picture, max(pixels_a_radius(filter_), side / 32), side / 2, _NEGATIVES_A_SCENE)
        found += [peak.pattern for peak in peaks]
    return np.array(found)


def _clustered(crops: _Crops, used: Array, max_error: float, max_centres: int | None) -> tuple[Operator, Array]:
    """An operator of the typical patterns of some crops, with no weights yet, and each one's most typical crop."""
    places, each = crops.places[used], crops.operator
    labels = isodata(places, max_error, max_error / 2, max_centres)
    typical = used[squared_distances(places, cluster_means(places, labels)).argmin(0)]
    patterns, covers = (cluster_means(part[used], labels).astype(np.float16) for part in (each.patterns, each.covers))
    ones = np.ones(len(typical))
    return Operator(each.filter, each.background, patterns, covers, each.circles[typical], ones, ones), typical


def _distances(operator: Operator, samples: Array, targets: Array) -> tuple[Array, Array]:
    """The samples' squared distances (N, M) from the centres, and how far (M,) the nearest positives lie."""
    squared = squared_distances(samples, operator.network.centres, operator.network.emphasis)
    positives = np.sort(squared[targets > 0], axis=0)
    return squared, np.sqrt(positives[: max(len(positives) // squared.shape[1], 1)].mean(0))


def _weights(similarities: Array, targets: Array) -> Array:
    return combination_factors(similarities, targets, _REGULARISATION * np.square(similarities).sum(0).mean())


def _description_length(similarities: Array, targets: Array, tested: Array) -> float:
    """Rissanen's two-part code, in nats: the errors, as large as on held-out samples, and the weights."""
    weights = _weights(similarities[~tested], targets[~tested])
    errors = np.clip(similarities[tested] @ weights, 0, 1) - targets[tested]
    return float(len(tested) * np.log(np.square(errors).mean() + 1e-6) + len(weights) * np.log(len(tested))) / 2
