"""How a run ended, and what it left to be read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from migrate.harness import records
from migrate.harness.limits import Cut
from migrate.harness.process import Ending
from migrate.harness.scratch import Scratch
from migrate.harness.verdict import Location

PROBE_PACKAGE = "_torch_migrate_probe"  # a name that no project has
_TAIL_BYTES, _STDERR_LINES, _STDOUT_LINES = 2**16, 40, 8
_PROBE_FRAME = re.compile(rf'^  File "[^"\n]*/{PROBE_PACKAGE}/.*\n(?:    .*\n)*', re.MULTILINE)
_FRAME = re.compile(
    r'^\s*File "([^"]+)", line (\d+)|^(\S+\.py):(\d+): (?:\w+(?:Error|Exception)|in \S+|)$', re.MULTILINE
)
_ERROR = re.compile(r"^(?:E +)?([\w.]*(?:Error|Exception|StopIteration)\b.*)", re.MULTILINE)
_NOT_RESULTS = frozenset({".cache", ".config", ".nv", ".triton", "__pycache__"})


@dataclass(frozen=True)
class Outcome:
    """`status` is `None` if the run was stopped. The streams are their tails, with the project's own paths."""

    ending: Ending
    status: int | None
    stderr: str
    stdout: str
    frames: tuple[Location, ...]  # the project's lines in the tracebacks, the innermost last
    outside: tuple[Path, ...]  # what it wrote or tried to write outside the project, or in it by the real path
    cuts: tuple[tuple[Cut, Location], ...]  # the loops that were cut short, the latest last

    @classmethod
    def read(cls, ending: Ending, status: int | None, folder: Path, scratch: Scratch) -> Self:
        stderr = scratch.restore_paths(_PROBE_FRAME.sub("", _tail(folder / "stderr")))
        printed = (
            "".join(record["text"] for record in records.texts(folder) if record["channel"] == "stdout")
            if status
            else ""
        )
        stdout = scratch.restore_paths(printed[-_TAIL_BYTES:] + _tail(folder / "stdout"))
        frames = tuple(_frames(stderr, scratch)) or tuple(_frames(stdout, scratch))  # pytest prints them
        cuts = records.json_lines(folder / "cut")
        return cls(
            ending,
            status,
            _last_lines(stderr, _STDERR_LINES),
            _last_lines(stdout, _STDOUT_LINES),
            frames,
            _outside(folder, scratch),
            tuple((Cut[kind], Location(*place)) for kind, *place in cuts),
        )

    @property
    def failed(self) -> bool:
        return self.ending is Ending.FAILED

    @property
    def ended(self) -> str:
        words = {Ending.STEP_LIMIT: "still running at the step limit", Ending.TIMED_OUT: "still running at the timeout"}
        status = self.status or 0
        return words.get(self.ending, f"killed by signal {-status}" if status < 0 else f"exit status {status}")

    @property
    def error(self) -> str:
        errors = _ERROR.findall(self.stderr) or _ERROR.findall(self.stdout)
        return str(errors[-1]) if errors else self.ended

    @property
    def last_output(self) -> str:
        return "\n".join(filter(None, [self.stdout, self.stderr]))

    @property
    def suspect_cut(self) -> Cut | None:
        """One that may have made it fail, and that a quick run can do without."""
        return next((cut for cut, _ in reversed(self.cuts) if self.failed and cut is not Cut.TRAINING), None)


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return file.read().decode(errors="replace")


def _last_lines(text: str, count: int) -> str:
    """Of a line that a progress bar redrew, what was drawn last."""
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.rstrip().split("\n")[-count:])


def _frames(text: str, scratch: Scratch) -> Iterator[Location]:
    for path, line, short, short_line in _FRAME.findall(text):
        file = scratch.project / (path or short)
        if file.is_relative_to(scratch.project) and "site-packages" not in file.parts and not path.startswith("<"):
            name = scratch.mirrored(file).resolve()
            if name.is_relative_to(scratch.root):
                yield Location(name.relative_to(scratch.root).as_posix(), int(line or short_line))


def _outside(folder: Path, scratch: Scratch) -> tuple[Path, ...]:
    tried = [Path(path) for path in records.json_lines(folder / "outside")]
    written = [real for real, file in scratch.written().items() if not file.is_relative_to(scratch.root)]
    paths = {path for path in (*tried, *written) if not is_incidental(path)}
    return tuple(sorted(path for path in paths if paths.isdisjoint(path.parents) or path in written))


def is_incidental(path: Path) -> bool:
    """A device, or a library's cache."""
    return path.parts[1:2] in (("dev",), ("proc",)) or not _NOT_RESULTS.isdisjoint(path.parts)
