"""Choose the proposals that can be made together, and make them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Composed, Composition, Edit
from migrate.rewrite.language import Language
from migrate.rewrite.rule import Proposal, Proposed, Status
from migrate.sources.source import Source


def within_reach(proposed: Sequence[Proposed], drafts: dict[Path, Draft]) -> list[Proposed]:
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


def without_clashes(proposals: Iterable[Proposal], taken: Sequence[Proposal] = ()) -> list[Proposal]:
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


def compose(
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
