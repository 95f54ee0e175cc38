"""Pairing views with pictures of the empty cell."""

import logging
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from turnsight.sources.frame import Frame, Reading, check_view_count
from turnsight.sources.frames import read_frames
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.empty_cell import segment_against
from turnsight_imaging.errors import Error
from turnsight_imaging.pictures import as_grey
from turnsight_imaging.progress import Progress
from turnsight_imaging.view import View

_SAME_PICTURE = 0.002  # Thumbnails that differ by less, on average, show the same.
_SAME_PLACE = 0.05  # Half of a view's thumbnail differs from its empty cell's by less than this share.


def cut_against(views: list[View], empties: list[Image], progress: Progress) -> list[View]:
    """The views with masks, given a picture of the empty cell for each."""
    resized = []
    for view, empty in zip(views, empties, strict=True):
        (height, width), shape = view.image.shape[:2], empty.shape[:2]
        if abs(width / height * shape[0] / shape[1] - 1) > 0.01:
            raise Error(f"The empty cell's picture for {view.label} has another shape: take both with one camera.")
        resized.append(
            empty if shape == (height, width) else cv2.resize(empty, (width, height), interpolation=cv2.INTER_AREA)
        )
    return [
        replace(view, mask=mask) for view, mask in zip(views, segment_against(views, resized, progress), strict=True)
    ]


def cut_against_matching(views: list[View], source: Path, reading: Reading, progress: Progress) -> list[View]:
    """The views with masks, each cut against the picture in a source that looks most like its background.

    A few views with no such picture, such as a bag's from before the arm set out, are left out.
    """
    frames: list[Frame] = []
    thumbnails: list[Array] = []
    for frame in read_frames(source, Reading(topic=reading.topic)):
        thumbnail = _thumbnail(frame.decode())
        if not thumbnails or np.abs(thumbnail - thumbnails[-1]).mean() > _SAME_PICTURE:
            check_view_count(len(frames) + 1)
            frames.append(frame)
            thumbnails.append(thumbnail)
    known, matched, empties, unmatched = np.array(thumbnails), [], [], []
    for view in views:
        differences = known - _thumbnail(view.image)
        differences = np.abs(differences - np.median(differences, axis=1, keepdims=True))
        best = np.minimum(differences, _SAME_PLACE).mean(1).argmin()
        if np.median(differences[best]) > _SAME_PLACE:
            unmatched.append(f"No picture in {source} has the background of {view.label}")
        else:
            matched.append(view)
            empties.append(frames[best].image)
    if len(unmatched) > len(views) / 8:
        raise Error(f"{unmatched[0]}: take one from the same place.")
    for problem in unmatched:
        logging.getLogger(__name__).warning("%s, so that view is left out.", problem)
    return cut_against(matched, empties, progress)


def _thumbnail(picture: Image) -> Array:
    """Log brightness, in which a change of exposure is a constant."""
    small = cv2.resize(as_grey(picture), (48, 36), interpolation=cv2.INTER_AREA)
    return np.asarray(np.log(small.ravel() + np.float32(16)))
