"""What the port changed, line by line."""

import difflib
import re
import warnings
from functools import cached_property
from types import CodeType

from migrate.harness.places import Places, shared_places
from migrate.harness.rewording import Wording, messages, reworded
from migrate.harness.sides import Side
from migrate.harness.statements import Statement, statements
from migrate.harness.verdict import Location
from migrate.sources.pairing import paired

_TORCH = re.compile(rb"\b(?:import|from)\s[^\n#]*\btorch")


class Edits:
    def __init__(self, before: Side, after: Side) -> None:
        self.before, self.after = before, after
        self._changed = sorted(path for path, text in after.sources.items() if before.sources.get(path) != text)
        self._blocks = {
            path: difflib.SequenceMatcher(None, _lines(before, path), _lines(after, path), autojunk=False).get_opcodes()
            for path in self._changed
        }

    @cached_property
    def lines(self) -> dict[str, list[int]]:
        """The new or changed lines of the after side that hold code."""
        found = {}
        for path, blocks in self._blocks.items():
            changed = {line + 1 for tag, _, _, start, end in blocks if tag != "equal" for line in range(start, end)}
            found[path] = sorted(changed & _executable_lines(self.after.sources[path]))
        return {path: lines for path, lines in found.items() if lines}

    @cached_property
    def statements(self) -> dict[str, list[Statement]]:
        """Those of the after side's files that name torch or were edited."""
        sources = self.after.sources
        paths = sorted(path for path in sources if path in self.lines or _TORCH.search(sources[path]))
        return {path: statements(self.after.tree(path), _executable_lines(sources[path])) for path in paths}

    @cached_property
    def watched(self) -> dict[str, list[int]]:
        """The lines of which a verdict says whether they ran."""
        found = self.statements.items()
        return {path: sorted({*self.lines.get(path, ()), *(each.line for each in own)}) for path, own in found}

    def in_after(self, location: Location) -> tuple[Location, bool]:
        """Where a line of the before side went, and whether the port changed it."""
        for tag, start, end, new_start, new_end in self._blocks.get(location.file, ()):
            if start < location.line <= end:
                line = min(new_start + location.line - start, max(new_end, new_start + 1))
                if tag == "replace" and end - start != new_end - new_start:
                    line = self._most_alike(location, range(start, end), range(new_start, new_end)) or line
                return Location(location.file, line), tag != "equal"
        return location, location.file not in self.after.sources

    def _most_alike(self, location: Location, old: range, new: range) -> int | None:
        sides = ((self.before, old), (self.after, new))
        texts = (
            [line.decode(errors="replace") for line in _lines(side, location.file)[at.start : at.stop]]
            for side, at in sides
        )
        beside = dict(paired(*texts)).get(location.line - 1 - old.start)
        return None if beside is None else new.start + beside + 1

    @cached_property
    def wording(self) -> dict[str, Wording]:
        """By side."""
        paths = sorted({*self._changed, *self.before.sources.keys() - self.after.sources.keys()})
        return reworded(
            (messages(path, self.before.tree(path)), messages(path, self.after.tree(path))) for path in paths
        )

    @cached_property
    def places(self) -> dict[str, Places]:
        return shared_places(self.before, self.after)

    @property
    def are_none(self) -> bool:
        return self.before.sources == self.after.sources


def _lines(side: Side, path: str) -> list[bytes]:
    return [line.strip() for line in side.sources.get(path, b"").splitlines()]


def _executable_lines(source: bytes) -> set[int]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pending = [compile(source, "<project>", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set(range(1, len(source.splitlines()) + 1))  # it cannot run, so none of it will count as executed
    lines = set()
    while pending:
        code = pending.pop()
        lines |= {line for _, _, line in code.co_lines() if line}
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return lines
