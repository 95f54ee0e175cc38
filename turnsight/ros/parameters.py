"""A node's parameters, made from a `Settings` class."""

import math
from dataclasses import replace
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from turnsight.settings import Setting, Settings
from turnsight_imaging.errors import Error

_NOUNS = {bool: "true or false", str: "text, in quotes", int: "a whole number", float: "a number", tuple: "a list"}


class Parameters[Group: Settings]:
    """Declares a parameter for each setting, with its description and range, and checks every value given.

    Attributes:
        values: The settings in force. If they are `changeable`, a new object after each change.
    """

    def __init__(self, node: Node, group: type[Group], changeable: bool = False) -> None:
        self._declared = group.declared()
        # Checking first gives the settings' own sentences, where rclpy would raise a traceback.
        self.values = self._changed(group(), list(node._parameter_overrides.values()))
        for name, declared in self._declared.items():
            value, descriptor = getattr(self.values, name), _describe(declared, changeable)
            node.declare_parameter(name, list(value) if isinstance(value, tuple) else value, descriptor, True)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._accept)

    def _changed(self, values: Group, parameters: list[Parameter]) -> Group:
        given = {each.name: each.value for each in parameters if each.name in self._declared}
        changes = {name: _convert(name, value, self._declared[name]) for name, value in given.items()}
        return replace(values, **changes) if changes else values

    def _check(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._changed(self.values, parameters)
        except Error as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _accept(self, parameters: list[Parameter]) -> None:
        self.values = self._changed(self.values, parameters)


def _describe(declared: Setting, changeable: bool) -> ParameterDescriptor:
    # Dynamic typing lets a setting be unset, and lets YAML say 48 for 48.0.
    descriptor = ParameterDescriptor(description=declared.description, read_only=not changeable, dynamic_typing=True)
    if math.isfinite(declared.low) and math.isfinite(declared.high):
        if declared.kind is int:
            descriptor.integer_range = [IntegerRange(from_value=int(declared.low), to_value=int(declared.high))]
        else:
            limits = FloatingPointRange(from_value=float(declared.low), to_value=float(declared.high))
            descriptor.floating_point_range = [limits]
    return descriptor


def _convert(name: str, value: Any, declared: Setting) -> Any:
    """A parameter's value in its setting's type. YAML has no way to say unset, so empty text stands for that."""
    if value is None or (value == "" and declared.kind is not str):
        return declared.default
    is_list = hasattr(value, "append")
    if type(value) is declared.kind or (declared.kind, type(value)) == (float, int):
        return declared.kind(value)
    if declared.kind in (tuple, list) and is_list:
        return declared.kind(value)
    raise Error(f"{name} is {value!r}: give {_NOUNS.get(declared.kind, 'a list')}.")
