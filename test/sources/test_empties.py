"""A fixed camera, a textured still background and a turning object."""

import cv2
import numpy as np
import pytest
from sample_files import overlap

from turnsight import Camera, Error, View
from turnsight.sim import objects, render, scenes, textures
from turnsight.sources import Reading, read_views
from turnsight.sources.bop import SceneWriter
from turnsight_imaging.rigid import look_at, rigid

CAMERA = Camera.centred(500, 320, 240)


@pytest.fixture(scope="module")
def recording():
    """(shot, empty picture) for 12 turns at each of two heights, of a grey part that casts hard shadows."""
    solid = objects.generate("clamp")
    solid = type(solid)(solid.name, solid.vertices, solid.faces, solid.uv, textures.plain((235, 235, 235)))
    table, pairs = textures.mottled((130, 130, 130), np.random.default_rng(0), contrast=25), []
    with render.Renderer([solid], table=table) as renderer:
        for elevation in 30, 55:
            place = look_at(0, elevation, 0.5) @ rigid(np.eye(3), (0, 0, -0.03))
            empty = renderer.render(CAMERA, place, [None], noise=2, seed=99).image
            for turn in range(0, 360, 30):
                shot = renderer.render(CAMERA, place, [scenes.upright(solid, 0, 0, turn)], noise=2, seed=turn)
                pairs.append((shot, empty))
    return pairs


@pytest.mark.parametrize(("slip_px", "least_overlap"), [(0.0, 0.92), (0.6, 0.85)])
def test_a_scene_teaches_the_object_without_background_or_shadow(tmp_path, recording, slip_px, least_overlap):
    writer = SceneWriter(tmp_path)
    for shot, empty in recording:
        darker = cv2.convertScaleAbs(shot.image, alpha=0.9)  # The camera has changed its exposure.
        empty = cv2.warpAffine(empty, np.array([[1, 0, slip_px], [0, 1, slip_px]]), (320, 240), borderMode=1)
        writer.add(View(darker, camera=CAMERA, pose=shot.truths[0].pose), writer.add_empty(empty))
    overlaps = [
        overlap(view.mask, shot.truths[0].mask)
        for view, (shot, _) in zip(read_views(tmp_path), recording, strict=False)
    ]
    assert np.mean(overlaps) > least_overlap


def test_a_shadow_that_stays_with_the_object_while_the_camera_circles_is_left_out(tmp_path):
    solid, writer, truths = objects.generate("carton"), SceneWriter(tmp_path), []
    with render.Renderer([solid], table=textures.mottled((140, 140, 70), np.random.default_rng(0))) as renderer:
        for index in range(16):
            place = look_at(67.5 * index, 30 + 2 * index, 0.5) @ rigid(np.eye(3), (0, 0, -0.04))
            empty, shot = (renderer.render(CAMERA, place, [at], noise=2) for at in (None, scenes.upright(solid)))
            writer.add(View(shot.image, camera=CAMERA, pose=place), writer.add_empty(empty.image))
            truths.append(shot.truths[0].mask)
    assert min(map(overlap, (view.mask for view in read_views(tmp_path)), truths)) > 0.95


@pytest.fixture
def folder(tmp_path, recording):
    for index, (shot, _) in enumerate(recording[:12]):
        cv2.imwrite(str(tmp_path / f"clamp__{30 * index}.png"), shot.image)
    return tmp_path


def test_photographs_find_their_picture_among_the_empty_ones(folder, recording):
    (folder / "empty").mkdir()
    for index in 0, 12:
        cv2.imwrite(str(folder / "empty" / f"{12 - index}.png"), recording[index][1])
    overlaps = [
        overlap(view.mask, shot.truths[0].mask) for view, (shot, _) in zip(read_views(folder), recording, strict=False)
    ]
    assert np.mean(overlaps) > 0.8


def test_an_empty_picture_from_elsewhere_is_refused(folder, recording, tmp_path_factory):
    other = tmp_path_factory.mktemp("other") / "empty.png"
    cv2.imwrite(str(other), recording[12][1])
    with pytest.raises(Error, match="has the background of"):
        read_views(folder, reading=Reading(empty=str(other)))


def test_a_textured_background_is_never_taught_as_the_object(folder):
    with pytest.raises(Error, match=r"backdrop is not plain.*--empty"):
        read_views(folder)
