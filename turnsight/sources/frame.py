"""What every source of frames yields, and the settings for reading one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from turnsight.settings import MOST_VIEWS, Settings, setting
from turnsight_imaging.arrays import Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

STILLS_PER_SECOND = 30.0
"""The rate at which pictures with no time of their own are stamped."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture of a scene. It is decoded when `image` is first read, so skipping it costs little.

    Attributes:
        name: What results and messages call it, such as its file's name.
        stamp: When it was taken, in seconds.
        decode: Gives the picture, or raises `Error`.
        camera: The calibration, if the source has one.
        stamp_ns: A bag's stamp to the nanosecond, which a float can't hold. Otherwise 0.
        frame_id: The camera's TF frame, in a bag.
    """

    name: str
    stamp: float
    decode: Callable[[], Image]
    camera: Camera | None = None
    stamp_ns: int = 0
    frame_id: str = ""

    @cached_property
    def image(self) -> Image:
        """The picture: BGR or grey, in 8 bits."""
        return self.decode()

    def place(self, source: Path) -> str:
        """Where it is in its source, for messages."""
        if source.name == self.name:
            return str(source)
        return str(source / self.name) if Path(self.name).suffix[1:].isalpha() else f"{source}, frame {self.name}"

    def calibration(self, fallback: Camera | None = None) -> Camera | None:
        """Its own calibration or else the given one, if that is for a picture of this size."""
        camera = self.camera or fallback
        if camera is not None:
            camera.check_size(self.image.shape[1], self.image.shape[0])
        return camera


@dataclass(frozen=True)
class Reading(Settings):
    """Which part of a source is read, and what it can't always tell by itself."""

    topic: str | None = setting(str, None, "A bag's image topic, if it has several.")
    start_s: float = setting(float, 0.0, "Where to start in a bag or a video, in seconds from its beginning.", 0, 1e9)
    end_s: float | None = setting(float, None, "Where to stop in it.", 0, 1e9)
    stride: int = setting(int, 1, "Take one frame in this many.", 1, 10**9)
    step_deg: float | None = setting(
        float,
        None,
        "The turn from each picture or video frame to the next, where nothing else gives the angles. "
        "Positive if the object turns clockwise, seen from above.",
        -180,
        180,
    )
    object_id: int | None = setting(int, None, "The object to teach from a BOP scene that shows several.", 0, 10**9)
    object_frame: str = setting(str, "turntable", "The TF frame in a bag that the object is fixed in.")
    joint: str | None = setting(str, None, "The turntable's joint in a bag's joint states, to use in place of TF.")
    bar_mm: float = setting(float, 150.0, "The measured length of the scale bar on the printed mat.", 15, 1500)
    empty: str | None = setting(
        str, None, "Pictures from the same places without the object, for a backdrop that is not plain."
    )

    def share_of(self, duration_s: float) -> float:
        """The part of a recording that lies between the start and the end."""
        end_s = duration_s if self.end_s is None else min(self.end_s, duration_s)
        return max(end_s - self.start_s, 0) / duration_s if duration_s > 0 else 1.0


def check_view_count(count: int) -> None:
    """Refuse a source past the limit, before its pictures are read."""
    if count > MOST_VIEWS:
        raise Error(f"There are {count} views, past the limit of {MOST_VIEWS}: teach from a part of them.")
