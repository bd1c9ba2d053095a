"""The hooks that instrumented code calls, and the way a rule says that a site relied on a difference."""

import ast
import itertools
import sys
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

from ...trace import ASSIGNED, FileTrace, Observation, Position, Site, Trace, Value
from .. import project
from . import saving

_NO_RESULT: Any = object()
_MOST_REMEMBERED = 2**15


class WithTorch:
    """What the recorder needs torch for. It is filled in when old semantics are installed."""

    describe: Callable[[Any], Value]
    iterate: Callable[[Any], Value | None]  # describes the elements
    test: Callable[[Any], Value | None]


@dataclass(frozen=True)
class Place:
    """What is known of a site before it runs."""

    file: FileTrace
    position: Position
    enclosing: frozenset[int]
    callee: str = ""
    is_store: bool = False
    part: tuple[int, ...] | None = None


class Visit:
    """One execution of a site. A difference may be added long after it ended, say at a later `backward`."""

    __slots__ = ("details", "differences", "observation", "operands", "site", "volatile_visits")

    def __init__(self, site: int) -> None:
        self.site = site
        self.operands: list[tuple[str, Value]] = []
        self.differences: set[str] = set()
        self.details: set[tuple[str, str]] = set()
        self.observation: Observation | None = None
        self.volatile_visits: dict[int, Visit] | None = None  # not None once volatile kept a parameter out of a graph

    def relied(self, difference: str, detail: str) -> None:
        if difference == "tensor-number" and _places[self.site].callee == "shuffle":
            difference = "tensor-shuffle"
        if (difference, detail) not in self.details:
            self.differences.add(difference)
            self.details.add((difference, detail))
            if self.observation:
                self._keep(self.observation)

    def close(self, result: Value | None = None, raised: bool = False) -> None:
        key = self.site, result, raised, frozenset(self.details) if self.details else None, *self.operands
        self.observation = _repeated.get(key)
        if self.observation is None:
            self._keep(Observation(tuple(self.operands), result, raised=raised))
            if len(_repeated) >= _MOST_REMEMBERED:
                _repeated.clear()
            _repeated[key] = self.observation
        saving.watch_for_sigterm()

    def _keep(self, observation: Observation) -> None:
        self.observation = observation._replace(
            differences=frozenset(self.differences), details=frozenset(self.details)
        )
        place = _places[self.site]
        site = place.file.sites.get(place.position) or place.file.sites.setdefault(place.position, Site())
        site.add(self.observation)

    def __deepcopy__(self, memo: object) -> "Visit":
        return self


_places: list[Place] = []
_repeated: dict[tuple[object, ...], Observation | None] = {}  # most visits see what an earlier one saw
_open: dict[int, list[Visit]] = {}  # by the id of a frame, innermost last
_constructions: dict[int, Visit] = {}  # by the id of a layer or an optimiser
_statements: dict[str, tuple[FileTrace, list[Position]]] = {}  # by code filename, in the order in which they begin
_statement_visits: dict[tuple[str, CodeType, int], Visit] = {}  # by instruction
_trace: Trace | None = None


def start() -> None:
    global _trace
    _trace = Trace(project.settings.release)
    saving.save_at_exit(_snapshot)


def open_file(path: str, sha256: str) -> FileTrace:
    assert _trace is not None
    if path not in _trace.files or _trace.files[path].sha256 != sha256:
        _trace.files[path] = FileTrace(sha256)
    return _trace.files[path]


def register(place: Place) -> int:
    _places.append(place)
    return len(_places) - 1


def here() -> Visit | None:
    """The site that the project is executing; `None` without a trace."""
    if _trace is None:
        return None
    visits = _open.get(id(project.nearest_frame()))
    return visits[-1] if visits else None


def register_statements(filename: str, file: FileTrace, tree: ast.Module) -> None:
    statements = [Position.of(node) for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    _statements[filename] = file, sorted(statements, key=lambda at: at[1:3])


def statement_here() -> Visit | None:
    """For what happens outside every site, as in an import or a `with`: the statement that is executing."""
    frame = project.nearest_frame()
    if frame is None or frame.f_code.co_filename not in _statements:
        return None
    key = frame.f_code.co_filename, frame.f_code, frame.f_lasti  # equal code can stand in two files
    if key not in _statement_visits:
        file, statements = _statements[frame.f_code.co_filename]
        _, _, column, _ = next(itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
        start = frame.f_lineno, column or 0
        position = next((at for at in reversed(statements) if at[1:3] <= start <= at[3:]), None)
        if position is None:
            return None
        _statement_visits[key] = Visit(register(Place(file, position, frozenset())))
        _statement_visits[key].close()
    return _statement_visits[key]


def relied(difference: str, detail: str) -> None:
    """Today's torch would have raised, or given another value, at the site that is executing.

    `detail` becomes the finding's message. It holds no size or value, since each distinct one is kept.
    """
    if _trace is not None:
        blame(here() or statement_here(), difference, detail)


def blame(visit: Visit | None, difference: str, detail: str) -> None:
    if visit is not None:
        visit.relied(difference, detail)


def note_construction(instance: object) -> None:
    if (visit := here()) and id(instance) not in _constructions:
        _constructions[id(instance)] = visit
        weakref.finalize(instance, _constructions.pop, id(instance), None)


def relied_through(instance: object, difference: str, detail: str) -> None:
    """Blame the site that is executing, and the one that built `instance`, which is where the cure belongs."""
    relied(difference, detail)
    relied_where_built(instance, difference, detail)


def relied_where_built(instance: object, difference: str, detail: str) -> None:
    blame(_constructions.get(id(instance)), difference, detail)


def volatile_met_parameter() -> None:
    visit = here()
    if visit is not None and visit.volatile_visits is None:
        visit.volatile_visits = {}


def begin(site: int) -> int:
    place, visit = _places[site], Visit(site)
    visits = _visits_around(place, sys._getframe(1))
    if place.part is not None and visits and visits[-1].operands:
        _note_assigned(visit, visits[-1].operands[0][1], place.part)
    visits.append(visit)
    return site


def operand(site: int, role: str, value: Any) -> Any:
    visits = _open.get(id(sys._getframe(1)))
    if visits and visits[-1].site == site:
        visits[-1].operands.append((role, WithTorch.describe(value)))
    return value


def end(site: int, value: Any = _NO_RESULT) -> Any:
    frame = sys._getframe(1)
    visits = _open.get(id(frame), [])
    while visits and visits[-1].site != site:
        _abandon(visits.pop())
    if visits:
        visit, result = visits.pop(), None if value is _NO_RESULT else WithTorch.describe(value)
        visit.close(result)
        if visit.volatile_visits is not None:
            _pass_volatile_outwards(visit, result, frame)
    if not visits:
        _open.pop(id(frame), None)
    return value


def iterated(site: int, role: str, value: Any) -> Any:
    return _use(sys._getframe(1), site, role, value, WithTorch.iterate)


def tested(site: int, role: str, value: Any) -> Any:
    return _use(sys._getframe(1), site, role, value, WithTorch.test)


def _use(frame: FrameType, site: int, role: str, value: Any, use: Callable[[Any], Value | None]) -> Any:
    visit, result = Visit(site), None
    visit.operands.append((role, WithTorch.describe(value)))
    visits = _visits_around(_places[site], frame)
    visits.append(visit)
    try:
        result = use(value)
        return value
    finally:
        visits.pop().close(result)
        if not visits:
            _open.pop(id(frame), None)


def _visits_around(place: Place, frame: FrameType) -> list[Visit]:
    """The frame's open visits, once those that `place` is not inside have been closed."""
    visits = _open.setdefault(id(frame), [])
    while visits and visits[-1].site not in place.enclosing:
        _abandon(visits.pop())
    return visits


def _note_assigned(visit: Visit, value: Value, part: tuple[int, ...]) -> None:
    for number in part:
        if value.kind != "tuple" or value.shape != (len(value.elements),) or number >= len(value.elements):
            return
        value = value.elements[number]
    visit.operands.append((ASSIGNED, value))


def _abandon(visit: Visit) -> None:
    """Close a visit that has no `end`: a store, or an expression that an exception cut short."""
    visit.close(raised=not _places[visit.site].is_store)
    _blame_volatile(visit.volatile_visits)


def _pass_volatile_outwards(visit: Visit, result: Value | None, frame: FrameType | None) -> None:
    """`volatile` belongs to the outermost call whose result was volatile, which is known only as calls return."""
    found = {visit.site: visit} if result and _is_volatile(result) else visit.volatile_visits or {}
    while frame is not None:
        frame = frame.f_back
        callers = _open.get(id(frame)) if frame and project.owners[frame.f_code.co_filename] else None
        if callers:
            callers[-1].volatile_visits = (callers[-1].volatile_visits or {}) | found
            return
    _blame_volatile(found)


def _is_volatile(value: Value) -> bool:
    return "volatile" in value.flags or any(map(_is_volatile, value.elements))


def _blame_volatile(visits: dict[int, Visit] | None) -> None:
    for visit in list((visits or {}).values()):
        visit.relied("volatile", "a volatile Variable kept this out of the graph; run it under torch.no_grad()")


def _snapshot() -> Trace:
    """Sites still open either raised or are running, as `main()` is at a SIGTERM."""
    assert _trace is not None
    running = set()
    for innermost in sys._current_frames().values():
        frame: FrameType | None = innermost
        while frame is not None:
            if project.owners[frame.f_code.co_filename]:
                running.add(id(frame))
            frame = frame.f_back
    for frame_id, visits in list(_open.items()):
        for visit in list(visits):
            visit.close(raised=frame_id not in running and not _places[visit.site].is_store)
            _blame_volatile(visit.volatile_visits)
    return _trace
