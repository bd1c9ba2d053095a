"""`apply --run` runs what it wrote."""

import ast
import json

import pytest

import codemods
from migrate.rewrite import Rule
from migrate.rewrite.rule import fixed
from tests.harness.conftest import forked  # noqa: F401
from tests.support import PRELUDE

pytestmark = pytest.mark.usefixtures("forked")
LOSS = "loss = Variable(torch.ones(2)).sum()\nprint(loss.data[0])\n"


def apply(command, *options):
    result = command("apply", ".", "--from", "0.3", "--format", "json", *options)
    return result, json.loads(result.stdout)


def reviews(report):
    return {(each["line"], each["rule"]): each["message"] for each in report["findings"] if each["status"] == "review"}


@pytest.fixture
def faulty_rule(monkeypatch):
    """It makes `2 ** 3` a string, which fails only where that is used."""
    rule = Rule("faulty", "Break a power", "It is wrong.", "")

    @rule.on(ast.BinOp)
    def quote(code, node):
        return fixed(node, "quoted", code.edit.replace(node, "'eight'")) if isinstance(node.op, ast.Pow) else None

    rules = [*codemods.all_rules(), rule]
    monkeypatch.setattr(codemods, "all_rules", lambda: rules)


@pytest.mark.parametrize(("options", "claim"), [((), "runs now"), (("--dry-run",), "would run")])
def test_the_last_lines_say_that_it_runs(options, claim, project, command):
    project({"main.py": PRELUDE + LOSS})
    result, report = apply(command, "--run", "python main.py", *options)
    assert report["results"] == [{"command": "python main.py", "ending": "finished", "status": 0, "error": ""}]
    assert f"The project {claim}" in result.stderr and result.exit_code == bool(options)


def test_a_failure_of_the_result_has_its_line_error_and_rule(project, command):
    project({"main.py": PRELUDE + "print('starting')\nvalue = F.dropout(torch.ones(1))\n" + LOSS})
    result, report = apply(command, "--run", "python main.py", "--ignore", "scalar-subscript")
    message = reviews(report)[9, "result-fails"]
    assert "IndexError" in message and "likely rule is scalar-" in message
    assert result.exit_code == 1 and "The project does not run yet" in result.stderr
    assert "exit status 1" in result.stderr and "    starting" in result.stderr


def test_an_edit_that_breaks_the_result_is_taken_back_for_good(project, command, faulty_rule):
    folder = project(
        {"main.py": PRELUDE + "size, x = 2 ** 3, F.dropout(Variable(torch.ones(1)))\n" + LOSS + "size + 1\n"}
    )
    result, report = apply(command, "--run", "python main.py")
    migrated = (folder / "main.py").read_text()
    assert "2 ** 3" in migrated and "training=False" in migrated and "loss.item()" in migrated
    assert list(reviews(report)) == [(6, "faulty")] and "TypeError" in reviews(report)[6, "faulty"]
    assert result.exit_code == 1 and "The project runs now" in result.stderr
    again, report = apply(command)
    assert (again.exit_code, list(reviews(report)), report["changed"]) == (1, [(5, "faulty")], [])
    assert apply(command, "--ignore", "faulty")[0].exit_code == 0


def test_two_bad_edits_are_found_one_after_the_other(project, command, faulty_rule):
    project({"main.py": PRELUDE + "a = 2 ** 3 + 1\nb = 1\nc = 3 ** 2 + 1\nd = str(4 ** 2)\n"})
    _, report = apply(command, "--run", "python main.py", "--dry-run")
    assert list(reviews(report)) == [(6, "faulty"), (8, "faulty")] and report["results"][0]["status"] == 0


def test_functions_that_no_run_reached_are_named(project, command):
    code = "def used(x):\n    return x + 1\ndef evaluate(a, b):\n    return a.sum() / b\nclass Net:\n"
    code += (
        "    def score(self):\n        return used(1)\n    def abstract(self):\n        raise ValueError()\nused(1)\n"
    )
    project({"main.py": PRELUDE + code, "plain.py": "def helper(x):\n    return x + 1\n"})
    result, report = apply(command, "--run", "python main.py")
    assert [(each["line"], each["name"]) for each in report["unreached_functions"]] == [
        (8, "evaluate"),
        (11, "Net.score"),
    ]
    assert "evaluate, Net.score" in result.stderr


def test_an_import_that_no_run_reached_is_tried(project, command):
    unreached = """
        import json, no_such_library
        from json import dumps, no_such_name
        from helper import anything
        try:
            from json import optional
        except ImportError:
            pass
    """
    project({"main.py": PRELUDE + LOSS, "helper.py": "", "other.py": unreached + "    print(no_such_name)"})
    result, report = apply(command, "--run", "python main.py")
    found = [
        (each["line"], each["status"], each["message"])
        for each in report["findings"]
        if each["rule"] == "missing-import"
    ]
    assert [(line, status) for line, status, _ in found] == [(2, "review"), (1, "note")] and result.exit_code == 1
    assert found[0][2].endswith("cannot import name 'no_such_name' from 'json'") and found[1][2].endswith(
        ": no_such_library"
    )
    assert (2, "missing-import") in reviews(apply(command)[1])
