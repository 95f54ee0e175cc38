"""The simulated cell's nodes as child processes, out of reach of any real robot."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from turnsight.ros.running import node_command
from turnsight.ros.share import share_folder
from turnsight.sim.children import Child, stop_all

_GLOBAL_TOPICS = ("/tf", "/tf_static", "/clock", "/diagnostics")
# Each of these can name other hosts, or turn discovery back on.
_WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "ROS_LOCALHOST_ONLY",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
)


def isolate(log_folder: Path) -> str:
    """Keep this process and its children on this host, and off the user's domain. Returns a new namespace.

    A robot on this host could still share the random domain. It would share no topic or action with the namespace.
    """
    for name in _WAYS_OUT:
        os.environ.pop(name, None)
    domains = [str(number) for number in range(30, 101) if str(number) != os.environ.get("ROS_DOMAIN_ID", "").strip()]
    os.environ.update(
        ROS_DOMAIN_ID=secrets.choice(domains), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOG_DIR=str(log_folder)
    )
    return f"/demo_{secrets.token_hex(8)}"


class Nodes:
    """The running nodes of one namespace."""

    def __init__(self, namespace: str, log_folder: Path, parameters: Mapping[str, Mapping[str, Any]]) -> None:
        """`parameters` holds each node's own, on top of the simulation's settings."""
        self._remappings = {"__ns": namespace, **{topic: namespace + topic for topic in _GLOBAL_TOPICS}}
        self._log_folder, self._parameters, self._children = log_folder, parameters, list[Child]()

    def start(self, *names: str) -> None:
        """Start these nodes."""
        for name in names:
            command = node_command(name, self._parameters[name], self._remappings)
            command += ["--params-file", str(share_folder() / "config/simulation.yaml")]
            self._children.append(Child(f"The {name} node", command, self._log_folder / f"{name}.log"))

    def check(self) -> None:
        """Raise `Error` if one has ended."""
        for child in self._children:
            child.check()

    def close(self) -> None:
        """Stop them all."""
        stop_all(self._children)
