"""What every source of frames yields, and the settings for reading one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from turnsight.settings import Settings, setting
from turnsight_imaging.arrays import Image
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error

MAX_VIEWS = 20_000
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
    """

    name: str
    stamp: float
    decode: Callable[[], Image]
    camera: Camera | None = None

    @cached_property
    def image(self) -> Image:
        """The picture: BGR or grey, in 8 bits."""
        return self.decode()


@dataclass(frozen=True)
class Reading(Settings):
    """What a source can't always tell by itself."""

    step_deg: float | None = setting(
        float,
        None,
        "The turn from each picture to the next, in name order, where the names hold no angles. "
        "Positive if the object turns clockwise, seen from above.",
        -180,
        180,
    )
    object_id: int | None = setting(int, None, "The object to teach from a BOP scene that shows several.", 0, 10**9)


def check_view_count(count: int) -> None:
    """Refuse a source past the limit, before its pictures are read."""
    if count > MAX_VIEWS:
        raise Error(f"There are {count} views, past the limit of {MAX_VIEWS}: teach from a part of them.")
