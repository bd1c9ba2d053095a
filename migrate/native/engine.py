"""Rewrite a project's C++ and CUDA files in memory."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from migrate.native.code import NativeProject
from migrate.native.discover import Candidate, torch_files
from migrate.native.includes import includes_for
from migrate.native.proposals import proposals
from migrate.native.rule import NativeRule
from migrate.native.source import NativeSource
from migrate.release import Release
from migrate.rewrite.choices import Decisions
from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Edit
from migrate.rewrite.outcome import Problem
from migrate.rewrite.passes import Rewrite, run_passes
from migrate.rewrite.rule import Proposed, Rule
from migrate.rewrite.safety import Unsafe
from migrate.sources.source import Source, Unreadable


def rewrite_native(
    files: Sequence[Path],
    release: Release | None,
    rules: Sequence[Rule],
    decisions: Decisions | None = None,
    given: Mapping[Path, bytes] | None = None,
) -> Rewrite:
    """Files in other languages may be among `files`: rules read them, to see how an extension is built."""
    chosen = [rule for rule in rules if isinstance(rule, NativeRule) and release in rule.releases]
    candidates, problems = torch_files(files if chosen else (), given)
    sources = []
    for path, candidate in candidates.items():
        try:
            sources.append(NativeSource.decode(path, candidate.raw))
        except Unreadable as error:
            problems.append(Problem(path, error.line, str(error)))
    result = run_passes(Native(chosen, candidates, release, files), sources, decisions)
    result.problems += problems
    return result


@dataclass
class Native:
    rules: Sequence[NativeRule]
    candidates: dict[Path, Candidate]
    release: Release | None
    files: Sequence[Path]
    reads_its_output = True

    def propose(self, sources: Sequence[Source], is_first_pass: bool) -> list[Proposed]:
        project = NativeProject(list(map(_native, sources)), self.candidates, self.release, self.files)
        return [Proposed(code.source, *each) for code in project.files.values() for each in proposals(code, self.rules)]

    def tidy(self) -> list[Proposed]:
        return []

    def finish(self, drafts: Sequence[Draft]) -> dict[Draft, list[Edit]]:
        return {}

    def evidence(self, proposed: Proposed) -> str:
        return ""  # these rules go by syntax, which the finding shows

    def needed_by(self, source: Source, edits: Sequence[Edit]) -> Iterable[Edit]:
        return includes_for(_native(source), edits)

    def checked(self, before: Source, text: str) -> Source:
        try:
            after = NativeSource(before.path, text, before.encoding)
        except Unreadable as error:
            raise Unsafe(f"the rewritten file would not parse ({error})") from None
        if after.syntax.errors > _native(before).syntax.errors:
            raise Unsafe("the rewritten file would parse worse than the original")
        if lost := _comments(_native(before)) - _comments(after):
            raise Unsafe(f"a comment would be lost ({next(iter(lost))})")
        return after


def _native(source: Source) -> NativeSource:
    assert isinstance(source, NativeSource)
    return source


def _comments(source: NativeSource) -> Counter[str]:
    return Counter(node.text.rstrip() for node in source.of_type("comment"))
