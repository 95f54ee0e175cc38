"""The parameters of the nodes that recognise, teach and replay."""

from dataclasses import dataclass

from turnsight.settings import Search, Settings, Teaching, setting
from turnsight_imaging.errors import Error


@dataclass(frozen=True)
class Storage(Settings):
    """What the nodes that use models share."""

    models: str = setting(str, "~/.turnsight/models", "The folder of model files. A change in it takes effect at once.")
    threads: int = setting(int, 1, "The cores that the node's arithmetic may use.", 1, 256)


@dataclass(frozen=True)
class Watching(Storage):
    """What the nodes that watch a camera share."""

    rectified: bool | None = setting(
        bool, None, "Whether the images are rectified. Unset: whether the topic's name has `rect` in it."
    )
    stale_after_s: float = setting(float, 2.0, "The silence after which the camera is reported stale.", 0.1, 3600)
    autostart: bool = setting(bool, True, "Become active at once. Turn it off under a lifecycle manager.")


@dataclass(frozen=True)
class NodeSearch(Search):
    """The search, narrowed by how large the models can look from a working distance."""

    min_distance_m: float = setting(
        float, 0.15, "The nearest working distance, which bounds the sizes sought.", 0.001, 1000
    )
    max_distance_m: float = setting(
        float, 3.0, "The farthest working distance, which bounds the sizes sought.", 0.001, 1000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_distance_m < self.min_distance_m:
            raise Error("max_distance_m is below min_distance_m: raise it, or lower the other.")


@dataclass(frozen=True)
class Posing(Settings):
    """How poses are given."""

    target_frame: str = setting(str, "", "The frame of the poses, such as `base_link`. Empty: the camera's.")
    tf_timeout_s: float = setting(float, 0.2, "How long to wait for TF to reach an image's stamp.", 0, 10)
    min_score: float | None = setting(
        float, None, "The lowest score at which an object is tracked. Unset: each model's own threshold.", 0, 1
    )
    publish_tf: bool = setting(bool, True, "Publish a TF frame for each object.")
    wait_below_hz: float = setting(
        float, 2.0, "A frame of a slower or triggered camera waits for its own recognitions. 0: none does.", 0, 1e6
    )


@dataclass(frozen=True)
class Learning(Storage, Teaching):
    """How the learner teaches."""

    recordings: str = setting(str, "~/.turnsight/recordings", "The folder that keeps the sampled views.")
    min_found_share: float = setting(
        float, 0.6, "The share of the held-out views in which a new model must find its object, to be saved.", 0, 1
    )


@dataclass(frozen=True)
class Playing(Settings):
    """What the player plays, and how."""

    source: str = setting(str, "", "A folder of pictures, a BOP scene, a video or a bag.")
    topic: str = setting(str, "", "The image topic to read from a bag that has several.")
    calibration: str = setting(str, "", "A calibration file, for a source that has none.")
    frame_id: str = setting(str, "camera_optical_frame", "The camera's frame, for a source that names none.")
    target_frame: str = setting(str, "", "A frame of a bag's TF, in which to publish the camera's pose.")
    rate_hz: float | None = setting(
        float, None, "Frames a second. Unset: as they were recorded, or 30 for pictures.", 0.001, 1000
    )
    lockstep: bool = setting(bool, False, "Send each frame only after the recogniser has answered the last.")
    loop: bool = setting(bool, False, "Start again at the end, instead of exiting.")
    subscribers: int = setting(int, 1, "How many subscribers to wait for before the first frame.", 0, 100)
    publish_clock: bool = setting(bool, False, "Publish the frames' stamps on `/clock`.")
