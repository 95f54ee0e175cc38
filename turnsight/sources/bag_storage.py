"""A bag's files and the messages in them: ROS 2's MCAP and SQLite, split or compressed, and ROS 1's.

`metadata.yaml` is never needed. It is the first thing to be missing after a crash, and the files say the same.
"""

import logging
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from turnsight.sources.bag_salvage import Record, salvage, unpacked
from turnsight.sources.kinds import bag_files
from turnsight_imaging.errors import Error

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_log = logging.getLogger(__name__)


@dataclass
class Topic:
    """What a bag holds under one name."""

    kind: str
    count: int = 0


class Bag:
    """A bag, given as its folder or as one of its files.

    Attributes:
        topics: By name.
        start_ns: When its first message was logged.
        end_ns: When its last one was.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.topics = path, dict[str, Topic]()
        self._spans: dict[Path, tuple[int, int]] = {}
        self._damaged: set[Path] = set()
        for file in bag_files(path):
            with _uncompressed(file) as plain:
                self._survey(file, plain)
        if not self.topics:
            raise Error(f"{path}: The bag is empty, or damaged from its start: record it again.")
        self.is_ros1 = any(".bag" in file.suffixes[-2:] and file.suffix in (".bag", ".active") for file in self._spans)
        self.start_ns = min((start for start, _ in self._spans.values()), default=0)
        self.end_ns = max((end for _, end in self._spans.values()), default=0)

    def records(self, topics: Collection[str], start_ns: int = 0, stop_ns: int = 2**63 - 1) -> Iterator[Record]:
        """The topics' messages that were logged from the start until before the stop."""
        for file, (first_ns, last_ns) in self._spans.items():
            if not topics or last_ns < start_ns or first_ns >= stop_ns:
                continue
            with _uncompressed(file) as plain:
                if file not in self._damaged:
                    yield from _indexed_records(plain, topics, start_ns, stop_ns)
                else:
                    yield from (r for r in salvage(plain) if r.topic in topics and start_ns <= r.logged_ns < stop_ns)

    def _survey(self, file: Path, plain: Path) -> None:
        try:
            with _reader(plain) as reader:
                found = [(each.topic, each.msgtype, each.msgcount) for each in reader.connections]
                if reader.message_count:
                    self._spans[file] = reader.start_time, reader.end_time
        except Exception:  # rosbags lets every kind of error through on a damaged file.
            self._damaged.add(file)
            for record in salvage(plain):
                self.topics.setdefault(record.topic, Topic(record.kind)).count += 1
                first_ns, last_ns = self._spans.get(file, (record.logged_ns, record.logged_ns))
                self._spans[file] = min(first_ns, record.logged_ns), max(last_ns, record.logged_ns)
            if self.topics:
                _log.warning("%s: The file is cut short or damaged, so only the messages before that are read.", file)
            return
        for name, kind, count in found:
            self.topics.setdefault(name, Topic(kind)).count += count


def _reader(path: Path) -> Any:
    if Path(f"{path}-wal").exists() and Path(f"{path}-wal").stat().st_size:
        raise ValueError("The newest messages are still in SQLite's journal, which rosbags doesn't read.")
    return rosbag2.Reader(path) if path.suffix in (".mcap", ".db3") else rosbag1.Reader(path)


def _indexed_records(path: Path, topics: Collection[str], start_ns: int, stop_ns: int) -> Iterator[Record]:
    try:
        with _reader(path) as reader:
            wanted = [each for each in reader.connections if each.topic in topics]
            for connection, logged_ns, data in reader.messages(wanted, start_ns, stop_ns) if wanted else ():
                yield Record(connection.topic, connection.msgtype, logged_ns, data)
    except Exception as error:
        _log.warning("%s: The file is damaged (%.100s), so only the messages before that are read.", path, error)


@contextmanager
def _uncompressed(file: Path) -> Iterator[Path]:
    """The file itself or, if it was compressed as a whole, a temporary copy."""
    if file.suffix != ".zstd":
        yield file
        return
    with TemporaryDirectory() as folder:
        plain = Path(folder, file.stem)
        with zstandard.open(file) as packed, plain.open("wb") as copy, suppress(zstandard.ZstdError):
            shutil.copyfileobj(packed, copy)
        yield plain


@cache
def typestore(ros1: bool = False) -> Any:
    """The standard messages. A bag's own definitions are left alone: some are malformed, and all become code."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    for kind in "tf2_msgs/msg/TFMessage", "tf/msg/tfMessage":
        if kind not in store.types:
            store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    return store


def deserialise(record: Record, ros1: bool) -> Any:
    """The message in a record."""
    try:
        if ros1:
            return typestore(ros1).deserialize_ros1(record.data, record.kind)
        data = unpacked(record.data, "zstd") if record.data[:4] == _ZSTD_MAGIC else record.data
        return typestore().deserialize_cdr(data, record.kind)
    except Exception:
        raise Error(f"A message on {record.topic} is damaged: record the bag again.") from None
