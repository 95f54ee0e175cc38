import pytest

from turnsight import Error
from turnsight.cell.zoom import read_zoom


def write(folder, name, focal_px, k1=0.0, width=640):
    matrix, size = [focal_px, 0, 320, 0, focal_px, 240, 0, 0, 1], f"image_width: {width}\nimage_height: 480"
    (folder / name).write_text(f"{size}\ncamera_matrix: {matrix}\ndistortion_coefficients: [{k1}, 0, 0, 0]")


def test_it_interpolates_between_the_nearest_steps_both_ways(tmp_path):
    for name, focal_px, k1 in [("-1.yaml", 2000, 0), ("10.yaml", 500, -0.2), ("2.yaml", 1000, -0.1)]:
        write(tmp_path, name, focal_px, k1)
    zoom = read_zoom(tmp_path)
    assert (zoom.camera(6).focal_px, zoom.camera(6).distortion[0]) == pytest.approx((750, -0.15))
    assert zoom.position(1500) == pytest.approx(0.5)
    assert zoom.covers(10) and not zoom.covers(11)


@pytest.mark.parametrize(
    ("name", "focal_px", "width", "cause"),
    [("wide.yaml", 900, 640, "wide.yaml"), ("3.yaml", 900, 800, "one picture size"), ("3.yaml", 650, 640, "rise")],
)
def test_a_muddled_folder_is_refused(tmp_path, name, focal_px, width, cause):
    write(tmp_path, "1.yaml", 600)
    write(tmp_path, "2.yaml", 700)
    write(tmp_path, name, focal_px, width=width)
    with pytest.raises(Error, match=cause):
        read_zoom(tmp_path)
