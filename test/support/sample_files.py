"""Small pictures, folders and bags for the tests of sources and commands."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from scipy.spatial.transform import Rotation

from turnsight.sources.bag_storage import typestore

START_NS = 1_700_000_000 * 10**9


def cup(backdrop=(20, 20, 20), shadow=0.0, side=160, blur_px=0.7):
    """A red cup with a handle and dark print, as (picture, true mask)."""
    fine = np.zeros((640, 640), np.uint8)
    cv2.rectangle(fine, (150, 150), (400, 490), 255, -1)
    cv2.circle(fine, (420, 320), 95, 255, 40)
    cover = cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA) / 255
    paint = np.full((side, side, 3), (50, 70, 210), np.uint8)
    cv2.circle(paint, (side * 3 // 8, side // 2), side // 14, (32, 32, 32), -1)
    small = cv2.resize(fine, (100, 100), interpolation=cv2.INTER_AREA) / 255
    cast = cv2.resize(cv2.GaussianBlur(np.roll(small, (8, -10), (0, 1)), (0, 0), 4), (side, side))
    behind = np.array(backdrop) * (1 - shadow * cast[..., None])
    picture = cv2.GaussianBlur(paint * cover[..., None] + behind * (1 - cover[..., None]), (0, 0), blur_px)
    return picture.round().astype(np.uint8), cover > 0.5


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def photographs(folder, names):
    """Write a picture under each name, whose top left pixel holds its place in the list."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, name in enumerate(names):
        picture = cup(side=48)[0]
        picture[0, 0] = index
        (folder / name).write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    return folder


class BagWriter:
    """Records camera messages, TF and joint states. A path that ends in .bag gives a ROS 1 bag."""

    def __init__(self, path, storage="MCAP", compression=None):
        self.ros1, self._connections = path.suffix == ".bag", {}
        self._store = typestore(self.ros1)
        if self.ros1:
            self._writer = rosbag1.Writer(path)
            if compression:
                self._writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
        else:
            self._writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
            if compression:
                self._writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)

    def __enter__(self):
        self._writer.open()
        return self

    def __exit__(self, *_):
        self._writer.close()

    def make(self, kind, *fields):
        return self._store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, seconds, frame="optical"):
        stamp = self.make("builtin_interfaces/Time", *divmod(START_NS + round(seconds * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def write(self, topic, seconds, message):
        kind = message.__msgtype__
        serialise = self._store.serialize_ros1 if self.ros1 else self._store.serialize_cdr
        self.write_raw(topic, kind, seconds, serialise(message, kind))

    def write_raw(self, topic, kind, seconds, data):
        if topic not in self._connections:
            unknown = {} if kind in self._store.types else {"msgdef": "uint8[] data", "rihs01": "RIHS01_00"}
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=self._store, **unknown)
        self._writer.write(self._connections[topic], START_NS + round(seconds * 1e9), data)

    def image(self, seconds, picture, topic="/camera/image_raw", frame="optical"):
        height, width = picture.shape[:2]
        if topic.endswith("/compressed"):
            fields = "sensor_msgs/CompressedImage", "png", cv2.imencode(".png", picture)[1].ravel()
        else:
            fields = "sensor_msgs/Image", height, width, "bgr8", 0, width * 3, picture.ravel()
        self.write(topic, seconds, self.make(fields[0], self.header(seconds, frame), *fields[1:]))

    def info(self, seconds, camera, late_s=0.0, topic="/camera/camera_info", frame="optical", rectifying=None):
        """`rectifying` is the rectified camera from the frame."""
        turn, shift = np.hsplit((np.eye(4) if rectifying is None else rectifying)[:3], [3])
        matrices = camera.matrix.ravel(), turn.ravel(), np.c_[camera.matrix, camera.matrix @ shift].ravel()
        roi = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        fields = self.header(seconds, frame), *camera.size[::-1], "plumb_bob", np.zeros(5), *matrices, 0, 0, roi
        self.write(topic, seconds + late_s, self.make("sensor_msgs/CameraInfo", *fields))

    def tf(self, seconds, parent, child, pose, topic="/tf", clock_s=0.0):
        rotation = self.make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
        motion = self.make("geometry_msgs/Transform", self.make("geometry_msgs/Vector3", *pose[:3, 3]), rotation)
        link = self.make("geometry_msgs/TransformStamped", self.header(seconds + clock_s, parent), child, motion)
        self.write(topic, seconds, self.make("tf2_msgs/TFMessage", [link]))

    def joints(self, seconds, **angles_deg):
        fields = list(angles_deg), np.radians(list(angles_deg.values())), np.zeros(0), np.zeros(0)
        self.write("/joint_states", seconds, self.make("sensor_msgs/JointState", self.header(seconds), *fields))
