"""Serving one goal at a time, and sending goals that never outlive it. All of it runs on the executor's thread."""

import time
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from turnsight.ros.diagnostics import steady_timer
from turnsight_imaging.errors import Error

# Each look costs rclpy over a millisecond, and a stop waits for the next one.
_POLL_S = 0.02
_WIND_UP_S = 3.0


class Refusal(Error):
    """Ends a goal with the error code of this name."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def refusing(code: str) -> Iterator[None]:
    """Give a plain `Error` a code."""
    try:
        yield
    except Refusal:
        raise
    except Error as error:
        raise Refusal(code, str(error)) from None


class Errand:
    """A goal sent to another node."""

    def __init__(self, client: ActionClient, goal: Any, on_feedback: Callable[[Any], None] | None) -> None:
        self._answer, self._result, self._unwanted = client.send_goal_async(goal, on_feedback), Future(), False
        self._answer.add_done_callback(self._follow)
        self._handle: Any = None

    def _follow(self, answer: Future) -> None:
        if not answer.result().accepted:
            self._result.set_result(None)
            return
        self._handle = answer.result()
        self._result = self._handle.get_result_async()
        if self._unwanted:
            self.cancel()

    def cancel(self) -> None:
        """Cancel it now, or as soon as it is accepted, however late that is."""
        self._unwanted = True
        if self._handle is not None and not self.done:
            self._handle.cancel_goal_async()

    @property
    def done(self) -> bool:
        """Whether it has ended, or was rejected."""
        return bool(self._result.done())

    @property
    def outcome(self) -> Any:
        """Once done: its `status` and `result`, or None if it was rejected."""
        return self._result.result()


class GoalServer:
    """Serves an action whose result has `error_code` and `message`, with codes CANCELLED, BUSY and FAILED.

    However a goal ends, by a cancel, Ctrl-C or an exception, the errands that it sent are cancelled first.
    """

    def __init__(self, node: Node, kind: Any, name: str, work: Callable[[Any, Any], Awaitable[None]]) -> None:
        """`work` gets the goal and the result to fill in, and raises `Refusal` to fail."""
        self._node, self._kind, self._work = node, kind, work
        self._handle: Any = None
        self._errands: list[Errand] = []
        self._closing, self._tick = False, Future()
        self._timer = steady_timer(node, _POLL_S, self._wake)
        self._timer.cancel()
        accept, group = (lambda _: CancelResponse.ACCEPT), ReentrantCallbackGroup()
        self._server = ActionServer(node, kind, name, self._execute, cancel_callback=accept, callback_group=group)

    @property
    def busy(self) -> bool:
        """Whether a goal is running."""
        return self._handle is not None

    def report(self, **feedback: Any) -> None:
        """Publish feedback."""
        self._handle.publish_feedback(self._kind.Feedback(**feedback))

    def send(self, client: ActionClient, goal: Any, relay: bool = False) -> Errand:
        """Send a goal that is cancelled if this one ends first. `relay` passes its progress on."""
        self._check()
        self._errands = [
            *(errand for errand in self._errands if not errand.done),
            Errand(client, goal, self._relay if relay else None),
        ]
        return self._errands[-1]

    async def until(self, condition: Callable[[], object], patience_s: float = float("inf")) -> bool:
        """Whether the condition comes true in time. Raises `Refusal` if the goal is cancelled meanwhile."""
        return await self._poll(lambda: self._check() or condition(), patience_s)

    def close(self) -> None:
        """End the running goal, and wait until its errands have stopped. Call it from `destroy_node`."""
        self._closing, deadline = True, time.monotonic() + _WIND_UP_S + 1
        while self.busy and time.monotonic() < deadline:
            self._node.executor.spin_once(timeout_sec=_POLL_S)
        self._server.destroy()

    def _relay(self, message: Any) -> None:
        if self.busy:
            self.report(stage=message.feedback.stage, done=message.feedback.done, total=message.feedback.total)

    def _check(self) -> bool:
        if self._closing or self._handle.is_cancel_requested:
            raise Refusal("CANCELLED", "The node is shutting down." if self._closing else "The goal was cancelled.")
        return False

    def _wake(self) -> None:
        tick, self._tick = self._tick, Future()
        tick.set_result(None)

    async def _poll(self, condition: Callable[[], object], patience_s: float) -> bool:
        deadline = time.monotonic() + patience_s
        while not (met := bool(condition())) and time.monotonic() < deadline:
            await self._tick
        return met

    async def _execute(self, handle: Any) -> Any:
        result = self._kind.Result()
        if self.busy:
            handle.abort()
            return self._kind.Result(error_code=result.BUSY, message="Another goal is running: wait, or cancel it.")
        self._handle = handle
        self._timer.reset()
        try:
            await self._work(handle.request, result)
        except Refusal as refusal:
            result.error_code, result.message = getattr(result, refusal.code), str(refusal)
        except Exception as error:  # rclpy would answer with an empty result, which reads as success
            self._node.get_logger().error(traceback.format_exc())
            result.error_code, result.message = result.FAILED, f"The goal failed with {error!r}: see the log."
        finally:
            for errand in self._errands:
                errand.cancel()
            await self._poll(lambda: all(errand.done for errand in self._errands), _WIND_UP_S)
            self._timer.cancel()
            self._handle, self._errands = None, []
        failed = handle.canceled if handle.is_cancel_requested else handle.abort
        (failed if result.error_code else handle.succeed)()
        return result
