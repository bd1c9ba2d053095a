"""Let a person decide which edits are made, and hold to that through every pass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from migrate.rewrite.draft import Draft
from migrate.rewrite.edits import Composition, Edit
from migrate.rewrite.findings import conversions, finding_of
from migrate.rewrite.language import Language
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Proposed, Status
from migrate.sources.source import Source


class Preview(NamedTuple):
    path: Path
    before: str
    after: str


@dataclass(frozen=True)
class Choice:
    """Edits of one rule that are made together or not at all. Those of a `review` are only likely to be right."""

    findings: Sequence[Finding]
    previews: Sequence[Preview]

    @property
    def rule(self) -> str:
        return self.findings[0].rule

    @property
    def is_sure(self) -> bool:
        return all(finding.status is Status.FIXED for finding in self.findings)


Chooser = Callable[[Sequence[Choice]], Iterable[bool]]
Key = tuple[Path, int, str, Status]  # a line of the original, which stays the same from pass to pass, and a rule


@dataclass
class Decisions:
    """With nobody to `choose`, what has no answer yet is done as it would be without any."""

    choose: Chooser | None
    answers: dict[Key, bool] = field(default_factory=dict)
    conversions: dict[Path, bool] = field(default_factory=dict)
    _taken: dict[Proposed, Key] = field(default_factory=dict)  # likely edits that go into this pass
    _spent: set[Key] = field(default_factory=set)  # a review can outlive its edit, which must not be made twice

    def anew(self) -> Decisions:
        """For passes that begin again from the original files."""
        return Decisions(self.choose, self.answers, self.conversions)

    def on_conversions(self, drafts: Iterable[Draft]) -> list[Finding]:
        """No other edit can be made to a file that keeps Python 2's syntax. Gives a finding for each of those."""
        old = {draft: list(conversions(draft.original)) for draft in drafts if draft.original.origin.converted_lines}
        new = [draft for draft in old if draft.original.path not in self.conversions]
        if self.choose:
            choices = [Choice(old[draft][:1], [_conversion(draft.original)]) for draft in new]
            self.conversions.update(zip((draft.original.path for draft in new), self.choose(choices), strict=True))
        declined = [draft for draft in old if not self.conversions.get(draft.original.path, True)]
        for draft in declined:
            draft.abandon()
        message = "left as it is: you chose to keep its Python 2 syntax, so nothing else in it was migrated"
        return [replace(old[draft][0], status=Status.REVIEW, message=message) for draft in declined]

    def on_file(self, findings: Sequence[Finding], preview: Preview) -> bool:
        """For edits that are made to a whole file at once."""
        if self.choose and preview.path not in self.conversions:
            [self.conversions[preview.path]] = self.choose([Choice(findings, [preview])])
        return self.conversions.get(preview.path, True)

    def on_proposals(
        self, proposed: Sequence[Proposed], drafts: dict[Path, Draft], language: Language, is_first_pass: bool
    ) -> list[Proposed]:
        """The proposals, with a declined edit turned into a review and an accepted likely edit into a fix."""
        possible = (each for each in proposed if each.proposal.edits and not each.proposal.is_for_a_person)
        keys = {each: key_of(drafts[each.source.path], each) for each in possible}
        undecided = {
            each: key
            for each, key in keys.items()
            if key not in self.answers and (is_first_pass or each.proposal.status is Status.FIXED)
        }
        if self.choose:
            groups = _linked(undecided)
            answers = self.choose([_choice(group, drafts, language) for group in groups])
            for group, answer in zip(groups, answers, strict=True):
                self.answers.update({keys[each]: answer for each in group})
        return [self._decided(each, keys[each]) if each in keys else each for each in proposed]

    def made(self, proposed: Iterable[Proposed]) -> None:
        self._spent.update(self._taken[each] for each in proposed if each in self._taken)

    def _decided(self, proposed: Proposed, key: Key) -> Proposed:
        proposal, answer = proposed.proposal, self.answers.get(key)
        if proposal.status is Status.FIXED:
            return proposed if answer is not False else replace(proposed, proposal=proposal.held_back("you said no"))
        if not answer or key in self._spent:
            return proposed
        message = f"{proposal.message}; you took the likely edit"
        taken = replace(proposed, proposal=replace(proposal, status=Status.FIXED, message=message))
        self._taken[taken] = key
        return taken


def key_of(draft: Draft, proposed: Proposed) -> Key:
    return draft.original.path, draft.place(proposed.proposal.node)[0], proposed.rule.name, proposed.proposal.status


def _linked(keys: dict[Proposed, Key]) -> list[list[Proposed]]:
    """Proposals belong together if they have one key, a tie or an edit in common, at any remove."""
    holders: dict[object, list[Proposed]] = defaultdict(list)
    links = {each: (key, *each.proposal.ties, *each.proposal.edits) for each, key in keys.items()}
    for each in keys:
        for link in links[each]:
            holders[link].append(each)
    groups, seen = [], set()
    for first in keys:
        if first not in seen:
            seen.add(first)
            group = [first]
            for each in group:
                for other in (other for link in links[each] for other in holders.pop(link, ())):
                    if other not in seen:
                        seen.add(other)
                        group.append(other)
            groups.append(sorted(group, key=keys.__getitem__))
    return sorted(groups, key=lambda group: keys[group[0]])


def _choice(group: Sequence[Proposed], drafts: dict[Path, Draft], language: Language) -> Choice:
    edits: dict[Source, list[Edit]] = defaultdict(list)
    for edit in (edit for each in group for edit in each.proposal.edits):
        edits[edit.source].append(edit)
    previews = [
        Preview(source.path, source.text, Composition(source, [*language.needed_by(source, some), *some]).text())
        for source, some in edits.items()
    ]
    return Choice([finding_of(drafts[each.source.path], each, language.evidence(each)) for each in group], previews)


def _conversion(source: Source) -> Preview:
    lines = range(1, len(source.line_starts))
    converted = set(source.origin.converted_lines)
    before = (source.origin.place(line, 1).text if line in converted else source.line(line) for line in lines)
    return Preview(source.path, "\n".join(before), "\n".join(map(source.line, lines)))
