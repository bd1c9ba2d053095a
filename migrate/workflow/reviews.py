"""Keep a review open until a person changes its statement or silences it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from migrate.project.detect import VERSION_FINDING
from migrate.project.idioms import OLD_SIGNS, idioms_in
from migrate.project.past import Past
from migrate.project.record import OpenReview
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status
from migrate.sources.versions import Version

_SILENCER = re.compile(r"(?:#|//|/\*)\s*torch-migrate:\s*ignore\b(?:\s*\[([^\]]*)\])?")


def opened(finding: Finding, version: Version, line: int) -> OpenReview:
    statement = version.statement(line)
    return OpenReview(
        finding.rule, line, statement, finding.message, finding.likely_edit, finding.evidence, finding.from_run
    )


def still_open(reviews: Iterable[OpenReview], version: Version) -> list[OpenReview]:
    """With their lines in this version."""
    found = ((review, version.find(review.statement, review.line)) for review in reviews)
    return [
        replace(review, line=review.line if review.line in lines else lines.start)
        for review, lines in found
        if lines and not _is_silenced(review.rule, version, lines)
    ]


def as_finding(review: OpenReview, path: Path, version: Version, line: int) -> Finding:
    at = version.place(line)
    what = review.rule, Status.REVIEW, review.message, at.text, review.likely_edit
    return Finding(path, at.line, at.column, *what, review.from_run, at.cell, review.evidence)


def recorded(past: Past, path: Path) -> Iterator[Finding]:
    if reviews := past.entries[path].reviews:
        now = Version(path, past.now(path))
        yield from (as_finding(review, path, now, review.line) for review in still_open(reviews, now))


def old_code_added(past: Past, path: Path) -> Iterator[Finding]:
    """What a person adds to a migrated file is taken for today's code, which a merge or a paste may not be."""
    now = Version(path, past.now(path)) if past.is_edited(path) else None
    idioms = [idiom for idiom in idioms_in(now.source) if idiom.sign in OLD_SIGNS] if now and now.source else []
    if not (now and idioms):
        return
    known = Version(path, past.result(path) or past.original(path) or past.now(path))
    for idiom in idioms:
        statement = now.statement(idiom.line)
        if not known.find(statement, idiom.line):
            message = (
                f"`{idiom.text}` is old code that came after this file was migrated, and is not rewritten. "
                "Port it by hand, or run `torch-migrate undo` on the file and apply again"
            )
            for review in still_open([OpenReview(VERSION_FINDING, idiom.line, statement, message)], now):
                yield as_finding(review, path, now, review.line)


def _is_silenced(rule: str, version: Version, lines: range) -> bool:
    silencers = filter(None, (_SILENCER.search(version.lines[line - 1]) for line in lines))
    return any(found[1] is None or rule in re.split(r"[,\s]+", found[1]) for found in silencers)
