"""Rewrite files of one language in memory. The first pass decides what is done; later ones make edits that overlapped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from migrate.rewrite.choices import Decisions, Key, key_of
from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Composed, Composition, Edit
from migrate.rewrite.findings import conversions, finding_of, tidy
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.proposals import FAULT
from migrate.rewrite.restraints import Restraints
from migrate.rewrite.rule import Proposal, Proposed, Rule, Status
from migrate.rewrite.safety import Unsafe
from migrate.sources.source import Source

MOST_PASSES = 8
_OUR_BUG = "This is a bug in torch-migrate"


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
        proposed = _within_reach(proposed, drafts)
        if restraints:
            proposed = restraints.on(proposed, drafts)
        if decisions:
            proposed = decisions.on_proposals(proposed, drafts, language, number == 1)
        needed = _without_clashes(each.proposal for each in proposed if not each.can_wait)
        composed, made = _compose(language, needed, drafts)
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
        tidying = language.tidy() if is_last else []
        result.findings += [
            _failure(drafts[each.source.path], each) for each in tidying if FAULT in each.proposal.message
        ]
        if offered := _allowed(tidying, language, drafts, decisions, restraints):
            tidied, composed = _with_tidying(language, needed, made, offered, drafts)
            result.findings += [finding_of(drafts[each.source.path], each, "") for each in tidied]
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
            draft.now = language.checked(draft.original, step.text)
            draft.steps.append(step)
        except Unsafe as error:
            yield Problem(draft.original.path, 1, f"left unchanged: {error}. {_OUR_BUG}")
            draft.abandon()


def _unmade(fix: Finding) -> Finding:
    return replace(
        fix, status=Status.REVIEW, message=f"{fix.message}; not rewritten, because another edit is in its way"
    )


def _is_made(proposed: Proposed, made: set[Edit]) -> bool:
    return proposed.proposal.status is Status.FIXED and not made.isdisjoint(proposed.proposal.edits)


def _within_reach(proposed: Sequence[Proposed], drafts: dict[Path, Draft]) -> list[Proposed]:
    """Those for files that can be edited. Half of what must go together is not made."""
    closed = {draft.now for draft in drafts.values() if not draft.is_editable}
    broken_ties = {tie for each in proposed if each.source in closed for tie in each.proposal.ties}
    found = []
    for each in (each for each in proposed if each.source not in closed):
        proposal = each.proposal
        if not broken_ties.isdisjoint(proposal.ties) or any(edit.source in closed for edit in proposal.edits):
            proposal = proposal.for_a_person("it goes with an edit to a file that is left as it is")
        found.append(replace(each, proposal=proposal))
    return found


def _failure(draft: Draft, proposed: Proposed) -> Finding:
    """A rule that tidies has failed, which leaves the code as right as it was."""
    return replace(finding_of(draft, proposed, ""), status=Status.NOTE)


def _allowed(
    tidying: list[Proposed],
    language: Language,
    drafts: dict[Path, Draft],
    decisions: Decisions | None,
    restraints: Restraints | None,
) -> list[Proposed]:
    """What an earlier pass wrote is meant as it stands. Nothing is lost without these edits, so none is reported."""

    def sure(some: Iterable[Proposed]) -> list[Proposed]:
        return [each for each in some if each.proposal.status is Status.FIXED]

    def is_the_authors(edit: Edit) -> bool:
        return edit.span.start == edit.span.end or not drafts[edit.source.path].is_new(edit.span.start)

    offered = sure(_within_reach([p for p in tidying if all(map(is_the_authors, p.proposal.edits))], drafts))
    if restraints:
        offered = sure(restraints.on(offered, drafts))
    return sure(decisions.on_proposals(offered, drafts, language, False)) if decisions else offered


def _with_tidying(
    language: Language, needed: list[Proposal], made: set[Edit], offered: list[Proposed], drafts: dict[Path, Draft]
) -> tuple[list[Proposed], dict[Draft, Composed]]:
    """A proposal that tidies is made whole or not at all, and drops no text that a needed edit wrote."""
    writing = [edit for edit in made if edit.parts]
    offered = [each for each in offered if made.issuperset(each.proposal.rests_on)]
    while True:
        fitting = _without_clashes((each.proposal for each in offered), needed)
        composed, now_made = _compose(language, [*needed, *fitting], drafts)
        lost = [edit for edit in writing if edit not in now_made]
        whole = {
            id(proposal)
            for proposal in fitting
            if all(edit in now_made or not edit.parts for edit in proposal.edits)
            and not now_made.isdisjoint(proposal.edits)
            and not any(edit.covers(other) for edit in proposal.edits for other in lost)
        }
        offered = [each for each in offered if id(each.proposal) in whole]
        if len(whole) == len(fitting):
            return offered, composed


def _outermost_headers(proposals: list[Proposal], taken: Sequence[Proposal]) -> list[Proposal]:
    """A line can be indented once in a pass, so a header inside another waits for the next."""
    spans = {edit: edit.nests for each in (*taken, *proposals) for edit in each.edits if edit.nests}
    first = {edit for each in taken for edit in each.edits if edit.nests}
    inner = {edit for edit in spans if edit not in first and any(edit.nests_across(other) for other in first)}
    reached: dict[Source, int] = defaultdict(int)
    for edit, span in sorted(spans.items(), key=lambda pair: (pair[1].start, -pair[1].end)):
        if span.start < reached[edit.source]:
            inner.add(edit)
        reached[edit.source] = max(reached[edit.source], span.end)
    return [each for each in proposals if not inner or inner.isdisjoint(each.edits)]


def _without_clashes(proposals: Iterable[Proposal], taken: Sequence[Proposal] = ()) -> list[Proposal]:
    """The fixes that clash with none that is `taken`, and with no earlier one."""
    nearby: dict[object, list[Edit]] = defaultdict(list)  # by kilobyte, since generated files have thousands of edits
    fixes, accepted = [each for each in proposals if each.status is Status.FIXED], []
    for proposal in (*taken, *_outermost_headers(fixes, taken)):
        placed = [
            ((edit.source, kilobyte), edit)
            for edit in proposal.edits
            for kilobyte in range(edit.span.start >> 10, (edit.span.end >> 10) + 1)
        ]
        if not any(edit.clashes(other) and edit != other for at, edit in placed for other in nearby[at]):
            accepted.append(proposal)
            for at, edit in placed:
                nearby[at].append(edit)
    return accepted[len(taken) :]


def _compose(
    language: Language, proposals: Iterable[Proposal], drafts: dict[Path, Draft]
) -> tuple[dict[Draft, Composed], set[Edit]]:
    """The new text of each file that changes, and the edits that show in it."""
    accepted: dict[Draft, list[Edit]] = defaultdict(list)
    for edit in (edit for proposal in proposals for edit in proposal.edits):
        accepted[drafts[edit.source.path]].append(edit)
    composed, made = {}, set()
    for draft, edits in accepted.items():
        composition = Composition(draft.now, [*language.needed_by(draft.now, edits), *edits])
        if (step := composition.whole()).text != draft.now.text:
            composed[draft] = step
            made |= composition.made
    return composed, made
