"""Show a robot an object once, then find it and its pose with one camera."""

from pkgutil import extend_path

from turnsight.detection import Detection
from turnsight.model import Model
from turnsight.model_file import load
from turnsight.recognizer import Recognizer
from turnsight.shape import Mesh, Symmetries
from turnsight.teaching import teach
from turnsight.tracker import Tracker
from turnsight_imaging.camera import Camera
from turnsight_imaging.errors import Error
from turnsight_imaging.view import View

# The generated ROS interfaces (turnsight.msg and its kin) live in another folder of this name.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "Camera",
    "Detection",
    "Error",
    "Mesh",
    "Model",
    "Recognizer",
    "Symmetries",
    "Tracker",
    "View",
    "load",
    "teach",
]
