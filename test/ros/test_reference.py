import re
from pathlib import Path

import pytest
import yaml

from turnsight.ros.reference import node_classes, page

ROOT = Path(__file__).parents[2]


def test_the_page_of_parameters_is_current():
    written = (ROOT / "docs/parameters.md").read_text()
    assert written == page() + "\n", "Run: python -m turnsight.ros.reference > docs/parameters.md"


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_config_files_name_real_parameters_and_state_true_defaults(path):
    claims_defaults = "values are the defaults" in path.read_text()
    for pattern, section in yaml.safe_load(path.read_text()).items():
        node = node_classes()[pattern.rpartition("/")[2]]
        declared = node.SETTINGS.declared() | getattr(node, "CHANGEABLE", node.SETTINGS).declared()
        for name, value in section["ros__parameters"].items():
            assert name in declared
            assert not claims_defaults or declared[name].default == (tuple(value) if isinstance(value, list) else value)


def test_the_rviz_layout_shows_topics_that_a_node_publishes():
    displays = yaml.safe_load((ROOT / "config/turnsight.rviz").read_text())["Visualization Manager"]["Displays"]
    sources = "".join(path.read_text() for path in ROOT.glob("turnsight/ros/*_node.py"))
    published = set(re.findall(r'create_publisher\(\w+, "(\w+)"', sources))
    assert {"markers"} <= {each["Topic"]["Value"] for each in displays if "Topic" in each} <= published
