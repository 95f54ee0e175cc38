"""The benchmarks' pictures and their truth, made from the generated objects. A seed gives the same ones each time."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.random import Generator

from turnsight import Camera, View
from turnsight.evaluation.shapes import Shape
from turnsight.evaluation.specimens import grey_views, hemisphere_views, jittered, noisy, off_grid_angles
from turnsight.evaluation.truth import Truth
from turnsight.sim import objects, scenes, textures
from turnsight.sim.optics import Light
from turnsight.sim.render import Renderer, Shot
from turnsight_imaging.arrays import Image
from turnsight_imaging.rigid import look_at, rigid, rotation_about, viewpoint

SCENE_CAMERA = Camera.centred(700, 640, 480)
STUDIO_CAMERA = Camera.centred(680, 256, 256)
BACKDROP = (25, 25, 25)


@dataclass(frozen=True)
class Question:
    """A picture to answer. `only` names the one object that the method is told it shows."""

    group: str
    image: Image
    truths: list[Truth]
    camera: Camera | None = None
    only: str | None = None


@dataclass(frozen=True)
class Suite:
    """Views to teach from, which have no masks, and questions. The `task` is classify, detect or track."""

    task: str
    views: dict[str, list[View]]
    questions: list[Question]
    peers: tuple[str, ...]
    search: dict[str, float] = field(default_factory=dict)


def _by_angles(view: View) -> View:
    return View(view.image, azimuth_deg=round(viewpoint(view.pose)[0], 6) % 360)


def _ring(name: str, turns: int) -> list[View]:
    camera = Camera.centred(380, 128, 128)
    return scenes.studio_views(objects.generate(name), camera, scenes.rings([20], turns), BACKDROP)


def _table(rng: Generator) -> Image:
    colour = tuple(rng.integers(60, 220, 3).tolist())
    return np.vstack([np.hstack([textures.printed(colour, rng) for _ in range(2)]) for _ in range(2)])


def identify(rng: Generator) -> Suite:
    """Which of twelve objects is it? Taught from four views, and asked about the others."""
    views, questions = {}, []
    for name in objects.NAMES:
        ring = _ring(name, 36)
        views[name] = [_by_angles(view) for view in ring[::9]]
        for view in (view for index, view in enumerate(ring) if index % 9):
            relit = np.where(view.mask[..., None], view.image * rng.uniform(0.7, 1.2), _table(rng)[:512:4, :512:4])
            relit = np.clip(relit * rng.uniform(0.9, 1.1, 3), 0, 255).astype(np.uint8)
            questions += [Question("clean", view.image, [Truth(name)]), Question("relit", relit, [Truth(name)])]
    return Suite("classify", views, questions, ("histogram", "eigenspace"))


def turntable(rng: Generator) -> Suite:
    """By how much is it turned? Taught from 18 grey views, and asked at any turn."""
    views, questions = {}, []
    for name in objects.PRINTED[:4]:
        solid, turns = objects.generate(name), rng.uniform(0, 360, 40)
        views[name] = [_by_angles(view) for view in grey_views(solid, [(turn, 20) for turn in range(0, 360, 20)])]
        for turn, view in zip(turns, grey_views(solid, [(turn, 20) for turn in turns]), strict=True):
            truths = [Truth(name, angles_deg=(turn, 0))]
            for group, image in ("clean", view.image), ("noisy+jitter", noisy(jittered(view.image, rng), rng)):
                questions.append(Question(group, image, truths, only=name))
    return Suite("classify", views, questions, ("eigenspace", "exhaustive"))


def hemisphere(rng: Generator) -> Suite:
    """Peters' experiment: 2,500 grey views, and noisy ones from between them."""
    views, questions = {}, []
    for name in "duck", "carton":
        solid = objects.generate(name)
        views[name] = hemisphere_views(solid)
        for view in grey_views(solid, off_grid_angles(60, rng)):
            truths = [Truth(name, angles_deg=viewpoint(view.pose))]
            for group, image in ("noisy", view.image), ("noisy+jitter", jittered(view.image, rng)):
                questions.append(Question(group, noisy(image, rng), truths, view.camera, name))
    return Suite("classify", views, questions, ("turnsight,max_views=45", "eigenspace", "exhaustive"))


def _calibrated(names: list[str]) -> dict[str, list[View]]:
    poses = scenes.rings((10, 26, 42, 58, 74), 24)
    taken = {name: scenes.studio_views(objects.generate(name), STUDIO_CAMERA, poses, BACKDROP) for name in names}
    return {name: [replace(view, mask=None) for view in views] for name, views in taken.items()}


def _truths(shot: Shot, shapes: dict[str, Shape]) -> list[Truth]:
    truths = []
    for each in (each for each in shot.truths if each.name in shapes):
        outline = SCENE_CAMERA.project(shapes[each.name].points @ each.pose[:3, :3].T + each.pose[:3, 3])
        visible = min(each.mask.sum() / cv2.contourArea(cv2.convexHull(outline.astype(np.float32))), 1)
        truths.append(Truth(each.name, each.box, each.pose, viewpoint(each.pose), visible, shapes[each.name]))
    return truths


def _shapes(names: list[str]) -> dict[str, Shape]:
    return {solid.name: Shape.of(solid.vertices, solid.symmetries) for solid in map(objects.generate, names)}


def tabletop(rng: Generator) -> Suite:
    """Six taught objects, printed and plain, among untaught ones on patterned tables, under any light."""
    taught = [*objects.PRINTED[:4], *objects.PLAIN[:2]]
    solids, shapes, questions = list(map(objects.generate, objects.NAMES)), _shapes(taught), []
    for _ in range(6):
        with Renderer(solids, table=_table(rng), backdrop=(90, 100, 110)) as renderer:
            for _ in range(10):
                shown = rng.permutation(len(solids))[:6].tolist()
                places = dict(zip(shown, scenes.scatter([solids[index] for index in shown], rng), strict=True))
                roll = rigid(rotation_about((0, 0, np.radians(rng.uniform(-10, 10)))), 0)
                camera_from_table = roll @ look_at(rng.uniform(0, 360), rng.uniform(30, 60), rng.uniform(0.55, 0.75))
                poses = [places.get(index) for index in range(len(solids))]
                shot = renderer.render(SCENE_CAMERA, camera_from_table, poses, Light.random(rng), 3, len(questions))
                questions.append(Question("all", shot.image, _truths(shot, shapes), SCENE_CAMERA))
    search = {"min_size_px": 56, "max_size_px": 256, "max_roll_deg": 30}
    return Suite("detect", _calibrated(taught), questions, ("line2d", "sift"), search)


def tracking(rng: Generator) -> Suite:
    """Five seconds of one object that slides and turns, at 30 frames a second."""
    solid, shapes, questions = objects.generate("carton"), _shapes(["carton"]), []
    with Renderer([solid], table=_table(rng)) as renderer:
        for index in range(150):
            place = scenes.upright(solid, 0.1 * np.sin(index / 30), 0.12 * np.cos(index / 40), 1.5 * index)
            shot = renderer.render(SCENE_CAMERA, look_at(0, 40, 0.6), [place], noise=3, seed=index)
            questions.append(Question("all", shot.image, _truths(shot, shapes), SCENE_CAMERA))
    search = {"min_size_px": 56, "max_size_px": 256, "max_roll_deg": 30}
    return Suite("track", _calibrated(["carton"]), questions, ("sift",), search)


SUITES: dict[str, Callable[[Generator], Suite]] = {
    each.__name__: each for each in (identify, turntable, hemisphere, tabletop, tracking)
}
