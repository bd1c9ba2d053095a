"""The comparison of old and new libraries, and what becomes of its rows."""

from fnmatch import fnmatchcase

import pytest

from codemods.libraries import library_api
from migrate.differences import Row, account, libraries_by_module
from scripts.compare_libraries import argument_changes
from scripts.coverage_page import coverage_page
from scripts.inventory import parameters
from tests.support import REPOSITORY, RULES, Migrated

LIBRARIES = libraries_by_module()
ROWS = [
    Row("lib.gone", "module", "missing"),
    Row("lib.old", "module", "missing"),
    Row("lib.f", "module", "default", "mode", "1", "0", "3"),
    Row("lib.g", "module", "gone", "fast", "1"),
    Row("lib.g", "module", "moved", "fast", "1"),
]


@pytest.mark.parametrize(
    ("old", "today", "expected"),
    [
        (lambda a, b=1: 0, lambda a, b=1, c=2: 0, []),
        (lambda a, b=1: 0, lambda a, b=2: 0, [("default", "b")]),
        (lambda a, b=1: 0, lambda a, b: 0, [("required", "b")]),
        (lambda a: 0, lambda a, b: 0, [("required", "b")]),
        (lambda a, b=1, c=2: 0, lambda a, *, b=1, c=2: 0, [("moved", "b")]),
        (lambda a, b=1, c=2: 0, lambda a, c=2: 0, [("moved", "b"), ("gone", "b")]),
        (lambda name, b=1: 0, lambda path, b=1: 0, [("gone", "name")]),
    ],
)
def test_signatures_are_compared(old, today, expected):
    rows = argument_changes("f", "module", parameters(old), parameters(today))
    assert [(row.change, row.argument) for row in rows] == expected


@pytest.mark.parametrize("name", LIBRARIES)
def test_each_claim_is_about_a_row_and_names_a_rule(name):
    library, keys = LIBRARIES[name], {row.key for row in account(name)}
    groups = [library.rewritten_by, library.reported_by, library.without_effect]
    patterns = [pattern for group in groups for each in group.values() for pattern in each]
    patterns += [pattern for entry in library.entries for pattern in entry.covers]
    assert not [
        pattern for pattern in patterns if pattern not in keys and not any(fnmatchcase(key, pattern) for key in keys)
    ]
    assert {*library.rewritten_by, *library.reported_by} <= RULES.keys()


@pytest.fixture
def reviews(monkeypatch):
    table = {row.name: [other for other in ROWS if other.name == row.name] for row in ROWS}
    monkeypatch.setattr(library_api, "open_rows", lambda package: table)

    def of(text, **others):
        result = Migrated(
            {"main.py": text, **{f"{name}.py": each for name, each in others.items()}}, "0.3", [library_api.rule]
        )
        return [finding.message for finding in result.findings if finding.status == "review"]

    return of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("import lib\nlib.gone()\nlib.gone()", ["lib.gone is gone (also at main.py:3)"]),
        ("from lib.old import a\na()", ["lib.old is gone"]),
        ("from lib import f\nf(1)", ["the default of mode in lib.f was 0, and is 3 today"]),
        ("import lib\nlib.f(1, 2), lib.f(1, mode=2), lib.g(1)", []),
        ("import lib\nlib.g(1, fast=True)", ["lib.g no longer takes fast"]),
        ("import lib\nlib.g(1, True)", ["lib.g no longer takes fast at this position"]),
        ("try:\n    from lib import gone\nexcept ImportError:\n    gone = None\nprint(gone)", []),
        ("from lib import gone", []),
    ],
)
def test_an_open_row_is_reported_once_where_it_applies(reviews, text, expected):
    assert reviews(text + "\n") == expected


def test_a_module_of_the_project_is_not_the_library(reviews):
    assert reviews("from lib import gone\ngone()\n", lib="def gone(): pass\n") == []


def test_the_page_is_current():
    """To update it: python -m docs.generate"""
    assert (REPOSITORY / "docs/coverage.md").read_text() == coverage_page()
