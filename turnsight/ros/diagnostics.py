"""Telling `/diagnostics` and the log what is wrong with a node, once for each cause."""

from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer

OK, WARN, ERROR, STALE = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR, DiagnosticStatus.STALE


def steady_timer(node: Node, period_s: float, callback: Callable[[], None]) -> Timer:
    """A timer that fires even while simulated time stands still."""
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Diagnostics:
    """Publishes a status for each part of a node every second. Any thread may report."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._statuses: dict[str, tuple[bytes, str, dict[str, object]]] = {}
        self._logged: dict[str, str] = {}
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        steady_timer(node, 1.0, self._publish)

    def report(self, part: str, level: bytes, message: str, **values: object) -> None:
        """Set a part's status, until its next report. Keep figures that change out of the message."""
        self._statuses[part] = (level, message, values)

    def clear(self) -> None:
        """Forget every part's status."""
        self._statuses = {}

    def _publish(self) -> None:
        array, node_name = DiagnosticArray(), self._node.get_fully_qualified_name()
        array.header.stamp = self._node.get_clock().now().to_msg()
        for part, (level, message, values) in self._statuses.copy().items():
            pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
            name = f"{node_name.removeprefix('/')}: {part}"
            array.status.append(
                DiagnosticStatus(level=level, name=name, message=message, hardware_id=node_name, values=pairs)
            )
            if level != OK and self._logged.get(part) != message:
                self._node.get_logger().warning(message)
            self._logged[part] = message
        self._publisher.publish(array)
