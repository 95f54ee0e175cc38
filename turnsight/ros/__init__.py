"""The nodes, their client, and conversions to and from messages. Only this package imports rclpy."""

from turnsight.ros.interfaces import generate_missing

generate_missing()
