import struct

import cv2
import pytest
from sample_files import cup

from turnsight import Error
from turnsight.sources import Reading, read_frames, read_views


@pytest.fixture
def video(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "turn.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (64, 64))
    for index in range(40):
        writer.write(cup((5 * index,) * 3, side=64)[0])
    writer.release()
    return tmp_path / "turn.avi"


def test_frames_have_their_numbers_and_times(video):
    assert read_frames(video).total == 40
    frames = list(read_frames(video, Reading(start_s=0.95, end_s=1.55, stride=2)))
    assert [frame.name for frame in frames] == ["10", "12", "14"]
    assert [frame.stamp for frame in frames] == pytest.approx([1.0, 1.2, 1.4])
    assert [frame.image[2, 2, 0] for frame in frames] == pytest.approx([50, 60, 70], abs=3)


def test_one_even_turn_teaches_by_its_step(video):
    assert [view.azimuth_deg for view in read_views(video, reading=Reading(step_deg=12))] == list(range(0, 360, 12))
    with pytest.raises(Error, match="--step-deg"):
        read_views(video)


def test_a_damaged_video_is_named(tmp_path):
    (tmp_path / "a.MP4").write_bytes(b"not a video")
    with pytest.raises(Error, match=r"a\.MP4: The video is empty, damaged"):
        read_frames(tmp_path / "a.MP4")


def test_a_video_that_was_filmed_upright_is_upright(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 10, (64, 48))
    writer.write(cup(side=64)[0][:48])
    writer.release()
    data = bytearray((tmp_path / "a.mp4").read_bytes())
    matrix = data.rindex(b"tkhd") + 44  # A phone stores the sensor's rows, and this turn by 90 degrees.
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    (tmp_path / "a.mp4").write_bytes(data)
    expected = cv2.rotate(cup(side=64)[0][:48], cv2.ROTATE_90_CLOCKWISE)
    assert cv2.absdiff(next(read_frames(tmp_path / "a.mp4")).image, expected).mean() < 6
