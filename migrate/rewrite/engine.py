"""Rewrite a project in memory, until another pass would change nothing."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrate.facts.inference import infer
from migrate.facts.observed import Observed
from migrate.release import Release
from migrate.rewrite.code import Project
from migrate.rewrite.dispatch import Dispatcher
from migrate.rewrite.edits import Composition, Edit
from migrate.rewrite.findings import finding_of, tidy
from migrate.rewrite.outcome import Finding, Problem
from migrate.rewrite.prelude import prelude
from migrate.rewrite.proposals import proposals
from migrate.rewrite.rule import Proposal, Rule, Status
from migrate.rewrite.safety import Unsafe, checked
from migrate.rewrite.unanswered import Proposed, unanswered
from migrate.sources import notebook
from migrate.sources.source import DEEPEST_NESTING, Source
from migrate.trace import FileTrace

MOST_PASSES = 6
PYTHON_2_SYNTAX = "python2-syntax"  # the rule for what was converted as the file was read


@dataclass
class Rewrite:
    changed: dict[Source, Source] = field(default_factory=dict)  # from the original to its last version
    findings: list[Finding] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    passes: int = 0


@contextmanager
def room_for_deep_trees() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 12 * DEEPEST_NESTING))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def rewrite(
    sources: Sequence[Source],
    root: Path,
    release: Release | None,
    rules: Sequence[Rule],
    traced: Mapping[Source, FileTrace] | None = None,
    unsettled: frozenset[tuple[Path, Rule]] = frozenset(),
) -> Rewrite:
    """Where a rule is `unsettled` in a file, its edits there are only offered."""
    rules = [rule for rule in rules if release in rule.releases]
    dispatcher = Dispatcher(rules)
    result, current = Rewrite(), {source: source for source in sources}
    refused: dict[Source, str] = {}

    def propose(observed: Observed | None = None) -> list[Proposed]:
        latest = list(current.values())
        project = Project(latest, infer(latest, root, release or Release.V0_4_1, observed), release)
        files = [project.files[now] for original, now in current.items() if original not in refused]
        proposed = [(code, rule, _unless_frozen(p)) for code in files for rule, p in proposals(code, dispatcher)]
        proposed = [(c, rule, _offered(p) if (c.source.path, rule) in unsettled else p) for c, rule, p in proposed]
        return [*proposed, *unanswered(files, rules, proposed)] if observed else proposed

    with room_for_deep_trees():
        while result.passes < MOST_PASSES:
            result.passes += 1
            originals = {now: original for original, now in current.items() if original not in refused}
            proposed = from_source = propose()
            if traced and result.passes == 1:  # edits move the positions that a trace speaks of
                proposed = propose(Observed(traced))
            texts, made = _compose([proposal for _, _, proposal in proposed], set(originals))
            static = {(rule, proposal.node, proposal.status) for _, rule, proposal in from_source}
            for code, rule, proposal in proposed:
                if not made.isdisjoint(proposal.edits) if proposal.status is Status.FIXED else result.passes == 1:
                    finding = finding_of(originals[code.source], code.source, rule, proposal)
                    result.findings.append(
                        replace(finding, from_run=(rule, proposal.node, proposal.status) not in static)
                    )
            if not texts:
                break
            if result.passes == MOST_PASSES:
                restless = {(code.source.path, rule) for code, rule, p in proposed if not made.isdisjoint(p.edits)}
                return rewrite(sources, root, release, rules, traced, unsettled | restless)
            for now, text in texts.items():
                try:
                    current[originals[now]] = checked(now, text)
                except Unsafe as error:
                    refused[originals[now]], current[originals[now]] = str(error), originals[now]
    converted = [source for source in sources if source.origin.converted_lines and source not in refused]
    result.changed = {old: now for old, now in current.items() if now is not old or old in converted}
    result.findings += [finding for source in converted for finding in _conversions(source)]
    result.problems = [
        Problem(s.path, 1, f"left unchanged: {why}. This is a bug in torch-migrate") for s, why in refused.items()
    ]
    by_path = {source.path: source for source in sources}
    result.findings = [_placed(by_path[f.path], f) for f in tidy(result.findings, {source.path for source in refused})]
    return result


def _offered(proposal: Proposal) -> Proposal:
    if proposal.status is not Status.FIXED:
        return proposal
    message = f"{proposal.message}; not rewritten, because this rule does not settle in this file"
    return replace(proposal, status=Status.REVIEW, message=message)


def _unless_frozen(proposal: Proposal) -> Proposal:
    """A notebook's magics stay as they are. Only their indentation may change."""
    for edit in proposal.edits if proposal.status is Status.FIXED else ():
        if edit.source.path.suffix == notebook.SUFFIX:
            line, column = edit.source.position(edit.span.start)
            text = edit.source.line(line)
            only_indents = edit.span.start == edit.span.end and not text[: column - 1].strip()
            if edit.source.origin.is_frozen(text) and not only_indents:
                return replace(proposal, status=Status.REVIEW, message=f"{proposal.message}; magics are never edited")
    return proposal


def _conversions(source: Source) -> Iterator[Finding]:
    for line in source.origin.converted_lines:
        text = source.line(line)
        column = len(text) - len(text.lstrip()) + 1
        yield Finding(source.path, line, column, PYTHON_2_SYNTAX, Status.FIXED, "this is Python 2's syntax", text)


def _placed(source: Source, finding: Finding) -> Finding:
    """From a position in the text that was analysed to one in the file as it was written."""
    if source.origin.written == source.text:
        return finding
    place = source.origin.place(finding.line, finding.column)
    return replace(finding, line=place.line, column=place.column, source_line=place.text, cell=place.cell)


def _compose(proposals: list[Proposal], editable: set[Source]) -> tuple[dict[Source, str], set[Edit]]:
    """The new text of each file that changes. A proposal that clashes with an earlier one waits for the next pass."""
    accepted: dict[Source, list[Edit]] = defaultdict(list)
    for proposal in proposals:
        if proposal.status is Status.FIXED and all(edit.source in editable for edit in proposal.edits):
            others = ((edit, other) for edit in proposal.edits for other in accepted[edit.source])
            if not any(edit.clashes(other) and edit != other for edit, other in others):
                for edit in proposal.edits:
                    accepted[edit.source].append(edit)
    texts, made = {}, set()
    for source, edits in accepted.items():
        composition = Composition(source, [*prelude(source, edits), *edits])
        if (text := composition.text()) != source.text:
            texts[source] = text
            made |= composition.made
    return texts, made
