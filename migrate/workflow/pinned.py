"""Migrate a project's requirements files."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from migrate.project import pins, requirements
from migrate.release import Release
from migrate.rewrite.choices import Decisions, Preview
from migrate.rewrite.rule import Status
from migrate.workflow.continuation import Continuation
from migrate.workflow.fresh import Fresh, Reading


def updated_pins(
    files: Sequence[Path],
    code: Iterable[Path],
    continuation: Continuation,
    default: Release | None,
    decisions: Decisions | None,
) -> Fresh:
    """Code that is not migrated, for want of a release, still needs its old libraries."""
    fresh = Fresh([], [], [])
    for path in files:
        if release := continuation.release_of(path, default):
            fresh.readings[path] = Reading(release, None, continuation.originals.get(path) or path.read_bytes())
    if not fresh.readings or all(rule.name != pins.RULE for rule in continuation.rules):
        return fresh
    imported = requirements.imported_by(
        file.read_bytes() for file in code if file.is_file() and os.access(file, os.R_OK)
    )
    for path, reading in fresh.readings.items():
        change, findings = requirements.update(path, reading.original, imported)
        texts = (content.decode(pins.encoding_of(content), "replace") for content in (change.before, change.after))
        edits = [finding for finding in findings if finding.status is Status.FIXED]
        if edits and (not decisions or decisions.on_file(edits, Preview(path, *texts))):
            fresh.changes.append(change)
            fresh.findings += findings
    return fresh
