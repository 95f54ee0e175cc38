import numpy as np
import pytest
import trimesh
from PIL import Image

from turnsight import Error
from turnsight.sim.mesh_file import read_solid
from turnsight.sources.mesh import mesh_views
from turnsight_imaging.rigid import transform, viewpoint

SIZE_M = np.array([0.1, 0.06, 0.04])


def red_topped_box():
    box = trimesh.creation.box(SIZE_M)
    texture = Image.fromarray(np.uint8([[(255, 0, 0)] * 16] * 8 + [[(0, 0, 255)] * 16] * 8))
    uv = np.c_[np.full(8, 0.5), np.where(box.vertices[:, 2] > 0, 0.8, 0.2)]
    box.visual = trimesh.visual.TextureVisuals(uv, image=texture)
    return box


@pytest.mark.parametrize(
    ("name", "units_per_m"), [("a.stl", 1000), ("a.ply", 1), ("a.cm.obj", 100), ("a.IN.STL", 1 / 0.0254), ("a.glb", 1)]
)
def test_every_unit_gives_metres(tmp_path, name, units_per_m):
    trimesh.creation.box(SIZE_M * units_per_m).export(tmp_path / name)
    assert np.ptp(read_solid(tmp_path / name).vertices, axis=0) == pytest.approx(SIZE_M)


@pytest.mark.parametrize("name", ["box.obj", "box.glb", "box.ply"])
def test_views_surround_the_mesh_in_its_own_frame_and_show_its_colours(tmp_path, name):
    box = red_topped_box().apply_translation((0.3, 0, 0))
    if name.endswith("ply"):
        box.visual = box.visual.to_color()
    box.export(tmp_path / name)
    views = mesh_views(tmp_path / name)
    assert viewpoint(views[0].pose)[1] > 45 > -45 > viewpoint(views[-1].pose)[1]
    for view, channel in ((views[0], 2), (views[-1], 0)):
        x, y = np.rint(view.camera.project(transform(box.bounds.mean(axis=0)[None], view.pose))[0]).astype(int)
        assert view.mask[y, x]
        assert view.image[y, x].argmax() == channel
    assert all(view.mask.sum() == view.mask[1:-1, 1:-1].sum() > 0 for view in views)


def test_an_unclear_unit_is_refused(tmp_path):
    trimesh.creation.box((10, 6, 4)).export(tmp_path / "part.stl")
    with pytest.raises(Error, match=r"part\.cm\.stl"):
        read_solid(tmp_path / "part.stl")


def test_a_lost_texture_is_named(tmp_path):
    red_topped_box().export(tmp_path / "box.obj")
    (texture,) = tmp_path.glob("*.png")
    texture.unlink()
    with pytest.raises(Error, match=texture.name):
        read_solid(tmp_path / "box.obj")


@pytest.mark.parametrize("name", ["a.obj", "a.stl", "a.ply", "a.glb"])
@pytest.mark.parametrize("content", [b"", b"not a mesh\n"])
def test_a_file_that_holds_no_mesh_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Error, match=name):
        read_solid(tmp_path / name)
