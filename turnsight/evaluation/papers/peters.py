"""Peters' experiments: covers at five thresholds τ, and viewpoints from noisy views (Figures 1 to 4, Table 1)."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from turnsight.evaluation.page import Html, gallery, picture, plot, plotting, section, table
from turnsight.evaluation.papers.subjects import Subject, angles_of
from turnsight.evaluation.specimens import SIDE_PX, noisy
from turnsight.evaluation.sphere_plots import draw_bubbles, draw_map, flattened
from turnsight.model.model import Model
from turnsight.recognition.recognizer import Recognizer
from turnsight.teaching.teach import teach_to_classify
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.gabor import GaborFamily
from turnsight_imaging.pictures import as_bgr
from turnsight_imaging.progress import Progress
from turnsight_imaging.rigid import direction
from view_bubbles.centring import CentredView
from view_bubbles.graphs import on_object, resampled
from view_bubbles.reconstruction import reconstruct_view

TAUS = (0.75, 0.8, 0.85, 0.9, 0.95)
PUBLISHED_DEG = {"Tom": (64.42, 40.02, 34.69, 29.64, 11.28), "dwarf": (41.79, 30.98, 13.48, 3.9, 2.09)}
_GRAPH_CELLS, _DRAWN_PX = 16, 384


def experiments(subjects: Iterable[Subject], progress: Progress) -> tuple[list[dict[str, Any]], list[Html]]:
    """For each object, the views kept and the mean error at each τ and at the defaults. Then the figures."""
    results, covers, graphs, reconstructions, estimates = [], [], [], [], []
    for subject in subjects:
        rng, truths = np.random.default_rng(0), direction(*np.array([angles_of(view) for view in subject.tests]).T)
        pictures = [noisy(view.image, rng) for view in subject.tests]
        models = [teach_to_classify(subject.views, progress, tau=tau, max_views=10_000) for tau in TAUS]
        models.append(teach_to_classify(subject.views, progress))
        found = np.array([_estimates(model, pictures, subject) for model in models])
        errors_deg = np.degrees(np.arccos(np.clip((found * truths).sum(-1), -1, 1))).mean(1)
        counts = [model.view_count for model in models]
        results.append(
            {"object": subject.name, "taus": [*TAUS, None], "views": counts, "mean_deg": errors_deg.tolist()}
        )
        covers.append(_covers(subject.name, models[: len(TAUS)]))
        graphs += _tracked_graph(models[len(TAUS) - 1])
        reconstructions += _reconstruction(subject.name, subject.tests[0].image, pictures[0])
        estimates.append(_estimated(subject.name, truths, [(models[at], found[at], errors_deg[at]) for at in (1, 4)]))
    return results, [
        section("Peters, Table 1: mean errors", _TABLE_NOTE, _table(results)),
        section("Peters, Figure 1: covers", "The bubbles that the greedy cover keeps, on the hemisphere.", *covers),
        section("Peters, Figure 2: tracking", "A bubble's graph, tracked to its borders.", gallery(graphs, "medium")),
        section(
            "Peters, Figure 3: reconstruction",
            "What a noisy view's jets hold, with the customary 40 wavelets.",
            gallery(reconstructions, "medium"),
        ),
        section("Peters, Figure 4: estimates", _ESTIMATES_NOTE, *estimates),
    ]


_TABLE_NOTE = (
    "The viewpoint's error on test views with Gaussian noise of variance 0.06, and in brackets the views kept. "
    "Peters found that a higher τ keeps more views and gives smaller errors. Her two view counts are from her Figure 4."
)
_ESTIMATES_NOTE = "Blue dots are the kept views, black dots the noisy test views, and orange rings their estimates."


def _estimates(model: Model, pictures: list[Image], subject: Subject) -> Array:
    recognizer = Recognizer([model])
    found = [recognizer.classify(image, view.camera) for image, view in zip(pictures, subject.tests, strict=True)]
    return direction([each.azimuth_deg for each in found], [each.elevation_deg for each in found])


def _table(results: list[dict[str, Any]]) -> Html:
    rows = [
        [
            each["object"],
            *(f"{error:.2f}° ({count})" for error, count in zip(each["mean_deg"], each["views"], strict=True)),
        ]
        for each in results
    ]
    counts = {("dwarf", 0.8): " (45)", ("Tom", 0.95): " (1445)"}
    for name, errors in PUBLISHED_DEG.items():
        cells = (f"{error:.2f}°{counts.get((name, tau), '')}" for tau, error in zip(TAUS, errors, strict=True))
        rows.append([f"{name}, as published", *cells, ""])
    return table(["τ", *TAUS, "Our defaults"], rows)


def _covers(name: str, models: list[Model]) -> Html:
    with plotting(len(models), 3.7) as (figure, panels):
        for axes, model in zip(panels, models, strict=True):
            draw_map(axes, "", labelled=False)
            axes.set_title(f"{name}, τ = {model.cover.tau:g}: {model.view_count}", size=15)
            draw_bubbles(axes, model)
        return plot(figure, f"The covers for {name}", "png")


def _estimated(name: str, truths: Array, runs: list[tuple[Model, Array, float]]) -> Html:
    with plotting(len(runs), 3.9) as (figure, panels):
        for axes, (model, found, error_deg) in zip(panels, runs, strict=True):
            draw_map(axes, f"{name}, τ = {model.cover.tau:g}: {model.view_count} views, {error_deg:.2f}°")
            axes.plot(*flattened(model.bubbles.directions).T, ".", markersize=2, alpha=0.6)
            axes.plot(*flattened(np.array([truths, found])).transpose(2, 0, 1), color="C1", linewidth=0.6)
            axes.plot(*flattened(found).T, "o", color="C1", fillstyle="none", markersize=7)
            axes.plot(*flattened(truths).T, ".", color="black", markersize=5)
        return plot(figure, f"The estimates for {name}")


def _tracked_graph(model: Model) -> list[tuple[Html, str]]:
    bubbles = model.bubbles
    index = int(((bubbles.borders[:, :2] >= 0).sum(1) - np.abs(bubbles.directions[:, 2] - 0.4)).argmax())
    _, places = bubbles.follow(index, np.moveaxis(bubbles.fields(index), -1, 0))
    places, inside = np.moveaxis(places, 1, -1), on_object(bubbles.views[index], _GRAPH_CELLS)
    shown = {"centre": index, "east": bubbles.borders[index, 0], "north": bubbles.borders[index, 1]}
    return [
        (picture(_with_graph(bubbles.views[view], resampled(places[at], _GRAPH_CELLS), inside), "A graph"), name)
        for at, (name, view) in enumerate(shown.items())
        if view >= 0
    ]


def _with_graph(view: CentredView, places: Array, inside: Array) -> Image:
    canvas = as_bgr(cv2.resize(view.image[..., 0], (_DRAWN_PX,) * 2, interpolation=cv2.INTER_CUBIC))
    pixels = ((view.pixels(places) + 0.5) * _DRAWN_PX / len(view.image)).astype(np.int32)
    for first, second in (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]):
        edges = np.stack([pixels[first], pixels[second]], axis=2)[inside[first] & inside[second]]
        cv2.polylines(canvas, list(edges), False, (40, 170, 255), 2, cv2.LINE_AA)
    return canvas


def _reconstruction(name: str, original: Image, degraded: Image) -> list[tuple[Html, str]]:
    original, degraded = (
        cv2.resize(each, (SIDE_PX,) * 2, interpolation=cv2.INTER_AREA) for each in (original, degraded)
    )
    stages = {
        name: original,
        "with noise": degraded,
        "reconstructed": reconstruct_view(degraded, GaborFamily(), spacing_px=8),
    }
    return [(picture(image, caption), caption) for caption, image in stages.items()]
