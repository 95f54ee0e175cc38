"""The reference page of every node's parameters: `python -m turnsight.ros.reference > docs/parameters.md`."""

import inspect
import json
import math
from importlib import import_module
from pathlib import Path

from turnsight.settings import Setting

_HEADING = """# Parameters

`python -m turnsight.ros.reference > docs/parameters.md` writes this page from the settings' declarations.

Set them in a copy of a file in `config/`, or with `--ros-args -p NAME:=VALUE`. A bad value stops the node with a
sentence that says what to give. Those marked *live* can also be changed while it runs, with `ros2 param set`."""
_KINDS = {bool: "true, false", str: "text", int: "whole number", float: "number"}


def node_classes() -> dict[str, type]:
    """Every node's class, by the node's name. Each names its `SETTINGS`, and perhaps others that are `CHANGEABLE`."""
    classes = {}
    for path in sorted(Path(__file__).parent.glob("*_node.py")):
        module = import_module(f"turnsight.ros.{path.stem}")
        for _, member in inspect.getmembers(module, inspect.isclass):
            if member.__module__ == module.__name__ and hasattr(member, "SETTINGS"):
                classes[path.stem.removesuffix("_node")] = member
    return classes


def page() -> str:
    """The page, in Markdown."""
    parts = [_HEADING]
    for name, node in node_classes().items():
        rows = ["| Parameter | Default | Values | Meaning |", "|---|---|---|---|"]
        for attribute, note in (("CHANGEABLE", " *live*"), ("SETTINGS", "")):
            declared = getattr(node, attribute).declared() if hasattr(node, attribute) else {}
            rows += [_row(f"`{key}`{note}", setting) for key, setting in declared.items()]
        parts += [f"## {name}", (inspect.getdoc(node) or "").partition("\n\n")[0], "\n".join(rows)]
    return "\n\n".join(parts)


def _row(name: str, setting: Setting) -> str:
    default = "unset" if setting.default is None else f"`{json.dumps(setting.default)}`"
    limits = f", {setting.low:g} to {setting.high:g}" if math.isfinite(setting.high - setting.low) else ""
    return f"| {name} | {default} | {_KINDS.get(setting.kind, 'list')}{limits} | {setting.description} |"


if __name__ == "__main__":
    print(page())
