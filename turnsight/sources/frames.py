"""The frames of a scene, from any kind of source."""

import math
from collections.abc import Iterable, Iterator, Sized
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Protocol

from turnsight.sources import bop
from turnsight.sources.files import naming
from turnsight.sources.frame import STILLS_PER_SECOND, Frame, Reading
from turnsight.sources.kinds import bag_files, is_video
from turnsight.sources.picture_files import pictures_in, read_picture
from turnsight.sources.video import Video
from turnsight_imaging.errors import Error


class _Source(Sized, Iterable[Frame], Protocol): ...


class Frames(Iterator[Frame]):
    """A source's frames, one at a time.

    Attributes:
        source: Where they come from.
        total: How many there are. For a part of a bag or a video, it is an estimate.
    """

    def __init__(self, source: _Source, stride: int) -> None:
        self.source, self.total = source, -(-len(source) // stride)
        self._frames, self._any = islice(source, 0, None, stride), False

    def __next__(self) -> Frame:
        frame = next(self._frames, None)
        if frame is None:
            raise StopIteration if self._any else Error("No frame lies in that range of time: widen it.")
        self._any = True
        return frame


def read_frames(path: Path | str, reading: Reading | None = None, with_motion: bool = False) -> Frames:
    """The frames of a picture, a folder of pictures, a BOP scene, a video or a bag, in order.

    `with_motion`, a bag's `Replay`, which is the frames' `source`, also follows its TF and joint states.
    """
    path, reading = Path(path).expanduser(), reading or Reading()
    with naming(path):
        path.stat()
        if bag_files(path):
            from turnsight.sources.bags import Replay

            return Frames(Replay(path, reading, with_motion), reading.stride)
        if is_video(path):
            return Frames(Video(path, reading), reading.stride)
        stills = bop.scene_frames(path) if bop.is_scene(path) else _pictures(path)
    end_s = math.inf if reading.end_s is None else reading.end_s
    return Frames(
        [each for each in stills if reading.start_s <= abs(each.stamp - stills[0].stamp) < end_s], reading.stride
    )


def _pictures(path: Path) -> list[Frame]:
    paths = pictures_in(path) if path.is_dir() else [path]
    if not paths:
        raise Error("The folder holds no bag, and no PNG, JPEG, TIFF, PGM, BMP or WebP pictures: give one that does.")
    return [
        Frame(each.name, index / STILLS_PER_SECOND, partial(read_picture, each)) for index, each in enumerate(paths)
    ]
