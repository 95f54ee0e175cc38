"""Recognition and poses on a bag, a video or a folder of pictures. It ends when they do."""

from importlib.util import find_spec
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

SHARE = Path(get_package_share_directory("turnsight"))
ARGUMENTS = {
    "source": (None, "A bag, a video, a BOP scene or a folder of pictures"),
    "models": ("~/.turnsight/models", "The folder of model files"),
    "topic": ("", "The bag's image topic. With it, `ros2 bag play` is used where it exists"),
    "calibration": ("", "A calibration file, for a source that has none"),
    "target_frame": ("", "The frame of the poses. Empty: the camera's"),
    "loop": ("false", "Start again at the end"),
    "namespace": ("/", "The nodes' namespace"),
    "params": (str(SHARE / "config/recognition.yaml"), "The parameter file"),
}


def bag_player(source, topic, loop):
    """`ros2 bag play` of the camera and TF alone, since a bag may also hold commands for a robot."""
    info = f"{topic.removesuffix('/compressed').rpartition('/')[0]}/camera_info"
    command = ["ros2", "bag", "play", source, "--clock", "--delay", "3", *(["--loop"] if loop else [])]
    command += ["--topics", topic, info, "/tf", "/tf_static"]
    return ExecuteProcess(cmd=command, output="screen", on_exit=Shutdown()), {"image": topic, "camera_info": info}


def own_player(given, loop):
    """Turnsight's player, which waits for the recogniser and the pose node."""
    playing = {name: given[name] for name in ("source", "topic", "calibration", "target_frame") if given[name]}
    parameters = [{**playing, "loop": loop, "subscribers": 2, "publish_clock": True}, given["params"]]
    names = {"package": "turnsight", "executable": "player", "name": "player", "namespace": given["namespace"]}
    return Node(**names, parameters=parameters, output="screen", on_exit=Shutdown()), {}


def start(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    source, loop = Path(given["source"]).expanduser(), given["loop"].lower() == "true"
    is_ros2_bag = (source / "metadata.yaml").exists() or source.suffix in (".mcap", ".db3")
    if is_ros2_bag and given["topic"] and not given["calibration"] and find_spec("ros2bag"):
        player, topics = bag_player(str(source), f"/{given['topic'].lstrip('/')}", loop)
    else:
        player, topics = own_player(given, loop)
    passed = {name: given[name] for name in ("models", "target_frame", "namespace", "params")}
    recognition = AnyLaunchDescriptionSource(str(SHARE / "launch/recognition.launch.xml"))
    arguments = {**passed, **topics, "use_sim_time": "true"}
    return [player, IncludeLaunchDescription(recognition, launch_arguments=list(arguments.items()))]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
