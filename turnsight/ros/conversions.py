"""Conversions between Turnsight's types and ROS messages. `turnsight.sources.messages` decodes the camera's."""

import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from scipy.spatial.transform import Rotation
from sensor_msgs import msg as sensor
from std_msgs.msg import Header
from vision_msgs import msg as vision

import turnsight.msg as msg
from turnsight.model.shape import Symmetries
from turnsight.recognition.detection import Detection
from turnsight.sources.messages import NS_PER_S
from turnsight.sources.transform_buffer import decode_pose
from turnsight_imaging.arrays import Array, Image, Pose
from turnsight_imaging.camera import Camera


def to_header(stamp_ns: int, frame_id: str) -> Header:
    """A header."""
    return Header(stamp=Time(sec=stamp_ns // NS_PER_S, nanosec=stamp_ns % NS_PER_S), frame_id=frame_id)


def to_image(header: Header, picture: Image) -> sensor.Image:
    """An 8-bit BGR or grey picture, as bgr8 or mono8."""
    height, width = picture.shape[:2]
    encoding = "mono8" if picture.ndim == 2 else "bgr8"
    image = sensor.Image(header=header, height=height, width=width, encoding=encoding, step=picture.size // height)
    # Given anything but an array.array, rclpy checks each byte: a third of a second at 1080p.
    image.data = array.array("B")
    image.data.frombytes(np.ascontiguousarray(picture).data.cast("B"))
    return image


def to_camera_info(header: Header, camera: Camera) -> sensor.CameraInfo:
    """A calibration. One with no size gets a width and height of 0."""
    width, height = camera.size or (0, 0)
    return sensor.CameraInfo(
        header=header,
        width=int(width),
        height=int(height),
        distortion_model="rational_polynomial" if len(camera.distortion) > 5 else "plumb_bob",
        d=np.pad(camera.distortion, (0, max(5 - len(camera.distortion), 0))).tolist(),
        k=camera.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.c_[camera.matrix, np.zeros(3)].ravel(),
    )


def to_xyz(kind: type, vector: Array | Sequence[float]) -> Any:
    """A Point or a Vector3."""
    return kind(x=float(vector[0]), y=float(vector[1]), z=float(vector[2]))


def _to_quaternion(pose: Pose) -> geometry.Quaternion:
    x, y, z, w = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
    return geometry.Quaternion(x=x, y=y, z=z, w=w)


def to_pose(pose: Pose) -> geometry.Pose:
    """A 4x4 transform, as a Pose."""
    return geometry.Pose(position=to_xyz(geometry.Point, pose[:3, 3]), orientation=_to_quaternion(pose))


def to_transform(pose: Pose) -> geometry.Transform:
    """A 4x4 transform, as a Transform."""
    return geometry.Transform(translation=to_xyz(geometry.Vector3, pose[:3, 3]), rotation=_to_quaternion(pose))


def to_transform_stamped(header: Header, child_frame_id: str, parent_from_child: Pose) -> geometry.TransformStamped:
    """A link of TF, whose parent is the header's frame."""
    transform = to_transform(parent_from_child)
    return geometry.TransformStamped(header=header, child_frame_id=child_frame_id, transform=transform)


def to_pose_with_covariance(detection: Detection) -> geometry.PoseWithCovariance:
    """A detection's pose. With none, the message's default."""
    if detection.pose is None:
        return geometry.PoseWithCovariance()
    covariance = np.zeros(36) if detection.covariance is None else detection.covariance.astype(float).ravel()
    return geometry.PoseWithCovariance(pose=to_pose(detection.pose), covariance=covariance)


def to_recognition(detection: Detection) -> msg.Recognition:
    """All of a detection but its id."""
    return msg.Recognition(
        name=detection.name,
        score=float(detection.score),
        box=np.array(detection.box, float),
        azimuth_deg=float(detection.azimuth_deg),
        elevation_deg=float(detection.elevation_deg),
        roll_deg=float(detection.roll_deg),
        has_pose=detection.pose is not None,
        pose=to_pose_with_covariance(detection),
        no_pose_reason=detection.no_pose_reason or "",
    )


def from_recognition(message: msg.Recognition) -> Detection:
    """The reverse of `to_recognition`."""
    return Detection(
        name=message.name,
        score=message.score,
        box=tuple(message.box.tolist()),
        azimuth_deg=message.azimuth_deg,
        elevation_deg=message.elevation_deg,
        roll_deg=message.roll_deg,
        pose=decode_pose(message.pose.pose) if message.has_pose else None,
        covariance=message.pose.covariance.reshape(6, 6) if message.has_pose else None,
        no_pose_reason=message.no_pose_reason or None,
    )


def to_symmetries(symmetries: Symmetries) -> msg.Symmetries:
    """An object's symmetries."""
    return msg.Symmetries(
        discrete=[to_transform(each) for each in symmetries.discrete],
        axes=[to_xyz(geometry.Vector3, each) for each in symmetries.axes],
        centre=to_xyz(geometry.Point, symmetries.centre),
    )


def to_hypothesis(name: str, score: float, pose: geometry.PoseWithCovariance) -> vision.ObjectHypothesisWithPose:
    """A result of a vision_msgs detection."""
    hypothesis = vision.ObjectHypothesis(class_id=name, score=score)
    return vision.ObjectHypothesisWithPose(hypothesis=hypothesis, pose=pose)


def to_detections_2d(found: msg.RecognitionArray) -> vision.Detection2DArray:
    """Recognitions in vision_msgs' form, whose boxes are given by their centres."""
    detections = vision.Detection2DArray(header=found.header)
    for each in found.recognitions:
        x, y, width, height = each.box.tolist()
        centre = vision.Pose2D(position=vision.Point2D(x=x + (width - 1) / 2, y=y + (height - 1) / 2))
        box = vision.BoundingBox2D(center=centre, size_x=width, size_y=height)
        results = [to_hypothesis(each.name, each.score, each.pose)]
        detections.detections.append(vision.Detection2D(header=found.header, results=results, bbox=box))
    return detections
