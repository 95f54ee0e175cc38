"""Holding messages back until what they need has come, such as TF at their stamps."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from turnsight.ros.diagnostics import steady_timer
from turnsight_imaging.errors import Error

_RETRY_S, _PATIENCE_S = 0.02, 2.0
_MOST_WAITING = 100


class Backlog:
    """Handles the newest message that can be handled, and drops the ones before it. It never blocks the executor."""

    def __init__(self, node: Node, handle: Callable[[Any], None], give_up: Callable[[Error], None]) -> None:
        """`handle` raises `Error`, having changed nothing, while it can't. `give_up` hears why one never could."""
        self._handle, self._give_up = handle, give_up
        self._waiting: deque[tuple[float, Any]] = deque()
        self._timer = steady_timer(node, _RETRY_S, self._try)
        self._timer.cancel()

    def add(self, message: Any) -> None:
        """A subscription's callback."""
        self._waiting.append((time.monotonic() + _PATIENCE_S, message))
        self._timer.reset()
        self._try()

    def _try(self) -> None:
        failures: list[Error] = []
        for _, message in reversed(self._waiting):
            try:
                self._handle(message)
                break
            except Error as error:
                failures.append(error)
        while len(self._waiting) > len(failures):
            self._waiting.popleft()
        while self._waiting and (self._waiting[0][0] < time.monotonic() or len(self._waiting) > _MOST_WAITING):
            self._waiting.popleft()
            self._give_up(failures.pop())
        if not self._waiting:
            self._timer.cancel()
