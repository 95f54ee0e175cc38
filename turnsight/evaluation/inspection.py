"""A page that shows what a model has learned."""

import re

import cv2
import numpy as np

from turnsight.drawing import draw_axes
from turnsight.evaluation.page import Html, gallery, page, picture, plot, plotting, section, table, tag, tiles
from turnsight.evaluation.sphere_plots import draw_bubbles, draw_map, flattened
from turnsight.model.model import Finder, Model
from turnsight.model.shape import Mesh
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.pictures import as_bgr, as_grey
from turnsight_imaging.rigid import direction, look_at, rigid, spread_out, transform, unit, viewpoint
from view_bubbles.centring import CentredView
from view_bubbles.reconstruction import reconstruct_view

_SIDE_PX = 320
_GAP_DEG = 20  # From farther than this beyond the kept views, a pose is unlikely to be found.
_MOST_PATTERNS = 36


def model_page(model: Model) -> bytes:
    """The page, as one self-contained file."""
    some = [model.bubbles.views[index] for index in sorted(spread_out(model.bubbles.directions, 6))]
    figures = [("Views kept", str(model.view_count)), ("Score threshold", f"{model.threshold:.2f}")]
    figures.append(("Gives", "poses in metres" if model.metric else "boxes and angles"))
    if model.mesh:
        figures.append(("Size x, y, z in mm", _millimetres(np.ptp(model.mesh.vertices, axis=0))))
    parts = [_frame(model, some), *([_hull(model, model.mesh)] if model.mesh else []), _coverage(model)]
    return page(model.name, tiles(figures), *parts, _reconstructions(some), _patterns(model))


def _millimetres(metres: Array) -> str:
    return ", ".join(f"{round(1000 * each):d}" for each in metres.tolist())


def _caption(view: CentredView) -> str:
    azimuth, elevation = viewpoint(view.pose)
    return f"azimuth {round(azimuth) % 360}°, elevation {round(elevation)}°"


def _colours(view: CentredView) -> Image:
    return as_bgr(np.ascontiguousarray(view.image[..., :-1]).squeeze())


def _frame(model: Model, views: list[CentredView]) -> Html:
    if not model.metric:
        note = (
            "The views had angles but no calibrated poses, so this model has no origin and no size, and gives no pose. "
            "Its answers are on the scale of these angles. For poses, teach it in the cell, on the mat or from a mesh."
        )
        return section("Views", note, gallery(((picture(_colours(v), "A view"), _caption(v)) for v in views), "medium"))
    note = "A pose places this frame. The lines start at the origin: x is red, y is green, and z, which is up, is blue."
    items = ((picture(view_with_axes(view, model), "The axes on the object"), _caption(view)) for view in views)
    return section("Origin and axes", note, gallery(items, "medium"))


def view_with_axes(view: CentredView, model: Model) -> Image:
    """A kept view with the object's axes, from far enough to show an origin that lies off the object."""
    length_m = float(model.bubbles.radii.mean())
    places, _ = view.project(np.vstack([np.zeros(3), length_m * np.eye(3)]))
    zoom = _SIDE_PX / 2 / np.clip(1.05 * np.abs(places).max(), 1.3, 6) / view.radius_px
    warp = np.c_[zoom * np.eye(2), np.full(2, (_SIDE_PX - 1 - zoom * (len(view.image) - 1)) / 2)]
    canvas: Image = cv2.warpAffine(_colours(view), warp, (_SIDE_PX,) * 2, borderMode=cv2.BORDER_REPLICATE)
    draw_axes(canvas, view.pose, Camera.centred(zoom * view.radius_px / view.radius, _SIDE_PX, _SIDE_PX), length_m, 3)
    return canvas


def _hull(model: Model, mesh: Mesh) -> Html:
    low, high = mesh.vertices.min(0), mesh.vertices.max(0)
    symmetries = [
        f"any turn about ({', '.join(f'{v:.2f}' for v in axis.round(2) + 0)})" for axis in model.symmetries.axes
    ]
    if len(model.symmetries.discrete):
        symmetries.append(f"{len(model.symmetries.discrete) + 1} poses that look alike")
    rows = [
        ("Lowest corner, mm", _millimetres(low)),
        ("Highest corner, mm", _millimetres(high)),
        ("Symmetries", "; ".join(symmetries) or "none"),
    ]
    sides = {
        "from +x": (0, 0),
        "from +y": (90, 0),
        "from above": (-90, 90),
        "obliquely": (40, 30),
        "from behind": (220, 30),
    }
    items = ((picture(_shaded(mesh, *angles), "The hull"), name) for name, angles in sides.items())
    note = "The largest shape that casts every taught outline. It has no hollows, and bulges where no view looked."
    return section("Hull", note, gallery(items, "medium"), table(["", "In the object's frame"], rows, "text"))


def _shaded(mesh: Mesh, azimuth_deg: float, elevation_deg: float) -> Image:
    """The mesh and its axes, painted from the back to the front."""
    middle = (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
    radius_m = float(np.linalg.norm(mesh.vertices - middle, axis=1).max())
    pose = look_at(azimuth_deg, elevation_deg, 20 * radius_m) @ rigid(np.eye(3), -middle)
    camera, corners = Camera.centred(8.5 * _SIDE_PX, _SIDE_PX, _SIDE_PX), transform(mesh.vertices, pose)[mesh.faces]
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    light = np.outer(0.45 + 0.55 * (normals @ unit(np.array([-0.4, -0.6, -0.7]))).clip(0), (225, 205, 185)).tolist()
    pixels, canvas = camera.project(corners).round().astype(np.int32), np.full((_SIDE_PX, _SIDE_PX, 3), 246, np.uint8)
    facing = np.flatnonzero(normals[:, 2] < 0.1)
    for face in facing[np.argsort(-corners[facing, :, 2].sum(1))]:
        cv2.fillConvexPoly(canvas, pixels[face], light[face])
    draw_axes(canvas, pose, camera, radius_m, 3)
    return canvas


def _coverage(model: Model) -> Html:
    kept = model.bubbles.directions
    halves = [1, -1] if kept[:, 2].min() < -0.1 else [1]
    reaches_deg = np.maximum(np.degrees(model.cover.extents.min(1)), _GAP_DEG)
    azimuths, elevations = np.meshgrid(np.arange(0, 361, 3), np.arange(0, 91, 3))
    shares, widest = [], (0.0, 0, 0)
    with plotting(len(halves), 4.4) as (figure, panels):
        for axes, up in zip(panels, halves, strict=True):
            grid = direction(azimuths, up * elevations)
            beyond = (np.degrees(np.arccos(np.clip(grid @ kept.T, -1, 1))) - reaches_deg).min(-1)
            shares.append(np.average(beyond <= 0, weights=np.cos(np.radians(elevations))))
            widest = max(widest, (beyond.max(), azimuths.flat[beyond.argmax()], up * elevations.flat[beyond.argmax()]))
            axes.contourf(*np.moveaxis(flattened(grid, up), -1, 0), beyond, [0, 180], colors="#f6c9a0")
            draw_map(axes, "Cameras above the object" if up > 0 else "Cameras below the object", up)
            draw_bubbles(axes, model, up)
        drawing = plot(figure, "The view bubbles on the hemisphere")
    note = (
        f"Each dot is a kept view, and its bubble holds the directions that look alike, at τ = {model.cover.tau:.2f}. "
        f"Gaps are orange: they lie outside the bubbles, and over {_GAP_DEG}° from any kept view."
    )
    verdict = f"The views cover {100 * shares[0]:.0f} % of the upper hemisphere, and "
    verdict += f"{100 * shares[1]:.0f} % of the lower." if len(shares) > 1 else "none looks from below."
    if widest[0] > 0:
        verdict += f" To close the widest gap, add views near azimuth {widest[1] % 360}°, elevation {widest[2]}°."
    return section("Bubbles and gaps", note, tag("p", verdict), drawing)


def _reconstructions(views: list[CentredView]) -> Html:
    greys = [cv2.resize(as_grey(_colours(view)), (128, 128), interpolation=cv2.INTER_AREA) for view in views]
    items = (
        (picture(np.vstack([grey, reconstruct_view(grey)]), "A view and its reconstruction"), _caption(view))
        for grey, view in zip(greys, views, strict=True)
    )
    return section("Reconstructions", "Above, a kept view. Below, what its Gabor jets hold.", gallery(items, "medium"))


def _patterns(model: Model) -> Html:
    finder = max(model.finders.values(), key=lambda each: each.operator.filter.colour)
    kept, items = np.array([view.pose[:3, :3].ravel() for view in model.bubbles.views]), []
    rotations = finder.poses[:, :3, :3].reshape(-1, 9)
    for index in sorted(spread_out(rotations, _MOST_PATTERNS)):
        view = model.bubbles.views[int((kept @ rotations[index]).argmax())]
        pair = np.vstack(
            [_strokes(finder, index), cv2.resize(_colours(view), (120, 120), interpolation=cv2.INTER_AREA)]
        )
        items.append((picture(pair, "A typical pattern"), re.sub("[a-z]+ ", "", _caption(view))))
    note = (
        f"{len(items)} of the operator's {len(rotations)} centres, each above its nearest view. "
        "A stroke shows an edge's direction, and is brighter the surer it is."
    )
    return section("Typical patterns", note, gallery(items, "small"))


def _strokes(finder: Finder, index: int) -> Image:
    pattern = finder.operator.patterns[index].astype(float)
    cell_px, canvas = 120 / len(pattern), np.full((120, 120), 30, np.uint8)
    for row, column in np.ndindex(pattern.shape[:2]):
        cos2, sin2 = pattern[row, column, :2]
        along = np.arctan2(sin2, cos2) / 2 + np.pi / 2
        middle, half = (
            (np.array([column, row]) + 0.5) * cell_px,
            0.42 * cell_px * np.array([np.cos(along), np.sin(along)]),
        )
        ends = (tuple((16 * end).round().astype(int).tolist()) for end in (middle - half, middle + half))
        cv2.line(canvas, *ends, (min(30 + 450 * np.hypot(cos2, sin2), 255),), 1, cv2.LINE_AA, 4)
    return as_bgr(canvas)
