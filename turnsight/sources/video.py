"""Video files, upright as the phone or camera was held."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path

import cv2

from turnsight.sources.frame import Frame, Reading
from turnsight_imaging.arrays import Image
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_picture, check_picture_size
from turnsight_imaging.view import View

_LEAST_STEP_DEG = 3.0  # Frames nearer together than this teach nothing new.


class Video:
    """Yields a video's frames, each named by its number."""

    def __init__(self, path: Path, reading: Reading) -> None:
        # FFmpeg would print its own complaints before the one sentence that explains them.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        self._capture, self._reading = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG), reading
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        # OpenCV 4.6 turns a portrait video the wrong way.
        is_portrait = self._capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
        self._is_upside_down = is_portrait and cv2.__version__.startswith("4.6.")
        check_picture_size(
            *(int(self._capture.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        )
        if not self._capture.grab():
            raise Error("The video is empty, damaged or in an unknown coding: save it again as H.264 or HEVC.")

    def __len__(self) -> int:
        """The frames in the range of time, by the file's header."""
        frames, rate = (max(float(self._capture.get(key)), 1) for key in (cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FPS))
        return round(frames * self._reading.share_of(frames / rate))

    def __iter__(self) -> Iterator[Frame]:
        for index in count():
            stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if self._reading.end_s is not None and stamp >= self._reading.end_s:
                return
            if stamp >= self._reading.start_s:
                yield Frame(str(index), stamp, partial(_upright, self._capture.retrieve()[1], self._is_upside_down))
            if not self._capture.grab():
                return


def _upright(picture: Image, is_upside_down: bool) -> Image:
    return as_picture(picture[::-1, ::-1] if is_upside_down else picture)


@dataclass(frozen=True, eq=False)
class TurnedFrame:
    """A frame of an object that turns evenly."""

    frame: Frame
    azimuth_deg: float

    def read(self) -> View:
        """The view."""
        return View(
            self.frame.image, None, self.azimuth_deg, camera=self.frame.camera, label=f"frame {self.frame.name}"
        )


def stepped_frames(frames: Iterable[Frame], reading: Reading) -> list[TurnedFrame]:
    """A frame every few degrees, for one turn at `step_deg` a frame."""
    if not reading.step_deg:
        raise Error(
            "The video shows no mat: film the object on one from `turnsight mat`, or give its --step-deg a frame."
        )
    step_deg = reading.step_deg * reading.stride
    frames_per_deg = min(1 / abs(step_deg), 10**6)
    turn = islice(enumerate(frames), 0, round(360 * frames_per_deg), max(int(_LEAST_STEP_DEG * frames_per_deg), 1))
    return [TurnedFrame(frame, index * step_deg % 360) for index, frame in turn]
