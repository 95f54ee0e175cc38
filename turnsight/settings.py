"""Settings, each declared once with its default, range and description.

The nodes' parameters, the commands' options and the reference page are all made from these.
"""

import math
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from turnsight_imaging.errors import Error

MOST_VIEWS = 10_000
"""The most views that one object may be taught from."""


@dataclass(frozen=True)
class Setting:
    """One declaration. `kind` is the value's type. A default of None means that it may be left unset."""

    kind: type
    default: Any
    description: str
    low: float = -math.inf
    high: float = math.inf


def setting[Value](
    kind: type, default: Value, description: str, low: float = -math.inf, high: float = math.inf
) -> Value:
    """Declare a field of a `Settings` class."""
    return field(default=default, metadata={"setting": Setting(kind, default, description, low, high)})


@dataclass(frozen=True)
class Settings:
    """A group of settings, which checks its numbers against their declarations."""

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        """The declarations, by name."""
        return {each.name: each.metadata["setting"] for each in fields(cls)}

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            value = getattr(self, name)
            if declared.kind not in (int, float) or (value is None and declared.default is None):
                continue
            family, noun = (Integral, "whole number") if declared.kind is int else (Real, "number")
            if not isinstance(value, family) or not declared.low <= float(value) <= declared.high:
                raise Error(f"{name} is {value!r}: give a {noun} from {declared.low:g} to {declared.high:g}.")


@dataclass(frozen=True)
class Teaching(Settings):
    """How a model is taught."""

    max_views: int | None = setting(
        int, None, "The most views that the bubbles keep, and the most centres of the operator.", 1, MOST_VIEWS
    )
    tau: float = setting(
        float, 0.995, "Peters' τ: the similarity that bounds a bubble. It is lowered to fit max_views.", 0.3, 1
    )


@dataclass(frozen=True)
class Search(Settings):
    """What a recogniser looks for. Narrower ranges make it faster."""

    min_size_px: float = setting(float, 32.0, "The smallest object sought, by the longer side of its box.", 16, 16_000)
    max_size_px: float | None = setting(
        float, None, "The largest object sought. Unset, it may fill the frame.", 16, 16_000
    )
    max_roll_deg: float = setting(
        float, 180.0, "The largest roll about the ray to the object, from the nearby taught views.", 0, 180
    )
    min_score: float | None = setting(
        float, None, "The lowest score reported. Unset: each model's own threshold. 0: always a best guess.", 0, 1
    )
    quick: bool = setting(
        bool, False, "Leave out the dense search. It suits textured objects at high rates, and verifies as strictly."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_size_px is not None and self.max_size_px < self.min_size_px:
            raise Error(f"max_size_px is below min_size_px ({self.min_size_px:g}): raise it, or lower the other.")
