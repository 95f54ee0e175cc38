"""Tracked objects in each form that the pose node publishes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Transform, TransformStamped, Vector3
from std_msgs.msg import ColorRGBA, Header
from vision_msgs.msg import BoundingBox3D, Detection3D, Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from turnsight import Detection, Model
from turnsight.drawing import colour_of
from turnsight.msg import ObjectPose, ObjectPoseArray
from turnsight.ros import conversions
from turnsight.sources.transform_buffer import decode_pose
from turnsight_imaging.arrays import Pose
from turnsight_imaging.rigid import rigid

_MARKER_LIFE = Duration(sec=2)
_LABEL_HEIGHT_M = 0.02


def moved(detection: Detection, target_from_camera: Pose) -> Detection:
    """A detection with its pose and covariance in another frame."""
    if detection.pose is None:
        return detection
    turn = np.kron(np.eye(2), target_from_camera[:3, :3])
    covariance = None if detection.covariance is None else turn @ detection.covariance @ turn.T
    return replace(detection, pose=target_from_camera @ detection.pose, covariance=covariance)


def withheld(detection: Detection, reason: str) -> Detection:
    """A detection without its pose."""
    return replace(detection, pose=None, covariance=None, no_pose_reason=detection.no_pose_reason or reason)


def to_object_poses(
    header: Header, tracked: Sequence[Detection], models: Mapping[str, Model], namespace: str
) -> ObjectPoseArray:
    """Turnsight's own message. The namespace keeps two cameras' TF frames apart."""
    poses = ObjectPoseArray(header=header)
    for each in tracked:
        if each.pose is None:
            poses.withheld.append(conversions.to_recognition(each))
            continue
        placed = ObjectPose(
            name=each.name,
            id=each.id,
            child_frame_id=f"{namespace}/{each.name}_{each.id}".lstrip("/"),
            score=float(each.score),
            pose=conversions.to_pose_with_covariance(each),
            symmetries=conversions.to_symmetries(models[each.name].symmetries),
        )
        poses.objects.append(placed)
    return poses


def to_links(poses: ObjectPoseArray) -> list[TransformStamped]:
    """A link of TF for each object."""
    links = []
    for each in poses.objects:
        at = each.pose.pose.position
        transform = Transform(translation=Vector3(x=at.x, y=at.y, z=at.z), rotation=each.pose.pose.orientation)
        links.append(TransformStamped(header=poses.header, child_frame_id=each.child_frame_id, transform=transform))
    return links


def to_detections_3d(poses: ObjectPoseArray, models: Mapping[str, Model]) -> Detection3DArray:
    """vision_msgs' form. The result's pose is the object's frame, and the box is around its hull."""
    detections = Detection3DArray(header=poses.header)
    for each in poses.objects:
        results, box = [conversions.to_hypothesis(each.name, each.score, each.pose)], _box(each, models[each.name])
        detections.detections.append(Detection3D(header=poses.header, results=results, bbox=box, id=str(each.id)))
    return detections


def to_markers(poses: ObjectPoseArray, models: Mapping[str, Model]) -> MarkerArray:
    """A box and a label for each object, for RViz. They fade by themselves if the camera stops."""
    markers = [Marker(header=poses.header, action=Marker.DELETEALL)]
    for each in poses.objects:
        box, (blue, green, red) = _box(each, models[each.name]), colour_of(each.name)
        shared = {"header": poses.header, "id": each.id, "pose": box.center, "lifetime": _MARKER_LIFE}
        colour = ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=0.5)
        markers.append(Marker(ns="boxes", type=Marker.CUBE, scale=box.size, color=colour, **shared))
        label = Marker(ns="labels", type=Marker.TEXT_VIEW_FACING, text=each.child_frame_id, **shared)
        label.scale.z, label.color = _LABEL_HEIGHT_M, ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
        markers.append(label)
    return MarkerArray(markers=markers)


def _box(placed: ObjectPose, model: Model) -> BoundingBox3D:
    vertices = np.zeros((1, 3)) if model.mesh is None else model.mesh.vertices
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    centre = decode_pose(placed.pose.pose) @ rigid(np.eye(3), (low + high) / 2)
    return BoundingBox3D(center=conversions.to_pose(centre), size=conversions.to_xyz(Vector3, high - low))
