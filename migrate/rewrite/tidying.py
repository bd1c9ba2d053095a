"""Add the edits that only tidy to those of the last pass. Nothing is lost without them, so they always give way."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from migrate.rewrite.choices import Decisions
from migrate.rewrite.composing import compose, within_reach, without_clashes
from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Composed, Edit
from migrate.rewrite.findings import finding_of
from migrate.rewrite.language import Language
from migrate.rewrite.outcome import Finding
from migrate.rewrite.proposals import FAULT
from migrate.rewrite.restraints import Restraints
from migrate.rewrite.rule import Proposal, Proposed, Status
from migrate.rewrite.safety import Unsafe


@dataclass
class Tidying:
    language: Language
    drafts: dict[Path, Draft]
    decisions: Decisions | None
    restraints: Restraints | None

    def advance(self, needed: list[Proposal], made: set[Edit]) -> tuple[list[Finding], set[Draft]]:
        """Take the files that can be tidied through the last pass, with their `needed` edits. Gives those files too."""
        proposed = self.language.tidy()
        findings = [self._failure(each, "") for each in proposed if FAULT in each.proposal.message]
        offered = [each for each in self._allowed(proposed) if made.issuperset(each.proposal.rests_on)]
        chosen, composed = self._fitting(offered, needed, made) if offered else ([], {})
        advanced = set()
        for draft, step in composed.items():
            if own := [each for each in chosen if each.source is draft.now]:
                try:
                    tidied = self.language.checked(draft.original, step.text)
                except Unsafe as error:
                    findings.append(self._failure(own[0], f"{FAULT}, so this file was not modernised ({error})"))
                    continue
                findings += (finding_of(draft, each, "") for each in own)
                draft.advance(step, tidied)
                advanced.add(draft)
        return findings, advanced

    def _failure(self, proposed: Proposed, message: str) -> Finding:
        found = finding_of(self.drafts[proposed.source.path], proposed, "")
        return replace(found, status=Status.NOTE, message=message or found.message, modernises=False)

    def _allowed(self, proposed: list[Proposed]) -> list[Proposed]:
        offered = _sure(
            within_reach([p for p in proposed if all(map(self._is_the_authors, p.proposal.edits))], self.drafts)
        )
        if self.restraints:
            offered = _sure(self.restraints.on(offered, self.drafts))
        if self.decisions:
            offered = _sure(self.decisions.on_proposals(offered, self.drafts, self.language, False))
        return offered

    def _is_the_authors(self, edit: Edit) -> bool:
        """What an earlier pass wrote is meant as it stands."""
        return edit.span.start == edit.span.end or not self.drafts[edit.source.path].is_new(edit.span.start)

    def _fitting(
        self, offered: list[Proposed], needed: list[Proposal], made: set[Edit]
    ) -> tuple[list[Proposed], dict[Draft, Composed]]:
        """Each is made whole or not at all, and drops no text that a needed edit wrote."""
        writing = [edit for edit in made if edit.parts]
        offered = _with_right_margins(offered, needed)
        while offered:
            fitting = without_clashes((each.proposal for each in offered), needed)
            composed, now_made = compose(self.language, [*needed, *fitting], self.drafts)
            lost = [edit for edit in writing if edit not in now_made]
            whole = {id(proposal) for proposal in fitting if _is_whole(proposal, now_made, lost)}
            offered = [each for each in offered if id(each.proposal) in whole]
            if len(whole) == len(fitting):
                return ([], {}) if lost else (offered, composed)
        return [], {}


def _sure(proposed: Iterable[Proposed]) -> list[Proposed]:
    return [each for each in proposed if each.proposal.status is Status.FIXED]


def _is_whole(proposal: Proposal, made: set[Edit], lost: list[Edit]) -> bool:
    """A removal counts as made if its text went with another edit."""
    is_made = not made.isdisjoint(proposal.edits) and all(edit in made or not edit.parts for edit in proposal.edits)
    return is_made and not any(edit.covers(other) for edit in proposal.edits for other in lost)


def _with_right_margins(offered: list[Proposed], needed: list[Proposal]) -> list[Proposed]:
    """A new line has the margin of its neighbours as they were, so it cannot go among lines that move."""
    edits = [edit for proposal in (*needed, *(each.proposal for each in offered)) for edit in proposal.edits]
    blocks, lines = [edit for edit in edits if edit.nests], [edit for edit in edits if edit.adds_a_line]
    misplaced = {edit for line in lines for block in blocks if block.moves(line) for edit in (line, block)}
    return [each for each in offered if misplaced.isdisjoint(each.proposal.edits)]
