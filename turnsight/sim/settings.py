"""The settings of the simulators and of the demo."""

from dataclasses import dataclass

from turnsight.cell.settings import Frames
from turnsight.settings import Settings, setting
from turnsight_imaging.errors import Error


@dataclass(frozen=True)
class Simulation(Frames):
    """The simulated cell."""

    engine: str = setting(str, "mujoco", "mujoco or gazebo.")
    urdf: str = setting(str, "", "The cell's description, of boxes, cylinders and spheres. Empty: the shipped one.")
    believed_urdf: str = setting(str, "", "What TF and robot_description say instead, to try a calibration out.")
    lens: str = setting(str, "", "A calibration file, or a zoom's folder of them. Empty: the shipped zoom.")
    start_positions: tuple[float, ...] = setting(
        tuple, (0.0, 0.35, 1.75, 0.0, 1.04, 0.0, 1.5, 0.7), "Where the joints from the root to the camera start."
    )
    rate_hz: float = setting(float, 30.0, "Frames and joint states for each simulated second.", 1, 200)
    time_factor: float = setting(float, 1.0, "Simulated seconds for each real one, at most.", 0.01, 100)
    noise: float = setting(float, 2.0, "The camera's noise, in grey levels.", 0, 50)
    turntable: str = setting(str, "", "The object that starts on the turntable: a shipped name, a mesh file, or mat.")
    bench: tuple[str, ...] = setting(tuple, (), "The objects that start scattered on the bench.")


@dataclass(frozen=True)
class Demo(Settings):
    """One run of the demo."""

    seed: int = setting(int, 0, "Chooses the scenes, their light and the viewpoints.", 0, 2**32)
    rings: int = setting(int, 4, "The heights from which each object is taught.", 2, 16)
    turns: int = setting(int, 18, "The views at each height.", 6, 360)
    scenes: int = setting(int, 8, "How many scenes are scored.", 1, 1000)
    picks: int = setting(int, 1, "How many picks are tried, in MuJoCo.", 0, 1000)
    aim: str = setting(str, "seen", "How to choose a pick: seen, or a baseline, true-pose or box-centre.")
    situation: str = setting(str, "", "A folder of scored grasps. A grasp that looks unstable is not closed.")
    simulator: str = setting(str, "mujoco", "mujoco or gazebo.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.aim not in ("seen", "true-pose", "box-centre"):
            raise Error(f"aim is {self.aim!r}: give seen, true-pose or box-centre.")
