"""Rewrite files of one language in memory. The first pass decides what is done; later ones make edits that overlapped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrate.rewrite.choices import Decisions, Key, key_of
from migrate.rewrite.composing import compose, within_reach, without_clashes
from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Composed, Composition, Edit
from migrate.rewrite.findings import conversions, finding_of, tidy
from migrate.rewrite.language import Language
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.restraints import Restraints
from migrate.rewrite.rule import Proposed, Status
from migrate.rewrite.safety import Unsafe
from migrate.rewrite.tidying import Tidying
from migrate.sources.source import Source

MOST_PASSES = 8
_OUR_BUG = "This is a bug in torch-migrate"


@dataclass
class Rewrite:
    changed: dict[Source, Source] = field(default_factory=dict)  # from the original to its last version
    findings: list[Finding] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    undecided: list[Finding] = field(default_factory=list)
    helper_modules: dict[Path, dict[str, str]] = field(default_factory=dict)  # the text of each helper, by its name

    @property
    def changes(self) -> list[Change]:
        return [Change(old.path, old.origin.raw, old.origin.encode(new.text)) for old, new in self.changed.items()]


def run_passes(
    language: Language,
    sources: Sequence[Source],
    decisions: Decisions | None = None,
    restraints: Restraints | None = None,
) -> Rewrite:
    drafts = {source.path: Draft(source, source) for source in sources}
    result = Rewrite()
    if decisions:
        result.findings += decisions.on_conversions(drafts.values())
    waiting: dict[Key, Finding] = {}
    for number in range(1, MOST_PASSES + 1):
        proposed = language.propose([draft.now for draft in drafts.values()], number == 1)
        if number > 1:
            proposed = [p for p in proposed if language.reads_its_output or key_of(drafts[p.source.path], p) in waiting]
        proposed = within_reach(proposed, drafts)
        if restraints:
            proposed = restraints.on(proposed, drafts)
        if decisions:
            proposed = decisions.on_proposals(proposed, drafts, language, number == 1)
        needed = without_clashes(each.proposal for each in proposed if not each.can_wait)
        composed, made = compose(language, needed, drafts)
        # One that is no longer proposed was cured by the edit that it waited for, unless only the trace showed it.
        again = {key_of(drafts[each.source.path], each) for each in proposed}
        result.findings += [_unmade(found) for key, found in waiting.items() if found.from_run and key not in again]
        waiting = {}
        for each in proposed:
            draft, is_fix = drafts[each.source.path], each.proposal.status is Status.FIXED
            if is_fix and not _is_made(each, made):
                waiting[key_of(draft, each)] = finding_of(draft, each, language.evidence(each))
            elif is_fix or number == 1 or each.proposal.is_held_back:
                result.findings.append(finding_of(draft, each, language.evidence(each)))
        if decisions:
            decisions.made(each for each in proposed if _is_made(each, made))
        is_last = not ((composed or number == 1) and (waiting or language.reads_its_output))
        if is_last:
            tidied, advanced = Tidying(language, drafts, decisions, restraints).advance(needed, made)
            result.findings += tidied
            composed = {draft: step for draft, step in composed.items() if draft not in advanced}
        result.problems += _advance(language, composed)
        if is_last:
            break
    else:
        for draft in composed:
            result.problems.append(Problem(draft.original.path, 1, f"left unchanged: its edits never end. {_OUR_BUG}"))
            draft.abandon()
    result.findings += map(_unmade, waiting.values())
    last_edits = language.finish(list(drafts.values()))
    result.problems += _advance(language, {d: Composition(d.now, edits).whole() for d, edits in last_edits.items()})
    edited = [draft for draft in drafts.values() if draft.is_editable]
    result.changed = {d.original: d.now for d in edited if d.steps or d.original.origin.converted_lines}
    claimed = [f for f in result.findings if f.status is not Status.FIXED or drafts[f.path].is_editable]
    found = tidy([*claimed, *(finding for draft in edited for finding in conversions(draft.original))])
    result.findings = [finding for finding in found if finding.status is not Status.UNDECIDED]
    reviewed = {(f.path, f.cell, f.line) for f in result.findings if f.status is Status.REVIEW}
    result.undecided = [f for f in found if f.status is Status.UNDECIDED and (f.path, f.cell, f.line) not in reviewed]
    return result


def _advance(language: Language, composed: dict[Draft, Composed]) -> Iterator[Problem]:
    for draft, step in composed.items():
        try:
            draft.advance(step, language.checked(draft.original, step.text))
        except Unsafe as error:
            yield Problem(draft.original.path, 1, f"left unchanged: {error}. {_OUR_BUG}")
            draft.abandon()


def _unmade(fix: Finding) -> Finding:
    return replace(
        fix, status=Status.REVIEW, message=f"{fix.message}; not rewritten, because another edit is in its way"
    )


def _is_made(proposed: Proposed, made: set[Edit]) -> bool:
    return proposed.proposal.status is Status.FIXED and not made.isdisjoint(proposed.proposal.edits)
