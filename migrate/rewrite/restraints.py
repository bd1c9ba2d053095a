"""Edits that a rule is sure of, and that are only offered all the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from migrate.rewrite.draft import Draft
from migrate.rewrite.outcome import Hold
from migrate.rewrite.readings import Doubt
from migrate.rewrite.rule import Proposed, Status


@dataclass(frozen=True)
class Restraints:
    holds: Sequence[Hold]  # these broke a run
    doubts: Mapping[Path, Doubt]  # these files may not be of the release that the rules take them for

    def on(self, proposed: list[Proposed], drafts: Mapping[Path, Draft]) -> list[Proposed]:
        doubted = _with_linked(proposed, {each: why for each in proposed if (why := self._doubt(each))})
        held = _with_linked(proposed, {each: why for each in proposed if (why := self._hold(each, drafts))})
        proposed = [replace(p, proposal=p.proposal.for_a_person(held[p])) if p in held else p for p in proposed]
        return [_in_doubt(p, doubted[p]) if p in doubted else p for p in proposed]

    def _doubt(self, proposed: Proposed) -> str:
        doubt = self.doubts.get(proposed.source.path)
        is_doubtful = doubt and proposed.proposal.status is Status.FIXED and not doubt.allows(proposed.rule)
        return doubt.reason if doubt and is_doubtful else ""

    def _hold(self, proposed: Proposed, drafts: Mapping[Path, Draft]) -> str:
        for hold in self.holds:
            if (hold.path, hold.rule) == (proposed.source.path, proposed.rule.name):
                draft = drafts[hold.path]
                if draft.original.origin.place(*draft.place(proposed.proposal.node)).text.strip() == hold.text:
                    return hold.reason
        return ""


def _in_doubt(proposed: Proposed, reason: str) -> Proposed:
    """What is worth no more than a note where it cannot be mended does not become a review at each place."""
    held = proposed.proposal.held_back(reason)
    return replace(
        proposed, proposal=replace(held, status=Status.NOTE, edits=()) if proposed.rule.is_only_noted else held
    )


def _with_linked(proposed: Sequence[Proposed], reasons: dict[Proposed, str]) -> dict[Proposed, str]:
    """What must go together with an edit that is not made is not made either."""
    linked = {link: reason for each, reason in reasons.items() for link in (*each.proposal.ties, *each.proposal.edits)}
    for each in proposed if linked else ():
        if reason := next((linked[link] for link in (*each.proposal.ties, *each.proposal.edits) if link in linked), ""):
            reasons.setdefault(each, reason)
    return reasons
