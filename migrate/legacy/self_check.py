"""On a torch that was not tested, hold the runtime to the results recorded on the old releases.

The runtime states only how an old release differs from a tested torch. A later change would land on both sides of
`verify`, and cancel out.
"""

import hashlib
import importlib.metadata
import json
import math
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .. import __version__
from ..release import Release
from .launch import command
from .settings import Settings

TESTED = ("2.13.0", "2.14.1")
LONGEST_CHECK = 600  # seconds
_IN_THE_WHEEL = Path(__file__).resolve().parent / "ops"
RECORDINGS = _IN_THE_WHEEL if _IN_THE_WHEEL.is_dir() else _IN_THE_WHEEL.parents[2] / "fixtures" / "ops"


class Deviation(NamedTuple):
    """A recorded snippet, which assigns `r`, and that `r` as JSON."""

    code: str
    recorded: str
    now: str


class SelfCheck(NamedTuple):
    torch: str
    snippets: int
    deviations: tuple[Deviation, ...] = ()
    error: str = ""  # why it could not be made

    @property
    def is_clean(self) -> bool:
        return not (self.deviations or self.error)


def self_check(release: Release) -> SelfCheck | None:
    """None on a tested torch. The result is kept for each installation, so only the first call takes time."""
    try:
        torch, numpy = map(importlib.metadata.version, ("torch", "numpy"))
    except importlib.metadata.PackageNotFoundError:
        torch = numpy = "of unknown version"
    if torch.partition("+")[0] in TESTED:
        return None
    era = "0.3" if release is Release.V0_3_1 else "0.4"
    known = {miss["id"] for miss in _rows("misses.jsonl") if era in miss["eras"]}
    rows = [row for row in _rows("ops.jsonl") if "error" not in row[era] and row["id"] not in known]
    key = hashlib.sha256(json.dumps([__version__, torch, numpy, era, rows]).encode()).hexdigest()
    kept = _cache_folder() / f"self-check-{key[:24]}.json"
    with suppress(OSError, ValueError, TypeError):
        return SelfCheck(torch, len(rows), tuple(Deviation(*each) for each in json.loads(kept.read_bytes())))
    result = _compare(torch, era, rows)
    if not result.error and torch[0].isdigit():
        with suppress(OSError):  # without a cache it is only slower
            kept.parent.mkdir(parents=True, exist_ok=True)
            partial = kept.with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps(result.deviations), encoding="utf-8")
            partial.replace(kept)
    return result


def matches(recorded: Any, actual: Any) -> bool:
    """Floats were recorded with 7 digits, on another machine."""
    if isinstance(recorded, dict) and isinstance(actual, dict):
        return recorded.keys() == actual.keys() and all(matches(recorded[key], actual[key]) for key in recorded)
    if isinstance(recorded, list) and isinstance(actual, list):
        return len(recorded) == len(actual) and all(map(matches, recorded, actual))
    if isinstance(recorded, float) and isinstance(actual, int | float):
        both_nan = math.isnan(recorded) and math.isnan(actual)
        return both_nan or math.isclose(recorded, actual, rel_tol=1e-4, abs_tol=1e-5)
    return bool(recorded == actual)


def _rows(name: str) -> list[Any]:
    return [json.loads(line) for line in (RECORDINGS / name).read_text(encoding="utf-8").splitlines()]


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "torch-migrate"


def _compare(torch: str, era: str, rows: list[Any]) -> SelfCheck:
    with tempfile.TemporaryDirectory(prefix="torch-migrate-") as name:
        folder = Path(name)
        (folder / "evaluate.py").write_bytes((RECORDINGS / "evaluate.py").read_bytes())
        (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        settings = Settings(folder, Release.V0_3_1 if era == "0.3" else Release.V0_4_1)
        argv = command(settings, ["evaluate.py", "rows.jsonl"])
        try:
            done = subprocess.run(
                argv, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=LONGEST_CHECK
            )
        except subprocess.TimeoutExpired:
            return SelfCheck(torch, len(rows), error=f"it took more than {LONGEST_CHECK} seconds")
    printed = (json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"id"') and line.endswith("}"))
    answers = {answer["id"]: answer["out"] for answer in printed}
    if any(row["id"] not in answers for row in rows):
        last_line = done.stderr.strip().rpartition("\n")[2]
        return SelfCheck(torch, len(rows), error=last_line or f"it ended with status {done.returncode}")
    deviations = (
        Deviation(row["code"], json.dumps(row[era]), json.dumps(answers[row["id"]]))
        for row in rows
        if not matches(row[era], answers[row["id"]])
    )
    return SelfCheck(torch, len(rows), tuple(deviations))
