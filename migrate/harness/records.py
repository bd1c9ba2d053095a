"""Read back, one at a time, the records that the probe's `journal` wrote."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from migrate.harness.verdict import Location

_SIZES = struct.Struct("<II")
_MOST_RECORDS = 2**40  # of one process


class Value(NamedTuple):
    """A tensor or a number. For a large one, `data` is a summary and `checksum` covers its integers."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    stored_as: str
    data: bytes
    checksum: int | None


@dataclass(frozen=True)
class Event:
    header: dict[str, Any]
    payload: bytes

    @property
    def kind(self) -> str:
        return str(self.header["kind"])

    @property
    def stream(self) -> tuple[str, str]:
        """Events of one stream are compared in order."""
        return self.header["kind"], f"{self.header['key']} of process {self.header['process']}"

    @property
    def step(self) -> int:
        """How many optimiser steps had ended."""
        return int(self.header["step"])

    @property
    def sequence(self) -> int:
        return int(self.header["sequence"])

    @property
    def location(self) -> Location | None:
        return location(self.header["site"])

    def is_identical(self, other: "Event") -> bool:
        return self.payload == other.payload and self.header["values"] == other.header["values"]

    def values(self) -> list[Value]:
        found, start = [], 0
        for name, shape, dtype, stored_as, size, checksum in self.header["values"]:
            found.append(Value(name, tuple(shape), dtype, stored_as, self.payload[start : start + size], checksum))
            start += size
        return found


def location(site: Any) -> Location | None:
    return Location(*site) if site else None


def events(folder: Path, kind: str | None = None) -> Iterator[Event]:
    """One process after the other. A record that a killed run left unfinished is dropped."""
    wanted = f'"kind":"{kind}"'.encode() if kind else b""  # parsing a header is most of the cost of reading
    for process, path in enumerate(sorted(folder.glob("values*"))):
        with path.open("rb") as file:
            while len(sizes := file.read(_SIZES.size)) == _SIZES.size:
                header_size, payload_size = _SIZES.unpack(sizes)
                header, payload = file.read(header_size), file.read(payload_size)
                if (len(header), len(payload)) == (header_size, payload_size) and wanted in header:
                    yield Event(_of_process(json.loads(header.decode()), process), payload)


def texts(folder: Path) -> Iterator[dict[str, Any]]:
    for process, path in enumerate(sorted(folder.glob("text*"))):
        yield from (_of_process(record, process) for record in json_lines(path))


def _of_process(record: dict[str, Any], process: int) -> dict[str, Any]:
    record.update(process=process, sequence=record["sequence"] + process * _MOST_RECORDS)
    return record


def facts(folder: Path) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for name, value in json_lines(folder / "facts"):
        found[name].append(value)
    return dict(found)


def json_lines(path: Path) -> Iterator[Any]:
    if path.exists():
        with path.open(encoding="ascii") as file:
            yield from (json.loads(line) for line in file if line.endswith("\n"))
