"""The frames of a scene, from any kind of source."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from turnsight.sources import bop
from turnsight.sources.files import naming
from turnsight.sources.frame import STILLS_PER_SECOND, Frame, Reading
from turnsight.sources.kinds import bag_files, is_video
from turnsight.sources.picture_files import pictures_in, read_picture
from turnsight.sources.video import Video
from turnsight_imaging.errors import Error


class Frames(Iterator[Frame]):
    """A source's frames, one at a time.

    Attributes:
        total: How many there are, or 0 if only reading them would tell.
    """

    def __init__(self, frames: Iterable[Frame], count: int, reading: Reading) -> None:
        """`count` is the number of frames in the whole source."""
        self._frames = islice(frames, 0, None, reading.stride)
        self.total = 0 if reading.start_s or reading.end_s is not None else -(-count // reading.stride)

    def __next__(self) -> Frame:
        return next(self._frames)


def read_frames(path: Path | str, reading: Reading | None = None) -> Frames:
    """The frames of a picture, a folder of pictures, a BOP scene, a video or a bag, in order."""
    path, reading = Path(path).expanduser(), reading or Reading()
    with naming(path):
        path.stat()
        if bag_files(path):
            from turnsight.sources.bags import Replay

            replay = Replay(path, reading)
            return Frames(replay, len(replay), reading)
        if is_video(path):
            video = Video(path, reading)
            return Frames(video, len(video), reading)
        return stills(bop.scene_frames(path) if bop.is_scene(path) else _pictures(path), reading)


def stills(frames: list[Frame], reading: Reading) -> Frames:
    """Those of the listed frames that the settings select."""
    first, end_s = frames[0].stamp if frames else 0, float("inf") if reading.end_s is None else reading.end_s
    return Frames((each for each in frames if reading.start_s <= abs(each.stamp - first) < end_s), len(frames), reading)


def _pictures(path: Path) -> list[Frame]:
    paths = pictures_in(path) if path.is_dir() else [path]
    if not paths:
        raise Error("The folder holds no bag, and no PNG, JPEG, TIFF, PGM, BMP or WebP pictures: give one that does.")
    return [
        Frame(each.name, index / STILLS_PER_SECOND, partial(read_picture, each)) for index, each in enumerate(paths)
    ]
