"""The report in SARIF 2.1.0, with what GitHub's code scanning requires of it."""

from __future__ import annotations

import json
import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from migrate.report.alerts import Alert, Failure, Repository, alerts, failures
from migrate.report.fingerprints import line_hashes
from migrate.report.reference import OWN_FINDINGS, fenced_examples
from migrate.rewrite.rule import Rule
from migrate.workflow.migration import Migration

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
ROOT = "%SRCROOT%"
LONGEST_DESCRIPTION = 1024  # GitHub's limit

Json = dict[str, Any]


def as_sarif(migration: Migration, rules: Sequence[Rule], written: bool, verdict: Verdict | None = None) -> str:
    repository = Repository(migration)
    found = alerts(migration, repository, written)
    lines = defaultdict(set)
    for alert in found:
        lines[alert.finding.path].add(alert.line)
    hashes = {path: line_hashes(repository.as_it_was(path), wanted) for path, wanted in lines.items()}
    notifications = [_notification(failure, repository) for failure in failures(migration, verdict)]
    descriptors = [_descriptor(rule) for rule in (*rules, *OWN_FINDINGS)]
    run = {
        "tool": {"driver": {"name": "torch-migrate", "version": version("torch-migrate"), "rules": descriptors}},
        "invocations": [{"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}],
        "originalUriBaseIds": {ROOT: {"uri": repository.root.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(alert, repository, hashes[alert.finding.path].get(alert.line)) for alert in found],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _descriptor(rule: Rule) -> Json:
    explained = _message(rule.why)
    if rule.before:
        explained["markdown"] = _without_placeholders(f"{rule.why}\n\n{fenced_examples(rule)}")
    return {
        "id": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(textwrap.shorten(rule.why, LONGEST_DESCRIPTION)),
        "help": explained,
    }


def _result(alert: Alert, repository: Repository, line_hash: str | None) -> Json:
    finding = alert.finding
    region = {"startLine": alert.line, "startColumn": alert.column, "endLine": alert.line}
    if alert.end_column:
        region["endColumn"] = alert.end_column
    return {
        "ruleId": finding.rule,
        "level": alert.level.name.lower(),
        "message": _message(alert.message),
        "locations": [_location(repository, finding.path, region)],
        "partialFingerprints": {"primaryLocationLineHash": line_hash} if line_hash else {},
        "properties": {"status": finding.status, "basis": "run" if finding.from_run else "source"},
    }


def _notification(failure: Failure, repository: Repository) -> Json:
    places = [_location(repository, failure.path, {"startLine": failure.line})] if failure.path else []
    return {"level": "error", "message": _message(failure.message), "locations": places}


def _location(repository: Repository, path: Path, region: Json) -> Json:
    artifact = {"uri": quote(os.fsencode(repository.name(path))), "uriBaseId": ROOT}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(text: str) -> Json:
    """SARIF would read `layers[i](0)` as a link."""
    return {"text": _without_placeholders(re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", text))}


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
