"""Say which command mends each cause that a verdict names, or that none does."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from migrate.harness.verdict import Cause, Comparison, Verdict
from migrate.project.past import Past
from migrate.release import Release
from migrate.rewrite import Rule


def with_remedies(verdict: Verdict, after: Path, release: Release | None, rules: Sequence[Rule]) -> Verdict:
    root = after.resolve()

    def remedy(cause: Cause, command: str) -> str:
        family = [rule for rule in rules if cause.name in rule.names]
        entry, file = Past.under([root]).entries.get(root / cause.location.file), cause.location.file
        by_hand = f"no command mends this; `torch-migrate explain {cause.name}` says what to change"
        if not release or not any(rule.after for rule in family):
            return by_hand
        if entry is None and verdict.files["before"].get(file) != verdict.files["after"].get(file):
            return by_hand  # apply would read a port by hand as old code
        has_more = any(rule.opt_in for rule in family) and cause.name not in getattr(entry, "edits", ())
        if entry and not has_more and (entry.traced or any(review.rule == cause.name for review in entry.reviews)):
            return by_hand
        words = ["torch-migrate", "apply", os.path.relpath(root), "--from", release.value]
        words += ["--select", cause.name] * (has_more or entry is not None)
        return f"to mend it: {shlex.join([*words, '--run', command])}"

    def completed(comparison: Comparison) -> Comparison:
        if not (difference := comparison.difference):
            return comparison
        causes = tuple(replace(cause, remedy=remedy(cause, comparison.command)) for cause in difference.causes)
        return replace(comparison, difference=replace(difference, causes=causes))

    return replace(verdict, comparisons=tuple(map(completed, verdict.comparisons)))
