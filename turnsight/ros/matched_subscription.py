"""Subscribing as the publisher publishes."""

from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from turnsight.ros.diagnostics import steady_timer

_LOOK_PERIOD_S = 0.1


class MatchedSubscription:
    """A subscription that follows its publishers' type and QoS, on the first of some topics that has any.

    A reliable subscriber hears nothing from a best-effort driver. A best-effort one loses most of a reliable
    driver's large frames. So neither can be the default.
    """

    def __init__(
        self, node: Node, topics: list[str], kinds: list[type], callback: Callable[[Any], None], depth: int
    ) -> None:
        self._node, self._topics, self._callback, self._depth = node, topics, callback, depth
        self._kinds = {f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}": kind for kind in kinds}
        self._match: tuple[str, str, bool, bool] | None = None
        self._subscription = None
        self._timer = steady_timer(node, _LOOK_PERIOD_S, self._look)

    def destroy(self) -> None:
        """Stop listening."""
        self._node.destroy_timer(self._timer)
        self._unsubscribe()

    def _look(self) -> None:
        for topic in self._topics:
            found = [each for each in self._node.get_publishers_info_by_topic(topic) if each.topic_type in self._kinds]
            if found:
                reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in found)
                latched = all(each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in found)
                self._subscribe(topic, found[0].topic_type, reliable, latched)
                return

    def _subscribe(self, topic: str, kind: str, reliable: bool, latched: bool) -> None:
        if self._match == (topic, kind, reliable, latched):
            return
        self._unsubscribe()
        self._match = (topic, kind, reliable, latched)
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        # A mismatch lasts only until the next look, so rclpy's warning about it would mislead.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = self._node.create_subscription(
            self._kinds[kind], topic, self._callback, qos, event_callbacks=quiet
        )

    def _unsubscribe(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = None
