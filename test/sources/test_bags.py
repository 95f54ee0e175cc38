import shutil
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_files import START_NS, BagWriter, cup

from turnsight import Camera, Error
from turnsight.sources import Reading, read_frames, read_views
from turnsight.sources.kinds import bag_files
from turnsight_imaging.rigid import inverse, look_at, rigid, rotation_about

CAMERA, PICTURE = Camera.centred(100, 48, 48), cup(side=48)[0]
FORMATS = {
    "mcap": ("bag", "MCAP", None),
    "mcap, zstd chunks": ("bag", "MCAP", "STORAGE"),
    "mcap, zstd file": ("bag", "MCAP", "FILE"),
    "sqlite": ("bag", "SQLITE3", None),
    "sqlite, zstd messages": ("bag", "SQLITE3", "MESSAGE"),
    "sqlite, zstd file": ("bag", "SQLITE3", "FILE"),
    "ros 1": ("a.bag", None, None),
    "ros 1, lz4": ("a.bag", None, "LZ4"),
}


def noise(index, side=48):
    return np.random.default_rng(index).integers(0, 255, (side, side, 3), np.uint8)


def recorded(folder, kind="mcap", indices=range(6), side=48):
    name, storage, compression = FORMATS[kind]
    with BagWriter(folder / name, storage, compression) as bag:
        bag.info(indices[0], CAMERA)
        for index in indices:
            bag.image(index, noise(index, side))
    return folder / name


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_gives_its_frames_without_metadata(tmp_path, kind):
    path = recorded(tmp_path, kind)
    (tmp_path / "bag" / "metadata.yaml").unlink(missing_ok=True)
    frames = list(read_frames(path))
    assert [frame.stamp_ns - START_NS for frame in frames] == [index * 10**9 for index in range(6)]
    assert all(np.array_equal(frame.image, noise(index)) for index, frame in enumerate(frames))
    assert np.array_equal(frames[-1].camera.matrix, CAMERA.matrix)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_bag_cut_short_gives_what_it_holds_and_says_so(tmp_path, caplog, kind):
    path = recorded(tmp_path, kind, range(40), side=200)
    (file,) = bag_files(path)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 10])
    frames = list(read_frames(path))
    assert 16 <= len(frames) < 40
    assert np.array_equal(frames[-1].image, noise(len(frames) - 1, 200))
    assert "cut short" in caplog.text


def test_a_split_bag_is_read_in_order(tmp_path):
    (tmp_path / "whole").mkdir()
    for part, indices in (2, range(3)), (10, range(3, 6)):
        shutil.move(bag_files(recorded(tmp_path / str(part), indices=indices))[0], tmp_path / f"whole/a_{part}.mcap")
    assert [frame.stamp - START_NS / 1e9 for frame in read_frames(tmp_path / "whole")] == list(range(6))


def test_a_range_of_time_keeps_the_calibration_that_was_sent_once(tmp_path):
    frames = list(read_frames(recorded(tmp_path, indices=range(30)), Reading(start_s=20, end_s=26, stride=2)))
    assert [frame.stamp - START_NS / 1e9 for frame in frames] == [20, 22, 24]
    assert frames[0].camera.focal_px == 100


def test_each_frame_gets_its_own_zoom_though_it_is_logged_later(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for index in range(3):
            bag.image(index, PICTURE, "/camera/image_raw/compressed")
            bag.info(index, Camera.centred(100 + index, 48, 48), late_s=0.05)
    assert [frame.camera.focal_px for frame in read_frames(tmp_path / "bag")] == [100, 101, 102]


def test_several_cameras_are_listed_and_each_has_its_own_calibration(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for topic in "/left/image", "/left/image/compressed", "/right/image", "/depth/image":
            bag.image(0, PICTURE, topic)
        bag.info(0, CAMERA, topic="/left/camera_info")
    with pytest.raises(Error, match=r"--topic as one of /left/image, /right/image\.$"):
        read_frames(tmp_path / "bag")
    assert next(read_frames(tmp_path / "bag", Reading(topic="left/image"))).camera.focal_px == 100
    assert next(read_frames(tmp_path / "bag", Reading(topic="/right/image"))).camera is None


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("std_msgs/msg/String", "no images, only /a .std_msgs"),
        ("foxglove_msgs/msg/CompressedVideo", "/a is video-coded"),
    ],
)
def test_a_bag_without_pictures_says_what_it_holds(tmp_path, kind, message):
    with BagWriter(tmp_path / "bag") as bag:
        bag.write_raw("/a", kind, 0, b"\0\1\0\0")
    with pytest.raises(Error, match=message):
        read_frames(tmp_path / "bag")


def test_memory_does_not_grow_with_the_length(tmp_path):
    def peak(count):
        frames = read_frames(recorded(tmp_path / str(count), "sqlite", range(count), side=100))
        tracemalloc.start()
        assert sum(frame.image.size > 0 for frame in frames) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(40) * 1.5 > peak(400)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.sampled_from(list(FORMATS)), st.floats(0, 1), st.binary(min_size=1, max_size=8), st.booleans())
def test_any_damage_gives_frames_or_an_error(tmp_path_factory, kind, share, junk, cut):
    path = recorded(tmp_path_factory.mktemp("fuzzed"), kind, range(3), side=4)
    (file,) = bag_files(path)
    data, place = file.read_bytes(), int(share * file.stat().st_size)
    file.write_bytes((data[:place] + junk + data[place + len(junk) :])[: -50 if cut else None])
    try:
        assert all(frame.image.dtype == np.uint8 for frame in read_frames(path))
    except Error as error:
        assert str(error).endswith(".")


def turning(path, turns_deg, with_tf):
    with BagWriter(path) as bag:
        bag.info(0, CAMERA)
        if with_tf:
            bag.tf(0, "world", "optical", inverse(look_at(0, 30, 0.5)), "/tf_static")
        for index, turn in enumerate(turns_deg):
            bag.image(index / 10, PICTURE)
            bag.joints(index / 10, elbow=5, turntable_joint=turn)
            if with_tf:
                bag.tf(index / 10, "world", "turntable", rigid(rotation_about((0, 0, np.radians(turn))), 0))
    return path


def test_teaching_takes_one_still_frame_from_each_stop_with_its_pose(tmp_path):
    turns = [stop + offset for stop in range(0, 360, 40) for offset in (-25, -10, 0, 0, 0)]
    views = read_views(turning(tmp_path / "bag", turns, with_tf=True))
    assert np.array([view.pose for view in views]) == pytest.approx(
        np.array([look_at(-stop, 30, 0.5) for stop in range(0, 360, 40)])
    )


def test_teaching_takes_angles_from_the_joint_of_a_turntable_that_never_stops(tmp_path):
    views = read_views(turning(tmp_path / "bag", range(1, 720, 2), with_tf=False))
    assert [view.azimuth_deg for view in views] == pytest.approx(list(range(359, 0, -4)))
    assert views[0].pose is None


def test_a_bag_in_which_nothing_turns_lists_its_frames_and_joints(tmp_path):
    with pytest.raises(Error, match=r"TF \(optical, turntable\).*\(elbow, turntable_joint\).*--object-frame"):
        read_views(turning(tmp_path / "bag", [0] * 5, with_tf=True))
