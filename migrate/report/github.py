"""Annotations for GitHub Actions, as workflow commands. It shows only the first ten of a level."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from migrate.report.alerts import Level, Repository, alerts, failures
from migrate.report.text import plain
from migrate.workflow.migration import Migration

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict

COMMANDS = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "notice"}
IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
IN_PROPERTY = IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def workflow_commands(migration: Migration, written: bool, verdict: Verdict | None = None) -> Iterator[str]:
    """One line each. A message starts with its place, since the log shows nothing else of an annotation."""
    repository = Repository(migration)
    for failure in failures(migration, verdict):
        if failure.path is None:
            yield _command(Level.ERROR, failure.message, title="torch-migrate")
        else:
            name = repository.name(failure.path)
            message = f"{name}:{failure.line}: {failure.message}"
            yield _command(Level.ERROR, message, title="torch-migrate", file=name, line=failure.line)
    for alert in alerts(migration, repository, written):
        name, rule = repository.name(alert.finding.path), alert.finding.rule
        message = f"{name}:{alert.line}:{alert.column}: [{rule}] {alert.message}"
        yield _command(
            alert.level, message, title=f"torch-migrate ({rule})", file=name, line=alert.line, col=alert.column
        )


def _command(level: Level, message: str, **properties: object) -> str:
    listed = ",".join(f"{name}={plain(str(value).translate(IN_PROPERTY))}" for name, value in properties.items())
    return f"::{COMMANDS[level]} {listed}::{plain(message.translate(IN_DATA))}\n"
