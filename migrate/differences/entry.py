"""The kinds of difference. All but `Behaviour` are data, from which the edit and the old behaviour follow."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(frozen=True, kw_only=True)
class Entry:
    """`name` is the old dotted name, or a few words for a `Behaviour`. It is unique within its library."""

    outcome: ClassVar[str] = "rewritten"

    name: str
    rule: str  # as `--select` and the trace know it
    changed_in: str  # the first version of the library that differs. The old behaviour holds up to there
    link: str  # to the upstream change
    example: str  # a whole program that gives `r` a value that JSON can hold
    eras: tuple[str, ...] = ("0.3", "0.4")  # the releases of PyTorch whose time had the old behaviour
    needs_run: bool = False  # the example is mended only with a trace
    is_recorded: bool = True  # False where the old library cannot be run. By its source, the example then gives True
    covers: tuple[str, ...] = ()  # rows of the library's table, besides that of its own key. `*` is a wildcard

    @property
    def key(self) -> str:
        return self.name


@dataclass(frozen=True, kw_only=True)
class Renamed(Entry):
    """The same thing or module under another dotted name, or as a builtin."""

    new: str


@dataclass(frozen=True, kw_only=True)
class Deprecated(Renamed):
    """The old name still works, so `run` leaves it alone."""


@dataclass(frozen=True, kw_only=True)
class RenamedMethod(Entry):
    """`name` is `module.Class.method`. The source seldom shows the class, so no other may still have such a method."""

    new: str  # only the last name


@dataclass(frozen=True, kw_only=True)
class Inlined(Entry):
    """A value that is now written out, such as `(str, bytes)`."""

    expression: str
    modules: tuple[str, ...] = ()  # that the expression names


@dataclass(frozen=True, kw_only=True)
class Replaced(Entry):
    """A function that is written into the project. `helper` is `module.function` under `helpers/`."""

    helper: str


@dataclass(frozen=True, kw_only=True)
class Removed(Entry):
    """A name or module for which no edit gives the old behaviour."""

    outcome = "reported"

    advice: str


@dataclass(frozen=True, kw_only=True)
class RenamedKeyword(Entry):
    old: str
    new: str

    @property
    def key(self) -> str:
        return f"{self.name}({self.old}=)"


@dataclass(frozen=True, kw_only=True)
class TensorKeyword(Entry):
    """A keyword of torch's operations: `"sum"` is the method and the function, and `"F.relu"` a functional."""

    operations: tuple[str, ...]
    old: str
    new: str


@dataclass(frozen=True, kw_only=True)
class ChangedDefault(Entry):
    """An argument whose default changed or is gone. `was` is an expression for the old one."""

    keyword: str
    position: int | None
    was: str
    modules: tuple[str, ...] = ()  # that `was` names
    remark: str = ""  # what a finding says, if there is more to say than what the default was

    @property
    def key(self) -> str:
        return f"{self.name}({self.keyword}=)"


@dataclass(frozen=True, kw_only=True)
class MovedArguments(Entry):
    """What was passed by position, from `position` on, must now be passed as these `keywords`."""

    position: int
    keywords: tuple[str, ...]

    @property
    def key(self) -> str:
        return f"{self.name}(...)"


@dataclass(frozen=True, kw_only=True)
class Behaviour(Entry):
    """It has code of its own, in its rule and in the runtime."""


@dataclass(frozen=True, kw_only=True)
class StandIn(Behaviour):
    """Helpers take the place of functions, classes or methods, but only where its rule or a run shows the need.

    `name` is the sentence that the trace and the finding give.
    """

    helpers: Mapping[str, str] = field(hash=False)  # `module.function` under `helpers/`, by the last name replaced


@dataclass(frozen=True, kw_only=True)
class ReportedBehaviour(Behaviour):
    outcome = "reported"


@dataclass(frozen=True)
class Library:
    name: str
    package: str  # as it is imported
    old_version: str
    entries: tuple[Entry, ...]
    compared: tuple[str, ...] = ()  # the modules that its table is made from
    # Rows of the table that have no entry, by the rule that has its own code for them, or by why they do not matter:
    rewritten_by: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    reported_by: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    without_effect: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
