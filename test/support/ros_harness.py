"""Runs real nodes as processes, and talks to them from a node in the test's own process."""

import signal
import subprocess
import tempfile
import threading
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.action import ActionClient, ActionServer
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from turnsight.ros.running import make_room_for_images, node_command, wait_for

PATIENCE_S = 180


class Harness:
    """The `ros` fixture. At its end, each node must stop on Ctrl-C with status 0 and no traceback."""

    def __init__(self):
        make_room_for_images()
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._logs, self._clients = {}, {}
        self._closing = False
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while not self._closing:
            self.executor.spin_once(timeout_sec=0.05)

    def start(self, name, remappings=None, prefix=(), **parameters):
        """Start turnsight/ros/NAME_node.py, and return its process."""
        log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        process = subprocess.Popen([*prefix, *node_command(name, parameters, remappings)], stdout=log, stderr=log)
        self._logs[process] = log
        return process

    def log(self, process):
        """All that a node has printed."""
        self._logs[process].seek(0)
        return self._logs[process].read()

    def ended(self, process):
        """Wait for a node that ends by itself or was killed, and return its status and its output."""
        process.wait(PATIENCE_S)
        log = self.log(process)
        self._logs.pop(process).close()
        return process.returncode, log

    def stop(self, process):
        """Ctrl-C a node, and check that it ends cleanly."""
        process.send_signal(signal.SIGINT)
        status, log = self.ended(process)
        assert status == 0 and "Traceback" not in log, log

    def listen(self, kind, topic, qos=100):
        """A list that grows with the topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def until(self, condition, doing=lambda: None, period_s=0.03, patience_s=PATIENCE_S):
        """Repeat `doing` until the condition gives something true, and return that."""
        deadline = time.monotonic() + patience_s
        while not (result := condition()):
            logs = self._logs
            assert time.monotonic() < deadline, "It never happened.\n" + "\n".join(map(self.log, logs))
            assert all(each.poll() in (None, 0) for each in logs), "A node died.\n" + "\n".join(map(self.log, logs))
            doing()
            time.sleep(period_s)
        return result

    def call(self, kind, service, **fields):
        """Call a service, and return its response."""
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        assert wait_for(future, PATIENCE_S)
        return future.result()

    def status(self, name, level):
        """The latest diagnostic of a name such as "recognizer: camera", if it has this level."""
        named = [each for array in list(self._diagnostics) for each in array.status if each.name == name]
        return named[-1] if named and named[-1].level == level else None

    def close(self):
        processes = list(self._logs)
        try:
            for process in processes:
                process.send_signal(signal.SIGINT)
            for status, log in [self.ended(process) for process in processes]:
                assert status == 0 and "Traceback" not in log, log
        finally:
            for process in processes:
                process.kill()
            self._closing = True
            self._thread.join()
            for action in list(self.node.waitables):
                if isinstance(action, ActionClient | ActionServer):
                    action.destroy()  # or else it would outlive the node, and answer the next test
            self.node.destroy_node()
            rclpy.shutdown(context=self.context)
