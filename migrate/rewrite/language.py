"""What the passes need from the rules of one language."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Edit
from migrate.rewrite.rule import Proposed, Rule
from migrate.sources.source import Source


class Language(Protocol):
    @property
    def rules(self) -> Sequence[Rule]: ...

    @property
    def reads_its_output(self) -> bool:
        """Whether old and new code are told apart by their spelling, so that every rule has its say in every pass."""

    def propose(self, sources: Sequence[Source], is_first_pass: bool) -> list[Proposed]: ...

    def tidy(self) -> list[Proposed]:
        """What the rules that tidy propose for the sources of the latest pass."""

    def finish(self, drafts: Sequence[Draft]) -> dict[Draft, list[Edit]]:
        """The edits that clear up after all others."""

    def evidence(self, proposed: Proposed) -> str:
        """Of a proposal of the latest pass."""

    def needed_by(self, source: Source, edits: Sequence[Edit]) -> Iterable[Edit]:
        """The imports and helpers that must be added with these edits."""

    def checked(self, before: Source, text: str) -> Source:
        """The rewritten file, parsed. Raises `Unsafe`."""
