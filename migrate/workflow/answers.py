"""A person's answers, on their way into the record and out of it."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from migrate.project import pins, requirements
from migrate.project.record import Answer, Entry
from migrate.rewrite.choices import Chooser, Decisions
from migrate.rewrite.findings import PYTHON_2_SYNTAX
from migrate.rewrite.rule import Status


def recalled(entries: Mapping[Path, Entry], choose: Chooser | None) -> Decisions | None:
    """A person is asked again about what they declined, and not about what has been done."""
    if not choose and not any(entry.answers for entry in entries.values()):
        return None
    decisions = Decisions(choose)
    for path, entry in entries.items():
        decisions.answers |= {
            (path, line, rule, Status.FIXED): True for rule in entry.edits for line in entry.edits[rule]
        }
        if _rule_of_whole(path) in entry.edits:
            decisions.conversions[path] = True
        for line, rule, is_yes in entry.answers:
            if is_yes:
                decisions.answers[path, line, rule, Status.REVIEW] = True
            elif not choose and line:
                decisions.answers[path, line, rule, Status.FIXED] = False
            elif not choose:
                decisions.conversions[path] = False
    return decisions


def given(decisions: Decisions | None) -> dict[Path, list[Answer]]:
    """Those that make a difference."""
    found = defaultdict(list)
    if decisions:
        for (path, line, rule, status), is_yes in sorted(decisions.answers.items()):
            if is_yes == (status is Status.REVIEW):
                found[path].append(Answer(line, rule, is_yes))
        for path in (path for path, is_yes in decisions.conversions.items() if not is_yes):
            found[path].append(Answer(0, _rule_of_whole(path), False))
    return found


def _rule_of_whole(path: Path) -> str:
    """The rule about which a person is asked once for the whole file."""
    return pins.RULE if requirements.is_requirements(path) else PYTHON_2_SYNTAX
