"""What `verify` found. `migrate.report` shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from migrate.legacy.self_check import SelfCheck

DEVICES = ("cpu", "cuda", "simulated")
RAN = "ran"


class Result(StrEnum):
    EQUIVALENT = "equivalent"
    DIFFERENT = "different"
    NOISY = "noisy"
    NOT_COMPARED = "not-compared"

    @property
    def headline(self) -> str:
        noisy = ": the program is noisy" * (self is Result.NOISY)
        return self.capitalize() if self in (Result.EQUIVALENT, Result.DIFFERENT) else f"Could not compare{noisy}"


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def some(items: Sequence[object], most: int = 3) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def subject_name(role: str, device: str) -> str:
    return f"{role} on {device}"


def role_of(name: str) -> str:
    return name.partition(" on ")[0]


@dataclass(frozen=True)
class Seen:
    """One side of a difference. `text` is the differing value, the printed line, or the error."""

    location: Location | None = None
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    text: str = ""


@dataclass(frozen=True)
class Cause:
    """A named difference that the old code relied on, at a line of the before side."""

    name: str
    location: Location
    remedy: str = ""  # the command that mends it, or that none does


@dataclass(frozen=True)
class Difference:
    """`step` counts from 1: the optimiser step under way, or else the backward pass. `error` is absolute."""

    kind: str
    summary: str
    step: int | None
    first: Seen
    second: Seen
    name: str = ""
    error: float | None = None
    defined: Location | None = None  # the module's `forward`, on the first side
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class Curve:
    """Measured values by step. With a `span` above 1, only the extremes of each so many steps were kept."""

    steps: tuple[int, ...]
    values: tuple[float, ...]
    span: int = 1


@dataclass(frozen=True)
class History:
    """`errors` are the largest absolute ones. `in_step`: each step started from the first side's parameters."""

    first_loss: Curve
    second_loss: Curve
    errors: dict[str, Curve]
    in_step: bool = False


@dataclass(frozen=True)
class Unread:
    """A written file that is not known to be the same on both sides."""

    name: str
    reason: str


@dataclass(frozen=True)
class Comparison:
    """Two runs of one command, such as before and after on the CPU."""

    command: str
    first: str
    second: str
    result: Result
    reason: str = ""
    values: int = 0
    printed: int = 0
    steps: int = 0
    difference: Difference | None = None
    stderr: str = ""  # of the run that failed
    notes: tuple[str, ...] = ()
    history: History | None = None
    files: int = 0
    unread: tuple[Unread, ...] = ()
    graphs: tuple["Place", ...] = ()  # modules that build a graph where `volatile` kept it away


@dataclass(frozen=True)
class Hazard:
    name: str
    location: Location
    side: str
    message: str
    advice: str


@dataclass(frozen=True)
class Coverage:
    edited: int
    missed: tuple[Location, ...]

    @property
    def executed(self) -> int:
        return self.edited - len(self.missed)


@dataclass(frozen=True)
class Place:
    """A function, a rule or an operation, at a line of the after side."""

    name: str
    location: Location

    def __str__(self) -> str:
        return f"{self.name} ({self.location})"


@dataclass(frozen=True)
class Scope:
    """What a verdict leaves out. `statements` are those of the files that use torch or were edited."""

    statements: int = 0
    executed: int = 0
    functions_not_run: tuple[Place, ...] = ()
    undecided: tuple[Place, ...] | None = None  # in code that did not run; `None` if they were not looked for
    files_not_compared: tuple[Unread, ...] = ()
    same_libraries: tuple[str, ...] = ()  # today's on both sides
    ties: tuple[Place, ...] = ()  # that today's kernel broke on both sides
    identical: bool = False  # the code of the two sides


@dataclass(frozen=True)
class Verdict:
    """`devices` says whether the program ran on each, and if not, why. It has "simulated" only if that was tried."""

    before: str
    before_runtime: str
    after: str
    after_runtime: str
    devices: dict[str, str]
    comparisons: tuple[Comparison, ...]
    coverage: Coverage
    hazards: tuple[Hazard, ...]
    files: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict, repr=False)  # the code, by side and path
    outside: tuple[str, ...] = ()  # the paths outside the project that the runs tried to write
    is_confined: bool = True
    self_check: SelfCheck | None = None  # of the legacy runtime, on a torch that was not tested
    scope: Scope = Scope()

    @property
    def result(self) -> Result:
        results = {comparison.result for comparison in self.comparisons} or {Result.NOT_COMPARED}
        worst_first = (Result.DIFFERENT, Result.NOISY, Result.NOT_COMPARED, Result.EQUIVALENT)
        return next(result for result in worst_first if result in results)

    @property
    def exit_code(self) -> int:
        return {Result.EQUIVALENT: 0, Result.DIFFERENT: 1}.get(self.result, 2)
