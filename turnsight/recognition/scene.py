"""A picture to search, with its camera."""

from functools import cached_property

import cv2
import numpy as np

from turnsight.model.model import Model
from turnsight.recognition.cues.colours import Colours
from turnsight.recognition.table import Table
from turnsight_imaging.arrays import Array, Image
from turnsight_imaging.camera import Camera, as_camera
from turnsight_imaging.pictures import as_bgr, as_grey, as_picture
from turnsight_imaging.pyramid import Pyramid
from view_bubbles.centring import distant_camera

# With no calibration, a metric model is sought through a common lens: this many picture sides long.
_COMMON_FOCAL_SIDES = 1.3


class Scene:
    """One picture, in the forms that the models need."""

    def __init__(self, image: Image, camera: Camera | Array | None) -> None:
        self.picture, self.camera = Pyramid(as_picture(image)), as_camera(camera)
        self.height, self.width = self.picture.image.shape[:2]
        self.table: Table | None = None
        if self.camera is not None:
            self.camera.check_size(self.width, self.height)

    @cached_property
    def grey(self) -> Pyramid:
        """The picture's brightness."""
        return Pyramid(as_grey(self.picture.image)) if self.in_colour else self.picture

    @cached_property
    def colour(self) -> Pyramid:
        """The picture's brightness and two chromas, as YCrCb."""
        return Pyramid(cv2.cvtColor(as_bgr(self.picture.image), cv2.COLOR_BGR2YCrCb))

    @cached_property
    def colours(self) -> Colours:
        """The cue of its colours."""
        return Colours(self.colour.image, self.in_colour)

    def picture_for(self, model: Model) -> Pyramid:
        """The picture, in no more colours than a model was taught in."""
        return self.picture if model.bubbles.channels == 3 else self.grey

    def holds(self, pixels: Array) -> Array:
        """Which pixels (..., 2) lie in the picture."""
        x, y = pixels[..., 0], pixels[..., 1]
        return np.asarray((x > -1) & (x < self.width) & (y > -1) & (y < self.height))

    @property
    def in_colour(self) -> bool:
        """Whether the picture holds any colour."""
        return self.picture.image.ndim == 3

    def sees_like(self, other: "Scene") -> bool:
        """Whether poses found in another scene mean the same in this one."""
        return (self.width, self.height, self.camera is None) == (other.width, other.height, other.camera is None)

    def camera_for(self, model: Model) -> Camera:
        """The camera that a model's poses are taken through."""
        return self._near_camera if model.metric else self._distant_camera

    @cached_property
    def _near_camera(self) -> Camera:
        return self.camera or Camera.centred(
            _COMMON_FOCAL_SIDES * max(self.width, self.height), self.width, self.height
        )

    @cached_property
    def _distant_camera(self) -> Camera:
        return distant_camera(self.width, self.height)
