"""Inner loops, compiled by Numba."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any


def compiled[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a function when it is first called, so that programs which never call it don't load Numba."""

    @cache
    def machine_code() -> Any:
        from numba import njit

        return njit(function, cache=True, fastmath=True, nogil=True, error_model="numpy")

    @wraps(function)
    def call(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        result: Result = machine_code()(*arguments, **named)
        return result

    return call
