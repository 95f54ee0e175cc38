import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_files import cup

from turnsight import Error
from turnsight.sources.picture_files import read_cut_out, read_mask, read_picture

PICTURE, MASK = cup(side=64)


def saved(path, pixels):
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1].tobytes())
    return path


@pytest.mark.parametrize("name", ["a.png", "a.PNG", "a.tiff", "a.ppm", "a.bmp", "a.webp", "größe 1.png"])
def test_lossless_formats_give_the_same_pixels(tmp_path, name):
    assert np.array_equal(read_picture(saved(tmp_path / name, PICTURE)), PICTURE)


@pytest.mark.parametrize(("name", "channels"), [("a.png", np.s_[:]), ("a.tif", np.s_[:]), ("a.png", 2), ("a.pgm", 2)])
def test_sixteen_bits_give_the_same_as_eight(tmp_path, name, channels):
    pixels = PICTURE[..., channels]
    assert np.array_equal(read_picture(saved(tmp_path / name, pixels.astype(np.uint16) * 257)), pixels)


def test_exif_rotation_is_applied(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(PICTURE[:48, :, ::-1])).save(tmp_path / "a.JPG", exif=exif, quality=98, subsampling=0)
    assert cv2.absdiff(read_picture(tmp_path / "a.JPG"), PICTURE[:48]).mean() < 2


def test_a_transparent_backdrop_is_the_mask_and_an_opaque_one_is_not(tmp_path):
    picture, mask = read_cut_out(saved(tmp_path / "a.png", np.dstack([PICTURE, MASK * np.uint8(255)])))
    assert np.array_equal(mask, MASK)
    assert np.array_equal(picture, PICTURE * MASK[..., None])
    picture, mask = read_cut_out(saved(tmp_path / "a.png", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA)))
    assert mask is None
    assert np.array_equal(picture, PICTURE)


@pytest.mark.parametrize("value", [1, 255])
def test_a_mask_may_hold_ones_or_white(tmp_path, value):
    assert np.array_equal(read_mask(saved(tmp_path / "m.png", MASK * np.uint8(value)), PICTURE), MASK)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp", "a.webp"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_an_empty_or_cut_picture_is_named(tmp_path, name, share):
    path = saved(tmp_path / name, PICTURE)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(Error, match=f"{name}: The picture is empty, damaged"):
        read_picture(path)


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    data = bytearray(saved(tmp_path / "a.png", PICTURE).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(Error, match="past the limit"):
        read_picture(tmp_path / "a.png")


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.sampled_from([".png", ".jpg", ".tif", ".ppm", ".webp"]), st.integers(0, 200), st.binary(max_size=4))
def test_damage_gives_a_picture_or_an_error(tmp_path_factory, suffix, place, junk):
    path = saved(tmp_path_factory.getbasetemp() / f"damaged{suffix}", PICTURE)
    data = path.read_bytes()
    path.write_bytes(data[:place] + junk + data[place + len(junk) :])
    try:
        assert read_picture(path).dtype == np.uint8
    except Error as error:
        assert path.name in str(error)
