"""Teaching: from views of an object to its model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gbf_recognition.filters import COLOUR_EDGES, GREY_EDGES
from gbf_recognition.learning import learn_operator
from turnsight.model.features import network
from turnsight.model.model import Finder, Model, check_name
from turnsight.model.palette import learn_palettes
from turnsight.model.patterns import learn_patterns
from turnsight.model.shape import Mesh
from turnsight.settings import Teaching
from turnsight.sources import read_frames, read_views
from turnsight.teaching.look_alikes import choose_least_jets
from turnsight.teaching.shots import prepare_shots
from turnsight.teaching.sides import check_pooling, join_side
from turnsight.teaching.symmetry import find_symmetries
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.camera import Camera, as_camera
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_picture
from turnsight_imaging.progress import Progress, reporting, silent
from turnsight_imaging.rigid import spread_out
from turnsight_imaging.view import View
from view_bubbles.between import views_between
from view_bubbles.bubbles import track_outwards
from view_bubbles.centring import CentredView, Shot, centre_view
from view_bubbles.cover import cover_sphere
from view_bubbles.graphs import FIELD_CELLS
from view_bubbles.hull import bounding_sphere, carve
from view_bubbles.representation import connect, view_directions

type Side = str | PathLike[str] | Iterable[View]

# Without `max_views`. More views than this gain next to nothing, and cost memory and time.
_USUAL_MOST_VIEWS = 500
_MOST_OPERATOR_VIEWS = 360
# With no more views than this, the operator also learns virtual views between them.
_FEW_VIEWS = 40
# Views are kept at the larger side if the object was taught at least this large, in pixels across.
_SMALL_SIDE_PX, _LARGE_SIDE_PX, _LARGE_OBJECT_PX = 128, 256, 160
# So many negatives are used, spread evenly over those given, at no more than this many pixels a side.
_MOST_NEGATIVES, _NEGATIVE_SIDE_PX = 64, 800


def teach(
    source: Side | Iterable[Side],
    name: str | None = None,
    camera: Camera | Array | None = None,
    negatives: str | PathLike[str] | Iterable[str | PathLike[str] | Image | View] = (),
    max_views: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Model:
    """Learn an object from views of it.

    Args:
        source: A folder, recording or mesh; or `View` objects; or a list of those, one for each side
            that the object rested on. The first side gives the object's frame.
        name: What its detections are called. By default, the source's own name.
        camera: The calibration, where the source has none.
        negatives: Pictures, or folders of them, with scenes and look-alikes to reject.
        max_views: The most views that the bubbles keep, and the most centres of the operator.
        progress: Told of each step.
        settings: The other fields of `turnsight.settings.Teaching`.
    """
    teaching, camera = Teaching(max_views=max_views, **settings), as_camera(camera)
    sides = _sides(source)
    if name is None:
        name = Path(sides[0]).resolve().stem if isinstance(sides[0], str | PathLike) else "object"
    check_name(name)
    # Missing weights are reported before the long work.
    network()
    against = _negative_pictures(negatives)
    prepared = [prepare_shots(_views(side, camera, progress), camera, progress) for side in sides]
    shots, metric = prepared[0]
    if any(other != metric for _, other in prepared):
        raise Error("Some sources have camera poses and some only angles: teach from one kind.")
    for more, _ in prepared[1:]:
        if metric:
            more = join_side(_learn(name, shots, metric, Teaching(), [], progress), more)
        else:
            check_pooling(shots, more)
        shots = shots + more
    model = _learn(name, shots, metric, teaching, against, progress)
    model = replace(model, stored_patterns=learn_patterns(model.bubbles, progress))
    return replace(model, least_jets=choose_least_jets(model, shots, against, progress))


def teach_to_classify(views: Sequence[View], progress: Progress, **settings: Any) -> Model:
    """The same from one side's views, but the patterns wait until they are needed. `classify` never needs them."""
    return _learn("object", *prepare_shots(views, None, progress), Teaching(**settings), [], progress)


def _sides(source: Side | Iterable[Side]) -> list[Any]:
    if isinstance(source, str | PathLike):
        return [source]
    if not isinstance(source, Iterable):
        raise Error(f"The source is a {type(source).__name__}: give a path, or a list of turnsight.View objects.")
    items = list(source)
    return items if items and all(isinstance(item, PathLike | Iterable) for item in items) else [items]


def _views(side: Side, camera: Camera | None, progress: Progress) -> list[View]:
    return read_views(Path(side), camera, progress) if isinstance(side, str | PathLike) else list(side)


def _negative_pictures(negatives: str | PathLike[str] | Iterable[str | PathLike[str] | Image | View]) -> list[Image]:
    pictures: list[Image] = []
    seen, stride = 0, 1
    for item in [negatives] if isinstance(negatives, str | PathLike | np.ndarray) else negatives:
        for frame in read_frames(Path(item)) if isinstance(item, str | PathLike) else [item]:
            if seen % stride == 0:
                picture = as_picture(frame if isinstance(frame, np.ndarray) else frame.image)
                scale = min(_NEGATIVE_SIDE_PX / max(picture.shape), 1)
                pictures.append(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
            if len(pictures) > _MOST_NEGATIVES:
                pictures, stride = pictures[::2], 2 * stride
            seen += 1
    return pictures


def _learn(
    name: str, shots: Sequence[Shot], metric: bool, teaching: Teaching, negatives: Sequence[Image], progress: Progress
) -> Model:
    views = [centre_view(shot, _SMALL_SIDE_PX) for shot in reporting(shots, "Centring views", progress)]
    hull = carve(shots, *bounding_sphere(shots)) if metric else None
    centre = np.zeros(3) if hull is None else hull.bounds.mean(0)

    similarities = track_outwards(views, centre, hull, progress=progress)
    most_views = teaching.max_views or _USUAL_MOST_VIEWS
    cover = cover_sphere(view_directions(views, centre), similarities, teaching.tau, most_views)
    across_px = np.median([2 * view.radius * shot.camera.focal_px for view, shot in zip(views, shots, strict=True)])
    side_px = _LARGE_SIDE_PX if across_px >= _LARGE_OBJECT_PX else _SMALL_SIDE_PX
    kept = [centre_view(shots[index], side_px) for index in cover.chosen]
    depths = None if hull is None else [hull.depths(view, FIELD_CELLS) for view in kept]
    bubbles = connect(kept, centre, depths, progress)

    if len(views) <= _FEW_VIEWS:
        views += views_between(bubbles, _SMALL_SIDE_PX)
    finders = _finders(views, negatives, teaching.max_views, progress)
    model = Model(name, finders, bubbles, cover, learn_palettes(kept))
    if hull is None:
        return model
    model = replace(model, mesh=Mesh(*hull.surface()))
    return replace(model, symmetries=find_symmetries(model, hull, shots))


def _finders(
    views: Sequence[CentredView], negatives: Sequence[Image], max_centres: int | None, progress: Progress
) -> dict[str, Finder]:
    """An operator for grey pictures and, if the views have colour, one for colour."""
    rotations = np.array([view.pose[:3, :3].ravel() for view in views])
    chosen = spread_out(rotations, _MOST_OPERATOR_VIEWS)
    views = [views[index] for index in chosen]
    cut_outs, finders = [view.image for view in views], {}
    filters = [GREY_EDGES, COLOUR_EDGES] if cut_outs[0].shape[2] == 4 else [GREY_EDGES]
    for filter_ in reporting(filters, "Learning operators", progress):
        # With its rotation as a view's tag, each centre stands for one pose.
        operator, typical = learn_operator(
            cut_outs, views[0].radius_px, filter_, tags=rotations[chosen], negatives=negatives, max_centres=max_centres
        )
        poses, radii = zip(*((views[index].pose, views[index].radius) for index in typical), strict=True)
        finders[filter_.name] = Finder(operator, np.array(poses), np.array(radii))
    return finders
