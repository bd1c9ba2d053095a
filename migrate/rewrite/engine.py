"""Rewrite a project's Python files and notebooks in memory."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.facts import Facts
from migrate.facts.inference import infer
from migrate.facts.memo import forget_project
from migrate.facts.observed import Observed
from migrate.facts.order import in_canonical_order
from migrate.release import Release
from migrate.rewrite.assumptions import without_assumed_edits
from migrate.rewrite.choices import Decisions
from migrate.rewrite.code import Code, Project
from migrate.rewrite.dispatch import Dispatcher
from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Edit
from migrate.rewrite.evidence import evidence
from migrate.rewrite.finishing import finishing_edits
from migrate.rewrite.finishing.imports import Imports
from migrate.rewrite.finishing.sharing import Sharing
from migrate.rewrite.passes import Rewrite, run_passes
from migrate.rewrite.prelude import prelude
from migrate.rewrite.proposals import proposals
from migrate.rewrite.restraints import Restraints
from migrate.rewrite.rule import Proposed, Rule, Status
from migrate.rewrite.safety import checked
from migrate.rewrite.surroundings import Surroundings
from migrate.rewrite.unanswered import unanswered
from migrate.sources.source import DEEPEST_NESTING, Source
from migrate.system import garbage

if TYPE_CHECKING:
    from migrate.trace import FileTrace


def rewrite(
    sources: Sequence[Source],
    root: Path,
    release: Release | None,
    rules: Sequence[Rule],
    traced: "Mapping[Source, FileTrace] | None" = None,
    decisions: Decisions | None = None,
    nearby: bytes = b"",
    restraints: Restraints | None = None,
    surroundings: Surroundings | None = None,
    minimal: bool = False,
) -> Rewrite:
    language = Python(root, release, rules, traced, nearby, surroundings or Surroundings(), minimal)
    with _room_for_deep_trees():
        result = run_passes(language, sources, decisions, restraints)
    result.helper_modules = language.helper_modules
    return result


class Python:
    reads_its_output = False

    def __init__(
        self,
        root: Path,
        release: Release | None,
        rules: Sequence[Rule],
        traced: "Mapping[Source, FileTrace] | None",
        nearby: bytes,
        surroundings: Surroundings,
        minimal: bool,
    ) -> None:
        self._root, self._release, self._traced, self._nearby = root, release, traced, nearby
        self._surroundings, self.rules, self._minimal = surroundings, rules, minimal
        self.helper_modules: dict[Path, dict[str, str]] = {}
        self._dispatcher, self._tidier = (
            Dispatcher([rule for rule in rules if release in rule.releases and rule.tidies is tidies])
            for tidies in (False, True)
        )
        self._files: dict[Source, Code] = {}  # of the latest pass

    def propose(self, sources: Sequence[Source], is_first_pass: bool) -> list[Proposed]:
        from_source = self._propose(sources)
        if not self._traced or not is_first_pass:  # edits move the positions that a trace speaks of
            return from_source
        proposed = self._propose(sources, Observed(self._traced))
        proposed = [each for each in proposed if not self._is_settled_by_the_run(each)]
        answers = [each for each in proposed if each.proposal.status is not Status.UNDECIDED]
        proposed += unanswered(self._files, self.rules, answers)
        static, seen = ({_identity(each) for each in some} for some in (from_source, proposed))
        # A run shows what can happen, not all that can. The source's own edits follow, if they are still called for.
        others = [each for each in from_source if each.proposal.status is Status.FIXED and _identity(each) not in seen]
        found = [replace(each, from_run=_identity(each) not in static) for each in proposed]
        return found + [replace(each, can_wait=True) for each in others]

    def _is_settled_by_the_run(self, proposed: Proposed) -> bool:
        proposal = proposed.proposal
        return proposal.status is Status.UNDECIDED and self._files[proposed.source].facts.ran(proposal.node)

    def _propose(self, sources: Sequence[Source], observed: Observed | None = None) -> list[Proposed]:
        unobserved = next((code.facts for code in self._files.values() if observed), None)
        self._files = {}
        forget_project()
        garbage.collect_if_much()

        def read(may_guess: bool) -> dict[Source, Code]:
            facts = infer(sources, self._root, self._release or Release.V0_4_1, observed, may_guess)
            return self._read(in_canonical_order(sources), facts, unobserved)

        def ask(files: dict[Source, Code], some: Iterable[Source]) -> list[Proposed]:
            found = (each for source in some for each in proposals(files[source], self._dispatcher))
            return [each for each in found if not (self._minimal and each.proposal.is_optional)]

        self._files = read(may_guess=True)
        return without_assumed_edits(
            ask(self._files, sources), self._files, lambda some: ask(read(may_guess=False), some)
        )

    def _read(self, sources: Sequence[Source], facts: Facts, unobserved: Facts | None) -> dict[Source, Code]:
        return Project(sources, facts, self._release, self._nearby, unobserved, self._surroundings).files

    def tidy(self) -> list[Proposed]:
        """They rest on the source alone, and share the editors, which know what the other edits do."""
        files = self._files
        if (project := next((code.project for code in files.values()), None)) and project.facts.has_trace:
            files = self._read(list(files), project.unobserved, None)
            for source, code in files.items():
                code.edit = self._files[source].edit
        return [each for code in files.values() for each in proposals(code, self._tidier)]

    def finish(self, drafts: Sequence[Draft]) -> dict[Draft, list[Edit]]:
        sharing = Sharing(drafts, self._root, self._surroundings)
        self.helper_modules, tidies = sharing.modules, any(rule.tidies for rule in self.rules)
        return finishing_edits(drafts, sharing, Imports(drafts, self._surroundings, tidies))

    def evidence(self, proposed: Proposed) -> str:
        return evidence(self._files[proposed.source], proposed.proposal)

    def needed_by(self, source: Source, edits: Sequence[Edit]) -> Iterable[Edit]:
        return prelude(source, edits)

    def checked(self, before: Source, text: str) -> Source:
        return checked(before, text)


def _identity(proposed: Proposed) -> object:
    return proposed.rule, proposed.proposal.node, proposed.proposal.status


@contextmanager
def _room_for_deep_trees() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 12 * DEEPEST_NESTING))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
