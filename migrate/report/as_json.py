"""The report for programs. Its fields are a promise: see docs/formats.md."""

import json
from typing import TYPE_CHECKING

from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status
from migrate.workflow.migration import Migration
from migrate.workflow.runs import Run

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict

FORMAT_VERSION = 1


def as_json(migration: Migration, with_diff: bool = False, verdict: "Verdict | None" = None) -> str:
    release, shown = migration.detection.release, migration.shown
    report = {
        "version": FORMAT_VERSION,
        "findings": [_finding(finding, migration) for finding in migration.findings],
        "undecided": [_finding(finding, migration) for finding in migration.undecided],
        "errors": [{"path": shown(p.path), "line": p.line, "message": p.message} for p in migration.problems],
        "from": release and release.value,
        "evidence": [
            {"path": shown(e.path), "cell": e.cell, "line": e.line, "text": e.text}
            for e in migration.detection.evidence
        ],
        "changed": [shown(change.path) for change in migration.changes],
        "summary": {"files": migration.files_read, **{status.value: migration.count(status) for status in Status}},
    }
    if migration.unreached is not None:
        report["runs"] = [_run(run) | {"devices": list(run.devices)} for run in migration.runs]
        report["results"] = [_run(run) for run in migration.results]
        report["outside"] = [str(path) for path in migration.outside]
        report["unreached"] = [shown(path) for path in migration.unreached]
        report["unreached_functions"] = [
            {"path": shown(each.path), "cell": each.cell, "line": each.line, "name": each.name}
            for each in migration.unreached_functions
        ]
    if verdict is not None:
        from migrate.report.verdict_json import verdict_document

        report["verify"] = verdict_document(verdict)
    if with_diff:
        from migrate.report.diff import unified_diff

        report["diff"] = unified_diff(migration).decode(errors="surrogateescape")
    return json.dumps(report, indent=2)


def _finding(finding: Finding, migration: Migration) -> dict[str, object]:
    return {
        "path": migration.shown(finding.path),
        "cell": finding.cell,
        "line": finding.line,
        "column": finding.column,
        "rule": finding.rule,
        "status": finding.status,
        "message": finding.message,
        "likely_edit": finding.likely_edit or None,
        "evidence": finding.evidence or None,
        "basis": "run" if finding.from_run else "source",
        "modernises": finding.modernises,
    }


def _run(run: Run) -> dict[str, object]:
    return {"command": run.command, "ending": run.ending, "status": run.outcome.status, "error": run.error}
