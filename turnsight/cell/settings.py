"""The settings of the nodes that move the cell and record in it."""

from dataclasses import dataclass
from numbers import Real

from turnsight.settings import Settings, setting
from turnsight_imaging.errors import Error


@dataclass(frozen=True)
class Frames(Settings):
    """The links of the robot description that tell its parts apart."""

    camera_frame: str = setting(str, "camera_optical_frame", "The camera's optical frame.")
    head_frame: str = setting(str, "head_base", "The joints from this link to the camera are the head's, if it exists.")
    object_frame: str = setting(str, "turntable", "The frame in whose plane z = 0 the object stands. It turns with it.")
    tool_frame: str = setting(str, "tool_point", "The point between the gripper's pads, if there is one.")
    zoom_joint: str = setting(str, "zoom_joint", "The zoom's joint.")


@dataclass(frozen=True)
class Control(Frames):
    """What may move, and how."""

    arm_controller: str = setting(str, "", "The arm's joint trajectory controller. Empty: the arm is never moved.")
    head_controller: str = setting(str, "", "The pan-tilt head's controller. Empty: there is none.")
    turntable_controller: str = setting(str, "", "The turntable's controller. Empty: there is none.")
    zoom_controller: str = setting(str, "", "The zoom's controller. Empty: there is none.")
    lens: str = setting(str, "", "With a zoom: a folder of calibrations, each named for its position, as 0.012.yaml.")
    ask_permission: bool = setting(bool, True, "Move only after allow_motion, and ask again after every stop.")
    free_motion: bool = setting(bool, False, "Let the arm leave the taught waypoints. It knows of no fixture.")
    waypoints: str = setting(str, "~/.turnsight/waypoints.yaml", "The file that keeps the taught waypoints.")
    speed: float = setting(float, 0.1, "The share of each joint's speed limit that is used.", 0.001, 1)
    max_speed_m_s: float = setting(float, 0.1, "No link's origin moves faster than this.", 0.001, 5)
    min_height_m: float = setting(float, 0.05, "Free motion keeps the forearm and beyond above this z.", -10, 10)
    stale_after_s: float = setting(float, 0.3, "Motion stops when a joint's state is older than this.", 0.01, 60)

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.zoom_controller) != bool(self.lens):
            raise Error("A zoom needs both zoom_controller and lens: set both, or neither.")


@dataclass(frozen=True)
class Sampling(Settings):
    """Which views are recorded."""

    object_frame: str = setting(str, "turntable", Frames.declared()["object_frame"].description)
    turns: int = setting(int, 18, "The views in one ring round the object.", 4, 360)
    elevations_deg: tuple[float, ...] = setting(tuple, (10.0, 30.0, 50.0, 70.0), "The rings, if the arm moves freely.")
    focal_lengths_px: tuple[float, ...] = setting(tuple, (), "The zoom steps. Empty: the middle of the zoom's range.")
    azimuth_deg: float = setting(float, -90.0, "The side from which a free arm watches a turntable.", -360, 360)
    distance_m: float = setting(float, 0.45, "A free arm's distance from the object.", 0.05, 5)
    aim_height_m: float = setting(float, 0.05, "The height of the object's middle in its frame.", -1, 2)
    settle_s: float = setting(float, 0.3, "From the end of a motion to the earliest stamp that is kept.", 0, 60)
    patience_s: float = setting(float, 10.0, "How long to wait for a frame, TF or the camera's control.", 0.1, 600)
    empty_cell: str = setting(str, "~/.turnsight/empty_cell", "The folder for recordings of the empty cell.")
    plain_backdrop: bool = setting(bool, False, "The object stands before a plain backdrop: no empty cell is needed.")
    passive: bool = setting(bool, False, "Move nothing. Keep each new, still view while someone else does.")
    mat_bar_mm: float = setting(float, 0.0, "Take poses from the mat, whose bar is this long. 0: from TF.", 0, 1500)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.elevations_deg or not all(isinstance(up, Real) and abs(up) < 90 for up in self.elevations_deg):
            raise Error(f"elevations_deg is {list(self.elevations_deg)}: give one or more angles between -90 and 90.")
        if self.mat_bar_mm and not self.passive:
            raise Error("Only passive mode takes its poses from the mat: set passive, or set mat_bar_mm to 0.")
        if not all(isinstance(focal, Real) and focal > 0 for focal in self.focal_lengths_px):
            raise Error(f"focal_lengths_px is {list(self.focal_lengths_px)}: give positive numbers, or none.")
