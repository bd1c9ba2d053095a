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
        return self.position(self.now.span(node).start)

    def position(self, offset: int) -> tuple[int, int]:
        for step in reversed(self.steps):
            offset = step.offset_before(offset)
        return self.original.position(offset)

    def is_new(self, offset: int) -> bool:
        """Whether an edit wrote what stands at an offset of the present text."""
        for step in reversed(self.steps):
            if step.is_new(offset):
                return True
            offset = step.offset_before(offset)
        return False

    def advance(self, step: Composed, now: Source) -> None:
        self.steps.append(step)
        self.now = now

    def abandon(self) -> None:
        self.now, self.steps, self.is_editable = self.original, [], False
