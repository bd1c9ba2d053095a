"""The trace: what each site of a project saw under old semantics. See docs/trace-format.md."""

import ast
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .errors import UserError
from .release import Release

FORMAT = "torch-migrate-trace"
VERSION = 2  # version 1 is the same without the flag "gpu"
EXACT_OBSERVATIONS = 8
KINDS = frozenset({"tensor", "variable", "int", "float", "bool", "ndarray", "list", "tuple", "none", "other"})
FLAGS = frozenset({"mask", "scalar", "noncontiguous", "volatile", "requires_grad", "gpu"})
ASSIGNED = "assigned"  # the one role that is not a path to a child node


class Value(NamedTuple):
    """An operand or a result. A size of `None` varied, and was never 0."""

    kind: str
    shape: tuple[int | None, ...] | None = None
    dtype: str | None = None
    flags: frozenset[str] = frozenset()
    type_name: str | None = None
    elements: tuple["Value", ...] = ()

    @property
    def is_empty(self) -> bool:
        return self.shape is not None and 0 in self.shape

    def outline(self) -> "Value":
        """This value with every size but 0 forgotten."""
        if self.shape is None:
            return self
        return self._replace(
            shape=tuple(0 if size == 0 else None for size in self.shape),
            elements=tuple(element.outline() for element in self.elements),
        )

    def merge(self, other: "Value") -> "Value":
        """Combine with a value of the same outline."""
        if self == other or self.shape is None or other.shape is None:
            return self
        return self._replace(
            shape=tuple(mine if mine == theirs else None for mine, theirs in zip(self.shape, other.shape, strict=True)),
            elements=tuple(mine.merge(theirs) for mine, theirs in zip(self.elements, other.elements, strict=True)),
        )


class Observation(NamedTuple):
    """One way in which a site ran. `result` is `None` for a statement, a truth test, or when it `raised`."""

    operands: tuple[tuple[str, Value], ...]
    result: Value | None = None
    differences: frozenset[str] = frozenset()
    raised: bool = False
    details: frozenset[tuple[str, str]] = frozenset()  # a difference, and what exactly the site relied on

    def operand(self, role: str) -> Value | None:
        return next((value for name, value in self.operands if name == role), None)

    def outline(self) -> "Observation":
        operands = tuple((role, value.outline()) for role, value in self.operands)
        return self._replace(operands=operands, result=self.result and self.result.outline())

    def merge(self, other: "Observation") -> "Observation":
        pairs = zip(self.operands, other.operands, strict=True)
        operands = tuple((role, mine.merge(theirs)) for (role, mine), (_, theirs) in pairs)
        return self._replace(operands=operands, result=self.result and other.result and self.result.merge(other.result))


class Position(NamedTuple):
    node: str
    lineno: int
    col_offset: int
    end_lineno: int
    end_col_offset: int

    @classmethod
    def of(cls, node: ast.expr | ast.stmt) -> "Position":
        return cls(type(node).__name__, node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0)


class Site:
    """The distinct observations at one position. Past a bound, those with the same outline are merged."""

    def __init__(self, observations: Iterable[Observation] = ()) -> None:
        self._kept: dict[Observation, Observation] = {}  # keyed by itself, or by its outline once merging
        self._merging = False
        for observation in observations:
            self.add(observation)

    @property
    def observations(self) -> list[Observation]:
        return list(self._kept.values())

    @property
    def differences(self) -> frozenset[str]:
        return frozenset(name for observation in self.observations for name in observation.differences)

    def add(self, observation: Observation) -> None:
        if self._merging:
            outline = observation.outline()
            self._kept[outline] = self._kept.get(outline, observation).merge(observation)
        elif observation not in self._kept:
            self._kept[observation] = observation
            if len(self._kept) > EXACT_OBSERVATIONS:
                exact, self._kept, self._merging = self.observations, {}, True
                for earlier in exact:
                    self.add(earlier)


@dataclass
class FileTrace:
    sha256: str
    sites: dict[Position, Site] = field(default_factory=dict)


@dataclass
class Trace:
    release: Release
    files: dict[str, FileTrace] = field(default_factory=dict)  # by POSIX path relative to the project root

    def update(self, other: "Trace") -> None:
        """Add another run. Where a file's hash differs, `other` replaces it."""
        for path, theirs in list(other.files.items()):
            if path not in self.files or self.files[path].sha256 != theirs.sha256:
                self.files[path] = FileTrace(theirs.sha256)
            for position, site in list(theirs.sites.items()):
                for observation in site.observations:
                    self.files[path].sites.setdefault(position, Site()).add(observation)


def operand_node(site: ast.AST, role: str) -> ast.expr | None:
    """The child that a role such as `"func.value"` or `"args.0"` names; `None` for `ASSIGNED`."""
    if role == ASSIGNED:
        return None
    node: Any = site
    for step in role.split("."):
        node = node[int(step)] if step.isdigit() else getattr(node, step)
    return node if isinstance(node, ast.expr) else None


def write(trace: Trace, path: Path) -> None:
    """Replace `path` atomically."""
    files = {
        name: {
            "sha256": file.sha256,
            "sites": [
                {
                    "at": position,
                    "observations": [_dump_observation(seen) for seen in file.sites[position].observations],
                }
                for position in sorted(file.sites, key=lambda position: (position[1:], position.node))
            ],
        }
        for name, file in sorted(trace.files.items())
    }
    document = {"format": FORMAT, "version": VERSION, "release": trace.release.value, "files": files}
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(json.dumps(document, separators=(",", ":")) + "\n", encoding="utf-8")
    partial.replace(path)


def read(path: Path) -> Trace:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"cannot read the trace {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a trace: it is not JSON") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise UserError(f"{path} is not a trace; make one with `torch-migrate run --trace`")
    if document.get("version") not in range(1, VERSION + 1):
        raise UserError(f"{path} has trace version {document.get('version')}; this torch-migrate reads up to {VERSION}")
    try:
        files = {name: _load_file(file) for name, file in document["files"].items()}
        return Trace(Release(document["release"]), files)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is a damaged trace: {type(error).__name__}: {error}") from error


def _dump_observation(seen: Observation) -> dict[str, Any]:
    fields = {
        "operands": {role: _dump_value(value) for role, value in seen.operands},
        "result": seen.result and _dump_value(seen.result),
        "differences": sorted(seen.differences),
        "raised": seen.raised,
        "details": {name: sorted(text for of, text in seen.details if of == name) for name, _ in sorted(seen.details)},
    }
    return {name: value for name, value in fields.items() if value}


def _dump_value(value: Value) -> dict[str, Any]:
    fields = value._asdict() | {"flags": sorted(value.flags), "elements": [_dump_value(e) for e in value.elements]}
    return {name: item for name, item in fields.items() if item is not None and item != []}


def _load_file(file: Any) -> FileTrace:
    sites = {}
    for site in _checked(file["sites"], list):
        node, *span = site["at"]
        position = Position(_checked(node, str), *(_checked(number, int) for number in span))
        sites[position] = Site(map(_load_observation, _checked(site["observations"], list)))
    return FileTrace(_checked(file["sha256"], str), sites)


def _load_observation(seen: Any) -> Observation:
    return Observation(
        tuple((role, _load_value(value)) for role, value in seen.get("operands", {}).items()),
        _load_value(seen["result"]) if "result" in seen else None,
        frozenset(_checked(name, str) for name in _checked(seen.get("differences", []), list)),
        _checked(seen.get("raised", False), bool),
        frozenset(
            (name, _checked(text, str))
            for name, texts in seen.get("details", {}).items()
            for text in _checked(texts, list)
        ),
    )


def _load_value(value: Any) -> Value:
    flags, shape = frozenset(value.get("flags", ())), value.get("shape")
    if value["kind"] not in KINDS or not flags <= FLAGS:
        raise ValueError(f"unknown kind or flag in {value}")
    return Value(
        value["kind"],
        None if shape is None else tuple(_checked(size, int | None) for size in shape),
        _checked(value.get("dtype"), str | None),
        flags,
        _checked(value.get("type_name"), str | None),
        tuple(map(_load_value, value.get("elements", ()))),
    )


def _checked(value: Any, expected: Any) -> Any:
    if not isinstance(value, expected):
        raise TypeError(f"unexpected {value!r}")
    return value
