"""One picture of the object that is being taught."""

from dataclasses import dataclass

from turnsight_imaging.arrays import Array, Image, Mask, Pose
from turnsight_imaging.camera import Camera


@dataclass(frozen=True, eq=False)
class View:
    """A picture of the object, and where it was taken from.

    Give either the angles, or `camera` and `pose`. Only the latter teaches a metric model.

    Attributes:
        image: BGR or grey.
        mask: True on the object. Without it, the object is cut from its plain backdrop.
        azimuth_deg: The turn, on any scale that the answers should share.
        elevation_deg: The camera's height above the turntable's plane, as an angle.
        camera: The calibration, or its 3x3 matrix.
        pose: Camera from object, in metres. It takes the place of the angles.
        label: What messages call this view, such as its file's name.
        table_z_m: The height, in the object's frame, of the plane that it stands on. Without it, the shape
            that views from above give reaches down through the table.
    """

    image: Image
    mask: Mask | None = None
    azimuth_deg: float | None = None
    elevation_deg: float = 0.0
    camera: Camera | Array | None = None
    pose: Pose | None = None
    label: str = ""
    table_z_m: float | None = None
