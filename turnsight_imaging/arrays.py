"""Names for the kinds of array that pass between the packages."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
"""Numbers. The docstring that uses it gives the shape and the unit."""

type Image = NDArray[Any]
"""A picture as OpenCV gives it: (height, width, 3) in BGR order, or (height, width) if grey."""

type Mask = NDArray[Any]
"""(height, width) booleans, true on the object."""

type Pose = NDArray[Any]
"""A 4x4 rigid transform in metres. Its name gives the direction, as in `camera_from_object`."""
