import io
import json
import zipfile
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest
import studio
from hypothesis import given, settings
from hypothesis import strategies as st

import turnsight
from turnsight import Error, Recognizer
from turnsight.model import file as model_file


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "duck.turnsight"
    studio.model("duck").save(path)
    return path


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_name("changed.turnsight"), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return path.with_name("changed.turnsight")


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_a_model_that_the_first_release_saved_opens_whole(tmp_path):
    released = Path(__file__).with_name("duck-0.1.0.turnsight")
    model = turnsight.load(released)
    view = studio.views("duck")[model.cover.chosen[0]]
    studio.assert_pose(Recognizer([model]).detect(view.image, view.camera)[0], view.pose, 2, 10)
    model.save(tmp_path / "again.turnsight")
    with zipfile.ZipFile(released) as old, zipfile.ZipFile(tmp_path / "again.turnsight") as new:
        assert all(old.read(name) == new.read(name) for name in old.namelist() if name != "model.json")


def test_a_threshold_that_negatives_raised_in_format_1_still_bounds_the_jets(tmp_path):
    (released := tmp_path / "old.turnsight").write_bytes(Path(__file__).with_name("duck-0.1.0.turnsight").read_bytes())
    wary = rewritten(released, "model.json", lambda text: json.dumps(json.loads(text) | {"threshold": 0.63}))
    assert [(each.threshold, each.least_jets) for each in map(turnsight.load, (released, wary))] == [
        (0.5, 0),
        (0.5, 0.63),
    ]


@pytest.mark.slow
def test_patterns_of_another_filter_are_learned_again_from_the_views(saved):
    other = turnsight.load(rewritten(saved, "model.json", lambda text: json.dumps(json.loads(text) | {"filter": "x"})))
    assert other.stored_patterns is None
    np.testing.assert_array_equal(other.patterns.operator.centres, studio.model("duck").patterns.operator.centres)


@pytest.mark.parametrize("taught", [studio.model, studio.ring_model])
def test_a_loaded_model_gives_the_same_answers(taught, tmp_path):
    model, image = replace(taught("duck"), name="canard n° 1 <b>"), studio.shot("duck").image
    model.save(tmp_path / "a file.turnsight")
    loaded = turnsight.load(str(tmp_path / "a file.turnsight"))
    before, after = (Recognizer([each], **studio.NARROW).detect(image, studio.CAMERA) for each in (model, loaded))
    assert len(before) == 1
    np.testing.assert_equal([astuple(each) for each in after], [astuple(each) for each in before])
    loaded.save(tmp_path / "again.turnsight")
    assert (tmp_path / "again.turnsight").read_bytes() == (tmp_path / "a file.turnsight").read_bytes()


def test_a_file_is_overwritten_only_when_asked(tmp_path):
    path = tmp_path / "duck.turnsight"
    path.write_text("precious")
    with pytest.raises(Error, match="exists already"):
        studio.model("duck").save(path)
    assert path.read_text() == "precious"
    studio.model("duck").save(path, overwrite=True)
    assert turnsight.load(path).name == "duck" and list(tmp_path.iterdir()) == [path]


def test_a_missing_foreign_or_truncated_file_is_named(saved, tmp_path):
    np.savez(tmp_path / "arrays.npz", a=np.zeros(3))
    (tmp_path / "empty").touch()
    (tmp_path / "short").write_bytes(saved.read_bytes()[:100_000])
    for name, cause in (
        ("none", "No such file"),
        ("arrays.npz", "not a Turnsight"),
        ("empty", "not a"),
        ("short", "cut short"),
    ):
        with pytest.raises(Error, match=f"{name}: .*{cause}"):
            turnsight.load(tmp_path / name)


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("model.json", lambda text: json.dumps(json.loads(text) | {"version": 3}), "upgrade Turnsight"),
        ("model.json", lambda text: json.dumps(json.loads(text) | {"name": "../x"}), "can't name a file"),
        ("model.json", lambda text: "[]", "damaged"),
        ("palettes.npy", lambda _: as_npy(np.array([print], object)), "damaged"),
        ("bubbles/centre.npy", lambda _: as_npy(np.full(3, np.nan)), "damaged"),
        ("bubbles/borders.npy", lambda old: as_npy(np.load(io.BytesIO(old)) + 1000), "damaged"),
        ("patterns/labels.npy", lambda old: as_npy(np.load(io.BytesIO(old)) + 2000), "damaged"),
        ("views/image.npy", lambda old: old[:200], "damaged"),
        ("views/image.npy", lambda old: old.replace(b"{", b"q", 1), "damaged"),
    ],
)
def test_a_newer_or_tampered_file_is_refused(saved, member, change, cause):
    with pytest.raises(Error, match=cause):
        turnsight.load(rewritten(saved, member, change))


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(Error, match="unpacks to more"):
        turnsight.load(saved)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.one_of(st.integers(0, 400), st.integers(-3000, -1)), st.integers(1, 255))
def test_a_changed_byte_gives_an_error_or_changes_nothing(saved, at, flip):
    content = bytearray(saved.read_bytes())
    content[at] ^= flip
    saved.with_name("flipped.turnsight").write_bytes(content)
    try:
        model = turnsight.load(saved.with_name("flipped.turnsight"))
    except Error as error:
        assert "flipped.turnsight" in str(error)
    else:
        assert (model.name, model.threshold) == ("duck", studio.model("duck").threshold)
