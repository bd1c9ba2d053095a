"""Places that nothing settles are counted and listed, and do not change the exit code."""

import ast
import json

import pytest

import codemods
from migrate.rewrite import Rule, undecided
from tests.harness.conftest import forked  # noqa: F401
from tests.support import PRELUDE

CODE = PRELUDE + "y = F.dropout(Variable(torch.ones(1)))\nused = len(y) ** 2\ndef unused(x):\n    return x ** 2\n"


@pytest.fixture(autouse=True)
def _a_rule_that_never_knows(monkeypatch):
    rule = Rule("power", "Doubt a power", "It may have changed.", "")
    rule.on(ast.BinOp)(lambda code, node: undecided(node, "its base is unknown"))
    rules = [*codemods.all_rules(), rule]
    monkeypatch.setattr(codemods, "all_rules", lambda: rules)


def lines(result):
    return [each["line"] for each in json.loads(result.stdout)["undecided"] if each["rule"] == "power"]


def test_they_are_counted_and_listed_on_request_also_after_the_migration(project, command, tmp_path):
    project({"a.py": CODE})
    result = command("apply", ".", "--from", "0.3", "--report", tmp_path / "page.html")
    assert result.exit_code == 0 and "2 places undecided" in result.stderr and "its base" not in result.stderr
    assert "its base is unknown" in (tmp_path / "page.html").read_text()
    assert "2 places undecided" in command("check", ".").stdout
    listed = command("check", ".", "--undecided")
    assert listed.exit_code == 0 and "a.py:8:12: undecided [power]" in listed.stdout
    assert lines(command("check", ".", "--format", "json")) == [6, 8]


@pytest.mark.usefixtures("forked")
def test_a_run_settles_those_that_it_reaches(project, command):
    project({"a.py": CODE})
    assert lines(command("apply", ".", "--from", "0.3", "--run", "python a.py", "--format", "json")) == [9]
