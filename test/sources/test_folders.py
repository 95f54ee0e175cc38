import unicodedata

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_files import cup, photographs

from turnsight import Camera, Error
from turnsight.sources import Reading, read_frames, read_views


def angles(views):
    """Each view's azimuth, by its picture's place in the list of names."""
    return {int(view.image[0, 0, 0]): view.azimuth_deg for view in views}


@pytest.mark.parametrize(
    "names",
    [
        ["duck__0.png", "duck__45.png", "duck__270.png"],
        ["duck_000.PNG", "duck_045.PNG", "duck_270.PNG"],
        ["my dück 2_0.png", "my dück 2_45.0.png", "my dück 2_-90.png"],
        ["duck-0.png", "duck-45.png", "duck-270.png"],
        ["0.png", "45.png", "-90.png"],
        ["duck 0°.png", "Duck 45deg.png", "duck 270°.png"],
    ],
)
def test_angles_come_from_the_names(tmp_path, names):
    for junk in ".DS_Store", "._duck__0.png", "Thumbs.db", "notes.txt":
        (tmp_path / junk).write_bytes(b"\0junk")
    assert angles(read_views(photographs(tmp_path, names))) == {0: 0, 1: 45, 2: 270}


@pytest.mark.parametrize(
    "names",
    [
        [f"obj1__{index}.png" for index in range(72)],
        [f"obj1__{index}.png" for index in range(0, 72, 4)],
        [f"IMG_{index:04d}.JPG" for index in (1, 2, 4, 5)],
        ["IMG_4410.JPG", "IMG_4420.JPG"],
    ],
)
def test_numbers_that_may_count_pictures_are_not_taken_for_degrees(tmp_path, names):
    with pytest.raises(Error, match=r"may count pictures.*--step-deg"):
        read_views(photographs(tmp_path, names))


@pytest.mark.parametrize(("step_deg", "expected"), [(30, {0: 0, 1: 30, 2: 60}), (-30, {0: 0, 1: 330, 2: 300})])
def test_a_step_numbers_the_pictures_in_natural_order(tmp_path, step_deg, expected):
    photographs(tmp_path, ["IMG_9.JPG", "IMG_10.JPG", "IMG_11.JPG"])
    assert angles(read_views(tmp_path, reading=Reading(step_deg=step_deg))) == expected


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "holds no PNG"),
        (["duck__0.png", "preview.png"], "preview.png: The name holds no angle"),
        (["duck__0.png", "mug__90.png"], "'duck' and 'mug'"),
    ],
)
def test_an_unclear_folder_is_explained(tmp_path, names, message):
    with pytest.raises(Error, match=message):
        read_views(photographs(tmp_path, names))


@pytest.mark.parametrize(
    "table",
    [
        "file,azimuth_deg,elevation_deg\na.png,0,10\né b.png,337.5,10\n",
        "\ufeffFile;Azimuth_Deg;Elevation_Deg\r\na.png;0;10\r\né b.png;337,5;10,0\r\n",
        "Duck, second try;;\n;;\nFILE;Azimuth (°);Elevation (deg)\nA.PNG;0°;10°\n;;\n\né b.png;-22,5 °;10°\n;;\n",
        'elevation_deg, file, azimuth_deg, note\n10, ".\\a.png", 0, front\n10, é b.png, "−22,5"\n',
        unicodedata.normalize("NFD", "file\tazimuth_deg\televation_deg\ra.png\t0\t10\ré b.png\t3.375E+02\t10"),
    ],
)
def test_a_table_may_come_from_any_spreadsheet(tmp_path, table):
    (photographs(tmp_path, ["a.png", "é b.png"]) / "Views.CSV").write_bytes(table.encode())
    views = read_views(tmp_path)
    assert angles(views) == {0: 0, 1: 337.5}
    assert [view.elevation_deg for view in views] == [10, 10]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,angle\na.png,0", "No line names the columns file and azimuth_deg"),
        ("file,azimuth_deg\n", "lists no views"),
        ("file,azimuth_deg\na.png,nan", "line 2: azimuth_deg is 'nan'"),
        ("file,azimuth_deg\na.png,22,5", "line 2: The row has more cells"),
        ("file,azimuth_deg,elevation_deg\na.png,0,", "line 2: elevation_deg is ''"),
        ("file,azimuth_deg,elevation_deg\na.png,0,120", "from -90 to 90"),
        ("file,azimuth_deg\n\nb.png,0", "line 3: There is no file 'b.png'"),
    ],
)
def test_a_faulty_table_is_explained(tmp_path, table, message):
    (photographs(tmp_path, ["a.png"]) / "views.csv").write_text(table)
    with pytest.raises(Error, match=message):
        read_views(tmp_path)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*',;"\n\r\0 °-.e/\\19', "a.png", "..", "x" * 300]) | st.text(max_size=2), max_size=12))
def test_any_table_gives_views_or_an_error(tmp_path_factory, pieces):
    folder = photographs(tmp_path_factory.getbasetemp() / "fuzzed", ["a.png"])
    (folder / "views.csv").write_bytes(("file,azimuth_deg\n" + "".join(pieces)).encode())
    try:
        assert all(0 <= view.azimuth_deg <= 360 for view in read_views(folder))
    except Error as error:
        assert "fuzzed" in str(error)


def test_a_table_may_name_masks(tmp_path):
    cv2.imwrite(str(photographs(tmp_path, ["a.png"]) / "m.png"), np.eye(48, dtype=np.uint8) * 255)
    (tmp_path / "views.csv").write_text("file,azimuth_deg,mask\na.png,0,m.png")
    assert np.array_equal(read_views(tmp_path)[0].mask, np.eye(48))


def test_mixed_resolutions_come_to_one_size(tmp_path):
    for degrees, side in (0, 96), (120, 192), (240, 96):
        cv2.imwrite(str(tmp_path / f"cup__{degrees}.png"), cup(side=side)[0])
    assert {view.image.shape for view in read_views(tmp_path)} == {(96, 96, 3)}


def test_twelve_megapixels_are_shrunk_with_their_calibration(tmp_path):
    cv2.imwrite(str(tmp_path / "cup__0.jpg"), cv2.resize(cup()[0], (4096, 3072)))
    (view,) = read_views(tmp_path, Camera.centred(4000, 4096, 3072))
    assert view.image.shape == (1536, 2048, 3)
    assert view.camera.matrix == pytest.approx(Camera.centred(2000, 2048, 1536).matrix)


def test_a_calibration_for_another_size_is_refused(tmp_path):
    with pytest.raises(Error, match=r"a__0.png: The calibration is for 640x480 pictures, but this one is 48x48"):
        read_views(photographs(tmp_path, ["a__0.png"]), Camera.centred(500, 640, 480))


def test_too_many_views_are_refused_before_any_is_read(tmp_path):
    (tmp_path / "a.png").touch()
    (tmp_path / "views.csv").write_text("file,azimuth_deg\n" + "a.png,0\n" * 20_001)
    with pytest.raises(Error, match="20001 views, past the limit"):
        read_views(tmp_path)


def test_frames_come_in_natural_order_and_a_stride_skips_without_decoding(tmp_path):
    (photographs(tmp_path, ["f1.png", "f10.png"]) / "f2.png").touch()
    frames = read_frames(tmp_path, Reading(stride=2))
    assert frames.total == 2
    assert [(frame.name, frame.image[0, 0, 0]) for frame in frames] == [("f1.png", 0), ("f10.png", 1)]


@pytest.mark.parametrize("read", [read_frames, read_views])
def test_a_missing_path_is_named(tmp_path, read):
    with pytest.raises(Error, match="nowhere: No such file"):
        read(tmp_path / "nowhere")
