"""The detections in other tools' formats."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from turnsight.evaluation import layout
from turnsight.evaluation.matching import Record
from turnsight.sources.bag_storage import Bag, typestore
from turnsight.sources.files import naming, staged
from turnsight.sources.messages import NS_PER_S
from turnsight_imaging.errors import Error

_TOPICS = {"/tf": "tf2_msgs/msg/TFMessage", "/turnsight/results": "std_msgs/msg/String"}


def write_bop_results(folder: Path, records: Callable[[], Iterable[Record]], numbers: Mapping[str, int]) -> None:
    """One table of all the poses, and one for each split of a BOP data set, which is what the toolkit scores."""
    _write_bop_table(folder / layout.BOP_RESULTS, records(), numbers)
    paths = {source: layout.toolkit_results(folder, source) for source, _ in groupby(records(), itemgetter("source"))}
    for path in filter(None, set(paths.values())):
        _write_bop_table(path, (each for each in records() if paths[each["source"]] == path), numbers)


def _write_bop_table(path: Path, records: Iterable[Record], numbers: Mapping[str, int]) -> None:
    """Only numbers go in: names that aren't one are counted instead."""
    with staged(path) as partial, partial.open("w", newline="") as file:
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

    store = typestore()
    for index, (source, frames) in enumerate(groupby(records, itemgetter("source"))):
        path = layout.result_bag(folder, index, source)
        with naming(path):
            remove_result_bag(path)
            if path.exists():
                raise Error("That holds files which this run didn't write: move them away, and give the command again.")
        with staged(path) as partial, Writer(partial, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
            connections = [bag.add_connection(topic, kind, typestore=store) for topic, kind in _TOPICS.items()]
            for record in frames:
                at_ns = record.get("stamp_ns", round(record["stamp"] * NS_PER_S))
                for connection, field in zip(connections, (_links(record, at_ns), json.dumps(record)), strict=True):
                    message = store.types[connection.msgtype](field)
                    bag.write(connection, at_ns, store.serialize_cdr(message, connection.msgtype))


def remove_result_bag(path: Path) -> None:
    """Remove the two files of a bag that `write_bags` wrote. Any other bag or file there stays."""
    storage = path / f"{path.name}.mcap"
    with suppress(Error):
        if storage.is_file() and set(Bag(storage).topics) == set(_TOPICS):
            (path / "metadata.yaml").unlink(missing_ok=True)
            storage.unlink()
    with suppress(OSError):
        path.rmdir()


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
        child = f"found_{layout.plain(found['name'])}_{copies[found['name']]}"
        links.append(make("geometry_msgs/TransformStamped", header, child, motion))
    return links
