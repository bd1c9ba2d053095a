"""What a migration comes to, whatever the language of a file."""

from dataclasses import dataclass
from pathlib import Path

from migrate.rewrite.rule import Status


@dataclass(frozen=True, order=True)
class Finding:
    """Its position is in the file as it was."""

    path: Path
    line: int
    column: int
    rule: str
    status: Status
    message: str
    source_line: str = ""
    likely_edit: str = ""
    from_run: bool = False  # the source alone would not have shown it
    cell: int | None = None  # in a notebook, where `line` counts within the cell
    evidence: str = ""  # what the operands were, such as "`value` was a float tensor [16]"
    original_line: str = ""  # if an earlier migration has made `source_line` of it
    modernises: bool = False  # an edit that the old numbers do not depend on


@dataclass(frozen=True, order=True)
class Problem:
    """A file that was left as it is."""

    path: Path
    line: int
    message: str


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes
    after: bytes


@dataclass(frozen=True)
class Hold:
    """The edits of `rule` on a line with this `text` are not made."""

    path: Path
    rule: str
    text: str  # without its indentation
    reason: str
