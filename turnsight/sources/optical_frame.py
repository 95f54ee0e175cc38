"""Which TF frame an image belongs to, and where in that frame its camera sits."""

import re
from typing import Any

import numpy as np

from turnsight.sources.messages import info_matrix
from turnsight_imaging.arrays import Pose
from turnsight_imaging.errors import Error
from turnsight_imaging.rigid import inverse, rigid

# What drivers call the first and the second camera of a stereo pair.
_FIRST, _SECOND = ("left", "infra1"), ("right", "infra2")


def optical_frame(image_frame_id: str, info: Any, rectified: bool) -> tuple[str, Pose]:
    """The frame's name, and frame from camera. The name is empty if neither the image nor its CameraInfo has one.

    Rectifying turns a camera by `R`, and `P` holds a second camera's offset from the first, whose frame both name.
    Raises `Error` if the CameraInfo is another camera's.
    """
    of_image, of_info = image_frame_id.lstrip("/"), info.header.frame_id.lstrip("/")
    turn, projection = info_matrix(info, "r").reshape(3, 3), info_matrix(info, "p").reshape(3, 4)
    has_baseline = bool(projection[:2, 3].any())
    if of_image and of_info and of_image != of_info and not has_baseline:
        raise Error(
            f"The image is in the frame {of_image!r}, but its camera_info in {of_info!r}: "
            "use the camera_info of the same camera, or have the driver give both one frame_id."
        )
    if not rectified or not projection.any():
        return of_image or of_info, np.eye(4)
    turn = turn if turn.any() else np.eye(3)
    if not np.allclose(turn @ turn.T, np.eye(3), atol=1e-3) or not abs(np.linalg.det(projection[:, :3])) > 0:
        raise Error("The camera_info's R is no rotation, or its P no projection: calibrate the camera.")
    frame_id = of_info or of_image
    shift = np.zeros(3) if _is_second_cameras(frame_id) else np.linalg.solve(projection[:, :3], projection[:, 3])
    return frame_id, inverse(rigid(turn, shift))


def _is_second_cameras(frame_id: str) -> bool:
    """Some drivers give the second camera a frame of its own, which holds the baseline already."""
    sides = [word for word in re.split(r"[\W_]", frame_id.lower()) if word in _FIRST + _SECOND]
    return bool(sides) and sides[-1] in _SECOND
