"""Reading a bag's file from front to back, for one whose recorder died before it wrote the index."""

import bz2
import io
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, NamedTuple

import lz4.frame
import zstandard

from turnsight.sources.messages import NS_PER_S

MAX_RECORD_BYTES = 2**30
DAMAGE = (EOFError, LookupError, RuntimeError, ValueError, sqlite3.Error, struct.error, zstandard.ZstdError)

_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"


class Record(NamedTuple):
    """A message as a bag stores it. `logged_ns` is when the recorder received it."""

    topic: str
    kind: str
    logged_ns: int
    data: bytes


def salvage(path: Path) -> Iterator[Record]:
    """The messages up to the first damage, in an MCAP, SQLite or ROS 1 file."""
    with path.open("rb") as file, suppress(OSError, *DAMAGE):
        magic = file.read(8)
        if magic == b"\x89MCAP0\r\n":
            yield from _mcap(file, {}, {})
        elif magic == b"#ROSBAG " and file.read(5) == b"V2.0\n":
            yield from _ros1(file, {})
        elif magic == b"SQLite f":
            yield from _sqlite(path)


def unpacked(data: bytes, compression: str) -> bytes:
    """Decompress, but never past the limit."""
    packed = io.BytesIO(data)
    if compression == "zstd":
        with zstandard.open(packed) as stream:
            return b"".join(piece for _ in range(MAX_RECORD_BYTES >> 22) if (piece := stream.read(1 << 22)))
    if compression == "bz2":
        return bz2.BZ2Decompressor().decompress(data, MAX_RECORD_BYTES)
    if compression == "lz4":
        return bytes(lz4.frame.open(packed).read(MAX_RECORD_BYTES))
    return data


def _number(stream: IO[bytes], code: str) -> int:
    return int(struct.unpack(f"<{code}", stream.read(struct.calcsize(f"<{code}")))[0])


def _sized(stream: IO[bytes], code: str = "I", whole: bool = True) -> bytes:
    """Bytes that follow their count."""
    size = _number(stream, code)
    data = stream.read(min(size, MAX_RECORD_BYTES))
    if whole and len(data) < size:
        raise EOFError
    return data


def _mcap(stream: IO[bytes], schemas: dict[int, str], channels: dict[int, tuple[str, str]]) -> Iterator[Record]:
    while opcode := stream.read(1):
        body = io.BytesIO(_sized(stream, "Q", whole=opcode[0] != _MCAP_CHUNK))
        if opcode[0] == _MCAP_SCHEMA:
            number = _number(body, "H")
            schemas[number] = _sized(body).decode()
        elif opcode[0] == _MCAP_CHANNEL:
            number, schema = _number(body, "H"), _number(body, "H")
            channels[number] = _sized(body).decode(), schemas.get(schema, "")
        elif opcode[0] == _MCAP_MESSAGE:
            channel, _, logged_ns, _ = struct.unpack("<HIQQ", body.read(22))
            yield Record(*channels[channel], logged_ns, body.read())
        elif opcode[0] == _MCAP_CHUNK:
            body.seek(28)  # past its times, size and checksum
            compression = _sized(body).decode()
            yield from _mcap(io.BytesIO(unpacked(_sized(body, "Q", whole=False), compression)), schemas, channels)


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(data), {}
    while stream.tell() < len(data):
        name, _, value = _sized(stream).partition(b"=")
        fields[name] = value
    return fields


def _ros1(stream: IO[bytes], connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    while stream.read(1):
        stream.seek(-1, io.SEEK_CUR)
        fields = _ros1_fields(_sized(stream))
        data = _sized(stream, whole=fields[b"op"] != _ROS1_CHUNK)
        if fields[b"op"] == _ROS1_CONNECTION:
            kind = _ros1_fields(data)[b"type"].decode().replace("/", "/msg/")
            connections[fields[b"conn"]] = fields[b"topic"].decode(), kind
        elif fields[b"op"] == _ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
            yield Record(*connections[fields[b"conn"]], seconds * NS_PER_S + nanoseconds, data)
        elif fields[b"op"] == _ROS1_CHUNK:
            yield from _ros1(io.BytesIO(unpacked(data, fields[b"compression"].decode())), connections)


def _sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Without it, SQLite refuses a file that ends early.
        topics = {number: (name, kind) for number, name, kind in database.execute("SELECT id, name, type FROM topics")}
        for topic, logged_ns, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield Record(*topics[topic], int(logged_ns), bytes(data))
