"""Listening to TF and sending to it. tf2_ros has no wheel, so this speaks its topics directly."""

from collections.abc import Sequence

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from turnsight.sources.transform_buffer import TransformBuffer

_MOVING = QoSProfile(depth=100)
_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def listen_to_tf(node: Node) -> TransformBuffer:
    """A buffer that the node's executor keeps filled."""
    buffer = TransformBuffer()
    node.create_subscription(TFMessage, "/tf", lambda message: buffer.add(message.transforms), _MOVING)
    node.create_subscription(TFMessage, "/tf_static", lambda message: buffer.add(message.transforms, True), _STATIC)
    return buffer


class TransformSender:
    """Publishes links to TF."""

    def __init__(self, node: Node, static: bool = False) -> None:
        self._publisher = node.create_publisher(TFMessage, *(("/tf_static", _STATIC) if static else ("/tf", _MOVING)))

    def send(self, links: Sequence[TransformStamped]) -> None:
        """Publish the links, if there are any."""
        if links:
            self._publisher.publish(TFMessage(transforms=list(links)))
