import errno
import json
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_files import cup

from turnsight import Camera, Error, View
from turnsight.sources import Reading, read_frames, read_views
from turnsight.sources.bop import SceneWriter
from turnsight_imaging.rigid import look_at

PICTURE, MASK = cup(side=48)
CAMERA = Camera(Camera.centred(100, 48, 48).matrix, [-0.1, 0.02, 0, 0, 0])


def record(folder, *turns):
    writer = SceneWriter(folder)
    for turn in turns:
        writer.add(View(PICTURE, MASK, camera=CAMERA, pose=look_at(turn, 30, 0.4), table_z_m=-0.02), stamp=turn / 10)
    return folder


def test_a_recorded_scene_reads_back_and_can_be_continued(tmp_path):
    views = read_views(record(record(tmp_path, 10, 20), 30))
    assert [view.azimuth_deg for view in views] == pytest.approx([10, 20, 30])
    assert views[2].pose == pytest.approx(look_at(30, 30, 0.4))
    assert views[2].table_z_m == -0.02
    assert np.array_equal(views[2].image, PICTURE)
    assert np.array_equal(views[2].mask, MASK)
    assert np.array_equal(views[2].camera.distortion, CAMERA.distortion)
    assert [frame.stamp for frame in read_frames(tmp_path)] == [1, 2, 3]
    assert json.loads((tmp_path / "scene_gt.json").read_text())["0"][0]["cam_t_m2c"] == [0, 0, 400]


def test_two_writers_of_one_scene_lose_no_view(tmp_path):
    writers = SceneWriter(tmp_path), SceneWriter(tmp_path)
    for turn in range(4):
        writers[turn % 2].add(View(PICTURE, MASK, camera=CAMERA, pose=look_at(10 + turn, 30, 0.4)))
    assert [view.azimuth_deg for view in read_views(tmp_path)] == pytest.approx([10, 11, 12, 13])


@pytest.mark.parametrize("writes_left", range(4))
def test_a_disk_that_fills_at_any_write_leaves_the_earlier_views(tmp_path, monkeypatch, writes_left):
    record(tmp_path, 10, 20)
    room = iter(range(writes_left))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(Error, match="No space left on device"):
        record(tmp_path, 30)
    assert len(read_views(tmp_path)) == 2
    assert not list(tmp_path.rglob("*.partial"))


def test_a_scene_of_several_objects_needs_an_id(tmp_path):
    path = record(tmp_path, 10, 20) / "scene_gt.json"
    path.write_text(path.read_text().replace('"obj_id": 1', '"obj_id": 5', 1))
    with pytest.raises(Error, match="objects 1, 5: choose one with --object-id"):
        read_views(tmp_path)
    assert [view.azimuth_deg for view in read_views(tmp_path, reading=Reading(object_id=5))] == pytest.approx([10])


KEYS = st.sampled_from(["0", "x", "cam_K", "cam_dist", "empty", "stamp", "obj_id", "cam_R_m2c", "cam_t_m2c"])
JSON = st.recursive(
    st.none() | st.floats() | st.text(max_size=2) | st.sampled_from([np.eye(3).ravel().tolist(), [0, 0, 1], 10**400]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.sampled_from(["scene_gt.json", "scene_camera.json"]), KEYS, JSON, st.booleans())
def test_any_json_gives_views_or_an_error(tmp_path_factory, name, key, value, whole):
    path = record(tmp_path_factory.mktemp("scene"), 10) / name
    entries = json.loads(path.read_text())
    (entries["0"][0] if name == "scene_gt.json" else entries["0"])[key] = value
    path.write_text(json.dumps(value if whole else entries))
    try:
        assert np.isfinite(read_views(path.parent)[0].pose).all()
    except Error as error:
        assert path.parent.name in str(error)
