"""Rewrite a project's C++ and CUDA files in memory, until another pass would change nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from migrate.native.code import NativeProject
from migrate.native.discover import torch_files
from migrate.native.includes import includes_for
from migrate.native.proposals import proposals
from migrate.native.rule import NativeRule
from migrate.native.source import NativeSource
from migrate.release import Release
from migrate.rewrite.edits import Composition, Edit
from migrate.rewrite.engine import MOST_PASSES
from migrate.rewrite.findings import finding_of, tidy
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.rule import Proposal, Rule, Status
from migrate.rewrite.safety import Unsafe
from migrate.sources.source import Unreadable


def rewrite_native(
    files: Sequence[Path], release: Release | None, rules: Sequence[Rule]
) -> tuple[list[Change], list[Finding], list[Problem]]:
    """Files in other languages may be among `files`: rules read them, to see how an extension is built."""
    chosen = [rule for rule in rules if isinstance(rule, NativeRule) and release in rule.releases]
    candidates, problems = torch_files(files if chosen else ())
    originals = {}
    for path, candidate in candidates.items():
        try:
            originals[path] = NativeSource.decode(path, candidate.raw)
        except Unreadable as error:
            problems.append(Problem(path, error.line, str(error)))
    current, unsettled = dict(originals), list(originals)
    findings: list[Finding] = []
    for number in range(1, MOST_PASSES + 1):
        project = NativeProject(list(current.values()), candidates, release, files)
        before = dict(current)
        for path in list(unsettled):
            original, now = originals[path], current[path]
            proposed = list(proposals(project.files[path], chosen))
            text, made = _compose(now, (proposal for _, proposal in proposed))
            for rule, proposal in proposed:
                if not made.isdisjoint(proposal.edits) if proposal.status is Status.FIXED else number == 1:
                    findings.append(finding_of(original, now, rule, proposal, autojunk=True))
            try:
                if text != now.text:
                    current[path] = _checked(now, text, number)
            except Unsafe as error:
                problems.append(Problem(path, 1, f"left unchanged: {error}. This is a bug in torch-migrate"))
                findings = [found for found in findings if found.path != path or found.status is not Status.FIXED]
                current[path] = original
                unsettled.remove(path)
        if current == before:
            break
    changes = [
        Change(path, candidates[path].raw, now.text.encode(now.encoding))
        for path, now in current.items()
        if now is not originals[path]
    ]
    return changes, tidy(findings, refused=set()), sorted(problems)


def _compose(source: NativeSource, proposed: Iterable[Proposal]) -> tuple[str, set[Edit]]:
    """A proposal that clashes with an earlier one waits for the next pass."""
    accepted: list[Edit] = []
    nearby: dict[int, list[Edit]] = defaultdict(list)  # by kilobyte, since generated files have thousands of edits
    for proposal in (proposal for proposal in proposed if proposal.status is Status.FIXED):
        placed = [
            (at, edit) for edit in proposal.edits for at in range(edit.span.start >> 10, (edit.span.end >> 10) + 1)
        ]
        if not any(edit.clashes(other) and edit != other for at, edit in placed for other in nearby[at]):
            accepted += proposal.edits
            for at, edit in placed:
                nearby[at].append(edit)
    composition = Composition(source, [*includes_for(source, accepted), *accepted])
    return composition.text(), composition.made


def _checked(before: NativeSource, text: str, number: int) -> NativeSource:
    if number == MOST_PASSES:
        raise Unsafe("the codemods keep changing it")
    try:
        after = NativeSource(before.path, text, before.encoding)
    except Unreadable as error:
        raise Unsafe(f"the rewritten file would not parse ({error})") from None
    if after.syntax.errors > before.syntax.errors:
        raise Unsafe("the rewritten file would parse worse than the original")
    old, new = (Counter(node.text.rstrip() for node in source.of_type("comment")) for source in (before, after))
    if lost := old - new:
        raise Unsafe(f"a comment would be lost ({next(iter(lost))})")
    return after
