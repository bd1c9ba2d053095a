"""Each rule's own example, as `explain` shows it, is true."""

import pytest

from codemods import rules_by_area
from migrate.report.reference import markdown
from tests.support import REPOSITORY, RULES, migrated, run

STATIC = [rule for rule in RULES.values() if rule.language == "python" and not rule.needs_run]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("rule", STATIC, ids=lambda rule: rule.name)
def test_example(rule):
    result = migrated(rule.before, rule.releases[0].value, [rule])
    if rule.after:
        assert result.body.endswith(rule.after.replace("'", result_quote(result)))
        assert result.rules("fixed") == {rule.name}
        if rule not in rules_by_area()["native"]:  # building an extension needs a compiler
            run(result.text)
    else:
        assert result.body == rule.before
        assert {finding.rule for finding in result.findings} == {rule.name}


def result_quote(result):
    last_statement = result.body.splitlines()[-1]
    return '"' if '"' in last_statement and "'" not in last_statement else "'"


def test_names_are_unique():
    assert len(RULES) == sum(map(len, rules_by_area().values()))


def test_every_rule_has_its_own_test_file():
    files = {path.stem for path in (REPOSITORY / "tests/codemods/rules").glob("test_*.py")}
    assert files == {"test_" + name.replace("-", "_") for name in RULES}


def test_the_reference_is_current():
    """To update it: python -m docs.generate"""
    assert (REPOSITORY / "docs/rules.md").read_text() == markdown(rules_by_area())
