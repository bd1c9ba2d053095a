"""The files that two runs wrote: which correspond, which are text, and whether their arrays agree."""

import itertools
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from migrate.harness.runs import Run
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Difference, Seen

_SNIFFED = 4096


def paired(first: Run, second: Run) -> Iterator[tuple[str, Path | None, Path | None]]:
    """Names that hold a date or a score may differ; those files are paired in order."""
    for name in sorted(first.written.keys() & second.written.keys()):
        yield name, first.written[name], second.written[name]
    mine, theirs = sorted(first.written.keys() - second.written), sorted(second.written.keys() - first.written)
    for one, other in itertools.zip_longest(mine, theirs):
        yield one or other, first.written.get(one), second.written.get(other)


def is_text(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_SNIFFED)
    return b"\0" not in start and "\ufffd" not in start.decode(errors="replace")[:-1]


def compare_arrays(name: str, first: Path, second: Path, tolerance: Tolerance) -> tuple[Difference | None, int]:
    """A difference, or else how many arrays agreed."""
    mine, theirs = _load_arrays(first), _load_arrays(second)
    if mine and theirs and (alone := mine.keys() ^ theirs.keys()):
        seen = [Seen(text="written" if min(alone) in arrays else "not written") for arrays in (mine, theirs)]
        summary = f"the array {min(alone)} in {name} is on one side only"
        return Difference("saved", summary, None, seen[0], seen[1], name), 0
    for key in sorted(mine.keys() & theirs.keys()):
        one, other = mine[key], theirs[key]
        rtol, atol = tolerance.bounds(*({"float64": "number"}.get(a.dtype.name, a.dtype.name) for a in (one, other)))
        same_shape = one.shape == other.shape or one.size == other.size <= 1
        if not same_shape or not np.allclose(one.ravel(), other.ravel(), rtol, atol, equal_nan=True):
            error = float(np.abs(one.ravel() * 1.0 - other.ravel()).max()) if same_shape else None
            seen = [Seen(None, array.shape, array.dtype.name) for array in (one, other)]
            subject = f"the array {key}".rstrip()  # that of an .npy file has no name
            return Difference("saved", f"{subject} in {name} differs", None, seen[0], seen[1], name, error), 0
    return None, len(mine.keys() & theirs.keys())


def _load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, OSError, zipfile.BadZipFile):
        return {}  # pickled objects are not loaded
    return {
        key: array for key, array in arrays.items() if isinstance(array, np.ndarray) and array.dtype.kind in "biufc"
    }
