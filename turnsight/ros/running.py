"""Running a node: its process, its clean end, and work that must not hold up its executor."""

import faulthandler
import gc
import json
import math
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, cast

import cv2
import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from threadpoolctl import threadpool_limits

from turnsight.ros.share import share_folder
from turnsight_imaging.errors import Error
from turnsight_imaging.progress import Progress

_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_POLL_S, _LONGEST_END_S = 0.05, 60
_ACCEPT_WAIT_S, _CANCEL_WAIT_S = 60.0, 2.0


def run(make_node: Callable[[], Node], sends_images: bool = False) -> None:
    """Be a node's process, until Ctrl-C or SIGTERM. ROS is still up while `destroy_node` runs.

    An `Error` from the node's constructor or callbacks ends it with that sentence and status 1.
    A callback can end it quietly with `sys.exit()`.
    """
    signals: list[int] = []
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda number, _: signals.append(number))
    gc.freeze()  # or each full collection would walk all that the imports made, and hold up a frame
    if sends_images:
        make_room_for_images()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    # One thread: rclpy's MultiThreadedExecutor drops messages at high rates.
    executor, node = SingleThreadedExecutor(), None
    try:
        node = make_node()
        executor.add_node(node)
        while not signals:
            executor.spin_once(timeout_sec=0.1)
    except Error as error:
        sys.exit(str(error))
    finally:
        # On Ctrl-C, `ros2 launch` repeats the signal, which would kill an interpreter that is already exiting.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        # A node that is stuck says where, and ends with status 1, rather than outlive its cell.
        faulthandler.dump_traceback_later(_LONGEST_END_S, exit=True)
        if node is not None:
            node.destroy_node()
            rclpy.shutdown()  # after a failed constructor, this would call the half-made node's destroy_node


def make_room_for_images() -> None:
    """Give Fast DDS enough shared memory to send whole frames, unless the user has a profile. Call before init."""
    if not any(name in os.environ for name in _PROFILE_VARIABLES):
        # Fast DDS 3 renamed the variable along with its library, and complains of the old name.
        is_new = hasattr(rclpy, "InitContextManager")
        os.environ[_PROFILE_VARIABLES[not is_new]] = str(share_folder() / "config/large_images.xml")


def limit_threads(count: int) -> None:
    """Keep BLAS and OpenCV to some cores. Left alone, each node's threads would fight over all of them."""
    threadpool_limits(count)
    cv2.setNumThreads(count)


def node_command(
    name: str, parameters: Mapping[str, Any] | None = None, remappings: Mapping[str, str] | None = None
) -> list[str]:
    """The command that runs a node with no `ros2` tool. Remap `__ns` to give it a namespace."""
    command = [sys.executable, "-m", f"turnsight.ros.{name}_node", "--ros-args"]
    for key, value in (parameters or {}).items():
        command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False, default=str)}"]
    for old, new in (remappings or {}).items():
        command += ["-r", f"{old}:={new}"]
    return command


async def in_thread[Result](node: Node, work: Callable[[], Result]) -> Result:
    """Await blocking work from a callback, such as an action's, while the node's other callbacks go on."""
    future, executor = Future(), node.executor

    def do_work() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)
        executor.wake()

    threading.Thread(target=do_work, daemon=True).start()
    return cast(Result, await future)


def wait_for(future: Future, timeout_s: float | None = None) -> bool:
    """Whether a future is done in time. For threads other than the executor's."""
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    return done.wait(timeout_s) or bool(future.done())


def pursue(client: ActionClient, goal: Any, progress: Progress, check: Callable[[], None] = lambda: None) -> Any:
    """Send a goal, pass its feedback to `progress`, and return its result. For threads other than the executor's.

    Whatever interrupts the wait cancels the goal: Ctrl-C, or an exception from `progress` or `check`.
    """
    feedback: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def follow(future: Future, timeout_s: float = math.inf) -> Any:
        deadline = time.monotonic() + timeout_s
        while not future.done() or not feedback.empty():
            check()
            with suppress(queue.Empty):
                step = feedback.get(timeout=_POLL_S).feedback
                progress(step.stage, step.done, step.total)
            if not future.done() and (time.monotonic() > deadline or not client.server_is_ready()):
                raise Error(f"The {name} server has gone: read its log, start it again, and repeat the goal.")
        return future.result()

    name = type(goal).__name__.partition("_")[0]

    async def send() -> Any:
        return await client.send_goal_async(goal, feedback.put)

    # Sent from another thread, a goal whose answer comes quickly is lost inside rclpy.
    accepting = client._node.executor.create_task(send)
    try:
        if not follow(accepting, _ACCEPT_WAIT_S).accepted:
            raise Error(f"The {name} server refused the goal: read its log.")
        return follow(accepting.result().get_result_async()).result
    except BaseException:
        if wait_for(accepting, _CANCEL_WAIT_S) and accepting.result().accepted:
            wait_for(accepting.result().cancel_goal_async(), _CANCEL_WAIT_S)
        raise
