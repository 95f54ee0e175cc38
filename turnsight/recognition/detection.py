"""What recognition answers."""

from dataclasses import dataclass

from turnsight_imaging.arrays import Array, Pose


@dataclass(frozen=True, eq=False)
class Detection:
    """One object found in one picture.

    Attributes:
        name: The model's name.
        score: The chance that it is right, from 0 to 1. From `classify`, how well the picture agrees with the model.
        box: (x, y, width, height) around the whole object, hidden parts included and not clipped
            to the frame. x and y are its first pixel, and width and height count pixels.
        azimuth_deg: The direction from the object to the camera's centre, from x towards y.
        elevation_deg: That direction's angle above the object's xy plane.
        roll_deg: The object's clockwise turn in the picture, from where its z axis points up.
        pose: Camera from object, in metres and optical axes. None if it can't be known or is unsure.
        covariance: The pose's 6x6 covariance in the camera's frame: x, y, z in metres, then
            rotations about the camera's x, y and z in radians.
        no_pose_reason: Why `pose` is None.
        id: The same for one object from frame to frame. Only a `Tracker` sets it.
    """

    name: str
    score: float
    box: tuple[float, float, float, float]
    azimuth_deg: float
    elevation_deg: float
    roll_deg: float = 0.0
    pose: Pose | None = None
    covariance: Array | None = None
    no_pose_reason: str | None = None
    id: int | None = None
