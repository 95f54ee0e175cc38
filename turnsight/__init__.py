"""Show a robot an object once, then find it and its pose with one camera."""

from pkgutil import extend_path

from turnsight.model.file import load
from turnsight.model.model import Model
from turnsight.model.shape import Mesh, Symmetries
from turnsight.recognition.detection import Detection
from turnsight.recognition.recognizer import Recognizer
from turnsight.recognition.tracker import Tracker
from turnsight.teaching.teach import teach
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
