"""The frames of a scene, from any kind of source."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from turnsight.sources import bop
from turnsight.sources.files import naming
from turnsight.sources.frame import STILLS_PER_SECOND, Frame
from turnsight.sources.picture_files import pictures_in, read_picture
from turnsight_imaging.errors import Error


def read_frames(path: Path | str) -> Iterator[Frame]:
    """The frames of a picture, a folder of pictures or a BOP scene, in order."""
    path = Path(path).expanduser()
    with naming(path):
        path.stat()
        if bop.is_scene(path):
            return iter(bop.scene_frames(path))
        paths = pictures_in(path) if path.is_dir() else [path]
        if not paths:
            raise Error("The folder holds no PNG, JPEG, TIFF, PGM, BMP or WebP pictures: give one that does.")
    return (
        Frame(each.name, index / STILLS_PER_SECOND, partial(read_picture, each)) for index, each in enumerate(paths)
    )
