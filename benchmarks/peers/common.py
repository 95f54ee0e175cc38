"""What the peers share. Each is taught from views by name, and answers `classify` or `detect` as Turnsight does."""

from dataclasses import replace

from turnsight import Detection, View
from turnsight.evaluation.matching import overlap
from turnsight_imaging.pictures import as_bgr
from turnsight_imaging.rigid import viewpoint
from turnsight_imaging.segmentation import segment


def all_views(views: dict[str, list[View]]) -> list[tuple[str, View]]:
    """Each view with its object's name, in colour, with its angles and a mask."""
    return [(name, _completed(view)) for name, taken in views.items() for view in taken]


def _completed(view: View) -> View:
    azimuth, elevation = (view.azimuth_deg, view.elevation_deg) if view.pose is None else viewpoint(view.pose)
    return replace(
        view, image=as_bgr(view.image), mask=segment(view.image), azimuth_deg=azimuth, elevation_deg=elevation
    )


def as_view(name: str, score: float, view: View, box: tuple = (0, 0, 1, 1)) -> Detection:
    """The answer that a picture shows a taught view."""
    return Detection(name, score, box, view.azimuth_deg, view.elevation_deg)


def suppress(answers: list[Detection]) -> list[Detection]:
    """The answers that no better one overlaps."""
    kept: list[Detection] = []
    for found in sorted(answers, key=lambda found: -found.score):
        if all(overlap(found.box, k.box) < (0.3 if k.name == found.name else 0.5) for k in kept):
            kept.append(found)
    return kept
