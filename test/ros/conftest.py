import os
import shutil
from importlib.util import find_spec

import pytest

if find_spec("rclpy") is None:
    collect_ignore_glob = ["*"]
else:
    import turnsight.ros  # noqa: F401 (generates the interfaces that the tests import)


@pytest.fixture(autouse=True)
def private_domain(monkeypatch, tmp_path):
    """Keep the tests' traffic on this host, and away from the domain of any robot on it."""
    usual = int(os.environ.get("ROS_DOMAIN_ID") or 0)
    monkeypatch.setenv("ROS_DOMAIN_ID", str(next(n for n in (50 + os.getpid() % 50, 49) if n != usual)))
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros-log"))
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def taught(tmp_path_factory):
    from taught import Taught

    return Taught(tmp_path_factory.mktemp("taught"))


@pytest.fixture
def models(taught, tmp_path):
    """A folder of the test's own, with the carton's model in it."""
    (tmp_path / "models").mkdir()
    shutil.copy(taught.model_path("carton"), tmp_path / "models")
    return tmp_path / "models"


@pytest.fixture
def ros(private_domain):
    from ros_harness import Harness

    harness = Harness()
    yield harness
    harness.close()
