"""The detections in other tools' formats."""

import csv
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from turnsight.evaluation.matching import Record
from turnsight.sources.bag_storage import typestore
from turnsight.sources.files import naming
from turnsight.sources.messages import NS_PER_S


def write_bop_results(path: Path, records: Iterable[Record], numbers: Mapping[str, int]) -> None:
    """The poses as the BOP toolkit reads them. Only numbers go in: names that aren't one are counted instead."""
    with naming(path), path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["scene_id", "im_id", "obj_id", "score", "R", "t", "time"])
        for scene, (source, frames) in enumerate(groupby(records, itemgetter("source"))):
            for index, record in enumerate(frames):
                ids = _number(Path(source).name, scene), _number(Path(record["frame"]).with_suffix("").name, index)
                ids = (ids[0], index) if "stamp_ns" in record else ids
                for found in (each for each in record["detections"] if each["pose"]):
                    pose = np.array(found["pose"])
                    rotation, millimetres = (
                        " ".join(map(str, each)) for each in (pose[:3, :3].flat, pose[:3, 3] * 1000)
                    )
                    seconds = record["ms"] / 1000
                    table.writerow([*ids, numbers[found["name"]], found["score"], rotation, millimetres, seconds])


def _number(name: str, otherwise: int) -> int:
    return int(name) if name.isdecimal() else otherwise


def write_bags(folder: Path, records: Iterable[Record]) -> None:
    """For each recording a bag to play beside it, with the poses on /tf and each frame's JSON on /turnsight/results."""
    from rosbags.rosbag2 import StoragePlugin, Writer

    store, kinds = typestore(), {"/tf": "tf2_msgs/msg/TFMessage", "/turnsight/results": "std_msgs/msg/String"}
    shutil.rmtree(folder, ignore_errors=True)
    for index, (source, frames) in enumerate(groupby(records, itemgetter("source"))):
        path = folder / f"{index}_{_plain(Path(source).stem)}"
        with naming(path), Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
            connections = [bag.add_connection(topic, kind, typestore=store) for topic, kind in kinds.items()]
            for record in frames:
                at_ns = record.get("stamp_ns", round(record["stamp"] * NS_PER_S))
                for connection, field in zip(connections, (_links(record, at_ns), json.dumps(record)), strict=True):
                    message = store.types[connection.msgtype](field)
                    bag.write(connection, at_ns, store.serialize_cdr(message, connection.msgtype))


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _links(record: Record, at_ns: int) -> list[Any]:
    from scipy.spatial.transform import Rotation

    def make(kind: str, *fields: Any) -> Any:
        return typestore().types[kind.replace("/", "/msg/")](*fields)

    stamp = make("builtin_interfaces/Time", *divmod(at_ns, NS_PER_S))
    header, copies, links = make("std_msgs/Header", stamp, record.get("frame_id") or "camera"), Counter[str](), []
    for found in (each for each in record["detections"] if each["pose"]):
        pose = np.array(found["pose"])
        rotation = make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
        motion = make("geometry_msgs/Transform", make("geometry_msgs/Vector3", *pose[:3, 3]), rotation)
        copies[found["name"]] += 1
        child = f"found_{_plain(found['name'])}_{copies[found['name']]}"
        links.append(make("geometry_msgs/TransformStamped", header, child, motion))
    return links
