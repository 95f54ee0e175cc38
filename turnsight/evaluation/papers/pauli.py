"""Pauli's experiments on invariance and reliability, over turn (Figures 2, 3 and 5) and zoom (7 and 8)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from gbf_recognition.filters import GREY_EDGES, RAW_GREY, Filter
from gbf_recognition.isodata import cluster_means, isodata
from gbf_recognition.network import fit_network, squared_distances
from gbf_recognition.patterns import cut_patterns
from turnsight.evaluation.page import Html, plot, plotting, section
from turnsight.evaluation.papers.subjects import Subject, angles_of
from turnsight.teaching.teach import teach_to_classify
from turnsight_imaging.arrays import Array
from turnsight_imaging.progress import Progress
from turnsight_imaging.pyramid import Pyramid
from turnsight_imaging.segmentation import segment
from turnsight_imaging.view import View

# The paper gives no values for the support. These are multiples of the distance between neighbouring patterns.
_SMALL, _MIDDLE, _LARGE = 0.5, 1.0, 4.0
_SUPPORT_STEPS = np.geomspace(_SMALL, _LARGE, 6)
_NETWORK_SIZES = (2, 4, 8, 16)
_ZOOM_FILTER = replace(RAW_GREY, cells=65)
_TAUGHT_PX, _TESTED_PX = np.arange(15, 66, 5), np.arange(17.5, 65, 5)
_DEFAULTS: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}


def experiments(target: Subject, rivals: list[Subject], progress: Progress) -> tuple[dict[str, Any], list[Html]]:
    """The curves as numbers, and their figures. Beside them is the operator that `teach` learns by default."""
    operator = teach_to_classify(target.views, progress).finders[GREY_EDGES.name].operator

    def by_default(views: list[View]) -> Array:
        return operator.respond(np.concatenate([_patterns(view, GREY_EDGES) for view in views]))

    taught, *tested = (_stacked(views) for views in (target.views, *(each.tests for each in (target, *rivals))))
    defaults = [by_default(each.tests) for each in (target, *rivals)]
    names = [each.name for each in (target, *rivals)]
    turn = {
        name: {size: _operator(taught, size, support)(tested[0]).tolist() for size in _NETWORK_SIZES}
        for name, support in (("small", _SMALL), ("large", _LARGE))
    }
    operators = [_operator(taught, len(taught), support) for support in _SUPPORT_STEPS]
    rivalry = [[float(respond(patterns).mean()) for respond in operators] for patterns in tested]

    zoomed = partial(_patterns, filter_=_ZOOM_FILTER)
    taught = zoomed(target.views[0], sizes_px=_TAUGHT_PX).reshape(len(_TAUGHT_PX), -1)
    tested = [zoomed(each.views[0], sizes_px=_TESTED_PX).reshape(len(_TESTED_PX), -1) for each in (target, *rivals)]
    zoom = {}
    for name, support in ("small", _SMALL), ("middle", _MIDDLE), ("large", _LARGE):
        values = np.array([_operator(taught, len(taught), support)(patterns) for patterns in tested])
        zoom[name] = {"target": values[0].tolist(), "best_other": values[1:].max(0).tolist()}
    results = {
        "objects": names,
        "turns_deg": [angles_of(view)[0] for view in target.tests],
        "by_turn": turn,
        "supports": _SUPPORT_STEPS.tolist(),
        "by_support": rivalry,
        "by_zoom": zoom,
        "defaults": [each.tolist() for each in defaults],
    }
    return results, [_turn_figures(results), _support_figure(results), _zoom_figures(results)]


def _patterns(view: View, filter_: Filter, sizes_px: Array | None = None) -> Array:
    """The window around a view's object or, for each size, the window in which a zoom makes it that large."""
    mask = segment(view.image) if view.mask is None else view.mask
    (x, y), radius = cv2.minEnclosingCircle(cv2.findNonZero(mask.view(np.uint8)))
    radii = [radius] if sizes_px is None else radius * filter_.cells / sizes_px
    return cut_patterns(Pyramid(view.image), np.array([(x, y, each, 0) for each in radii]), filter_)


def _stacked(views: list[View]) -> Array:
    return np.array([_patterns(view, RAW_GREY).ravel() for view in views])


def _operator(patterns: Array, size: int, support: float) -> Callable[[Array], Array]:
    """Steps iv and v of the paper: cluster the patterns, and fit the weights so that each pattern gives 1."""
    centres = cluster_means(patterns, isodata(patterns, max_error=0, max_clusters=size))
    spacing = np.sqrt(np.median(np.sort(squared_distances(patterns, patterns), axis=1)[:, 1]))
    return fit_network(patterns, np.ones(len(patterns)), centres, support * spacing).respond


def _turn_figures(results: dict[str, Any]) -> Html:
    order = np.argsort(results["turns_deg"])
    turns = np.take(results["turns_deg"], order)
    with plotting(2) as (figure, panels):
        for axes, number, (support, curves) in zip(panels, (2, 3), results["by_turn"].items(), strict=True):
            for size, values in curves.items():
                axes.plot(turns, np.take(values, order), label=f"{size} GBFs")
            axes.plot(turns, np.take(results["defaults"][0], order), label="our defaults", **_DEFAULTS)
            axes.set(title=f"Figure {number}: {support} support")
            axes.set(xlabel="Turn, °", ylabel="Confidence", ylim=(0, max(1.6, panels[0].get_ylim()[1])))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="center left", bbox_to_anchor=(1, 0.5))
        note = (
            f"Patterns of {results['objects'][0]} in 15x15 raw grey pixels, learned every 22.5° and tested 10° on. "
            "Pauli found that more GBFs raise the confidence, and that a large support brings it near 1 at every turn."
        )
        return section("Pauli: invariance to turn", note, plot(figure, "Pauli's Figures 2 and 3"))


def _support_figure(results: dict[str, Any]) -> Html:
    with plotting() as (figure, (axes,)):
        for index, (name, values) in enumerate(zip(results["objects"], results["by_support"], strict=True)):
            axes.plot(results["supports"], values, "o-", label=f" {name}" + (" (target)" if index == 0 else ""))
            axes.axhline(np.mean(results["defaults"][index]), **_DEFAULTS | {"color": f"C{index}"})
        axes.set(title="Figure 5", xlabel="Support, in distances between patterns", ylabel="Mean confidence")
        figure.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        note = (
            "The operator of 16 GBFs, on the target and on three other objects. Pauli found that the others' "
            "confidence nears the target's as the support grows. The dashed lines are our default operator's."
        )
        return section("Pauli: reliability", note, plot(figure, "Pauli's Figure 5"))


def _zoom_figures(results: dict[str, Any]) -> Html:
    with plotting(2) as (figure, (invariance, reliability)):
        for index, (name, curves) in enumerate(results["by_zoom"].items()):
            invariance.plot(_TESTED_PX, curves["target"], color=f"C{index}", label=f"{name} support")
            reliability.plot(_TESTED_PX, curves["target"], color=f"C{index}")
            reliability.plot(_TESTED_PX, curves["best_other"], ":", color=f"C{index}")
        for axes, title in (invariance, "Figure 7: the target"), (reliability, "Figure 8: with the best other, dotted"):
            axes.set(title=title, xlabel="The object's size, px", ylabel="Confidence", ylim=(0, None))
        figure.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        note = (
            "One GBF for each of 11 sizes from 15 to 65 pixels, tested between them. Pauli found that a large support "
            "is invariant, but lets other objects outscore the target. By default we scan over sizes instead."
        )
        return section("Pauli: zoom", note, plot(figure, "Pauli's Figures 7 and 8"))
