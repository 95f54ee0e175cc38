"""The rate of the pose topic, the delay from image to pose, and the wait for a new object.

    python benchmarks/ros_delay.py --models FOLDER [--size 1920 1080]

This process is the camera and the listener. It shows three moving objects at 30 Hz to a recogniser and a pose node
that know ten. Models that the folder lacks are taught first. The traffic stays on this host.
"""

import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import click
import numpy as np
from known_objects import sway, teach_missing

import turnsight
import turnsight.ros
from turnsight.ros import conversions
from turnsight.ros.running import make_room_for_images, node_command
from turnsight.sources.messages import stamp_ns

RATE_HZ = 30
WARM_UP_S = 20
# So often, the view is empty for this long, and then the objects appear.
APPEARANCES, EMPTY_S, SHOWN_S = 5, 3.3, 5


def measure(camera, frames, seconds):
    import rclpy
    from sensor_msgs.msg import CameraInfo, Image
    from turnsight.msg import ObjectPoseArray, RecognitionArray

    rclpy.init()
    node, poses, scans = rclpy.create_node("camera"), [], []
    images = node.create_publisher(Image, "camera/image_raw", 5)
    infos = node.create_publisher(CameraInfo, "camera/camera_info", 5)
    node.create_subscription(
        ObjectPoseArray, "poses", lambda each: poses.append((stamp_ns(each), time.time_ns(), len(each.objects))), 100
    )
    node.create_subscription(RecognitionArray, "recognitions", lambda each: scans.append(stamp_ns(each)), 100)
    listening = threading.Event()
    listening.set()

    def listen():
        while listening.is_set():
            rclpy.spin_once(node, timeout_sec=0.1)

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()

    def show(some, seconds):
        started, stamps = time.monotonic(), []
        for index in range(round(seconds * RATE_HZ)):
            time.sleep(max(started + index / RATE_HZ - time.monotonic(), 0))
            frame = some[index % len(some)]
            frame.header = conversions.to_header(time.time_ns(), "camera")
            stamps.append(stamp_ns(frame))
            infos.publish(conversions.to_camera_info(frame.header, camera))
            images.publish(frame)
        return stamps

    stamps, waits_s = show(frames, WARM_UP_S + seconds), []
    empty = conversions.to_image(conversions.to_header(0, ""), np.full((*camera.size[::-1], 3), 128, np.uint8))
    for _ in range(APPEARANCES):
        show([empty], EMPTY_S)
        appeared = show(frames, SHOWN_S)[0]
        waits_s.append(min((heard - appeared) / 1e9 for sent, heard, count in poses if sent >= appeared and count))
    listening.clear()
    listener.join()
    rclpy.shutdown()

    first, elapsed_s = stamps[WARM_UP_S * RATE_HZ], (stamps[-1] - stamps[WARM_UP_S * RATE_HZ]) / 1e9 + 1 / RATE_HZ
    sent, heard, counts = np.array([each for each in poses if first <= each[0] <= stamps[-1]]).T
    median_ms, p99_ms = np.percentile((heard - sent) / 1e6, (50, 99))
    return {
        "camera_hz": seconds * RATE_HZ / elapsed_s,
        "pose_hz": len(sent) / elapsed_s,
        "scan_hz": sum(first <= stamp <= stamps[-1] for stamp in scans) / elapsed_s,
        "median_ms": median_ms,
        "p99_ms": p99_ms,
        "first_pose_s": np.median(waits_s),
        "latest_first_pose_s": max(waits_s),
        "objects_per_frame": counts.mean(),
    }


@click.command(help=__doc__)
@click.option("--models", type=Path, required=True)
@click.option("--size", type=(int, int), default=(640, 480), show_default=True)
@click.option("--seconds", default=30, show_default=True)
@click.option("--quick", is_flag=True)
def main(models, size, seconds, quick):
    teach_missing(models)
    camera = turnsight.Camera.centred(size[1] * 5 / 3, *size)
    frames = [conversions.to_image(conversions.to_header(0, ""), each) for each in sway(camera, 2 * RATE_HZ)]
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="97")
    commands = node_command("recognizer", {"models": models, "quick": quick}), node_command("pose", {"models": models})
    nodes = [subprocess.Popen(command) for command in commands]
    try:
        make_room_for_images()
        print(json.dumps({name: round(value, 2) for name, value in measure(camera, frames, seconds).items()}))
    finally:
        for node in nodes:
            node.send_signal(signal.SIGINT)
            node.wait()


if __name__ == "__main__":
    main()
