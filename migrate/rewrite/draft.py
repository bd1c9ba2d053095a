"""A file on its way through the passes."""

from dataclasses import dataclass, field

from migrate.rewrite.edits import Composed
from migrate.sources.source import Source


@dataclass(eq=False)
class Draft:
    original: Source
    now: Source
    steps: list[Composed] = field(default_factory=list)
    is_editable: bool = True

    def place(self, node: object) -> tuple[int, int]:
        """The line and column in the original text of a node of the present one."""
        offset = self.now.span(node).start
        for step in reversed(self.steps):
            offset = step.offset_before(offset)
        return self.original.position(offset)

    def abandon(self) -> None:
        self.now, self.steps, self.is_editable = self.original, [], False
