"""`--format sarif` and `--format github`."""

import json
import re
from urllib.parse import unquote

import jsonschema
import pytest

from migrate.report.fingerprints import line_hashes
from migrate.report.notebook_places import place_in_json
from tests.support import FIXTURES

OLD = "import torch.nn.functional as F\ny = '😀', F.dropout(x)\n"
UNSURE = "import torch\ndef first(x):\n    return x.data[0]\n"
SCHEMA = json.loads((FIXTURES / "sarif/sarif-schema-2.1.0.json").read_bytes())


def sarif(command, name="check", *options):
    log = json.loads(command(name, ".", "--from", "0.3", "--format", "sarif", *options).stdout)
    jsonschema.Draft4Validator(SCHEMA).validate(log)
    return log["runs"][0]


def place(result):
    location = result["locations"][0]["physicalLocation"]
    return location["artifactLocation"]["uri"], location["region"]


def test_sarif_results(project, command):
    project({"a b/ü#1%:.py": OLD, "b.py": UNSURE, "never.py": "x = (1 2)\n"})
    run = sarif(command)
    found = {result["ruleId"]: result for result in run["results"]}
    assert [result["level"] for result in run["results"]] == ["error", "error", "warning"]
    assert place(found["dropout-default"]) == (
        "a%20b/%C3%BC%231%25%3A.py",
        {"startLine": 2, "startColumn": 10, "endLine": 2, "endColumn": 22},
    )
    assert run["columnKind"] == "unicodeCodePoints" and run["invocations"][0]["executionSuccessful"]
    assert "Likely edit: x.item()" in found["scalar-subscript"]["message"]["text"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert found.keys() <= rules.keys() and "loss.item()" in rules["scalar-subscript"]["help"]["markdown"]
    for rule in rules.values():
        assert rule["shortDescription"]["text"] and rule["help"]["text"]
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024


def test_sarif_has_errors_as_notifications(project, command):
    project({"bad.py": b"'\xe9'"})
    [invocation] = sarif(command)["invocations"]
    [notification] = invocation["toolExecutionNotifications"]
    assert (invocation["executionSuccessful"], notification["level"]) == (False, "error")
    assert place(notification)[0] == "bad.py"


def test_code_in_a_sarif_message_is_no_placeholder_or_link(project, command):
    project({"a.py": "import torch\ndef first(f):\n    return f[1]({0}).data[0]\n"})
    assert r"f\[1\]({{0}}).item()" in sarif(command)["results"][0]["message"]["text"]


def test_a_fingerprint_survives_a_move_and_is_of_the_file_as_it_was(project, command):
    project({"a.py": OLD})
    [checked] = sarif(command)["results"]
    project({"a.py": "# moved down\n" + OLD})
    [applied] = sarif(command, "apply")["results"]
    assert (applied["partialFingerprints"], applied["level"]) == (checked["partialFingerprints"], "note")


def test_fingerprints_are_those_of_githubs_upload_action():
    assert line_hashes(b"", {1}) == {1: "c129715d7a2bc9a3:1"}
    assert line_hashes(b" a\r\nb\r  \t\tc\n d", {1, 4}) == {1: "271789c17abda88f:1", 4: "a23a3dc5e078b07b:1"}
    assert line_hashes(b"Lorem ipsum dolor sit amet.\n" * 10, {6}) == {6: "a7f2ff13bc495cf2:6"}


def test_paths_start_at_the_top_of_the_repository(project, command, monkeypatch):
    monkeypatch.chdir(project({".git/HEAD": "", "sub/a.py": OLD}) / "sub")
    assert place(sarif(command)["results"][0])[0] == "sub/a.py"
    assert ",file=sub/a.py," in command("check", ".", "--from", "0.3", "--format", "github").stdout


CODE = 'import torch.nn.functional as F\n\ny = "😀\\n", F.dropout(x)\nz = 1'


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize("source", [CODE, CODE.splitlines(keepends=True)])
@pytest.mark.parametrize("old_format", [True, False])
def test_a_place_in_a_cell_is_found_in_the_json(indent, ascii_only, source, old_format):
    cells = [
        {"cell_type": "markdown", "source": CODE},
        {"cell_type": "code", "input" if old_format else "source": source},
    ]
    document = {"worksheets": [{"cells": cells}]} if old_format else {"cells": cells}
    written = json.dumps(document, indent=indent, ensure_ascii=ascii_only)
    line, column, end = place_in_json(written.encode(), 2, 3, 12)
    lines = written.split("\n")
    assert lines[line - 1][column - 1 : end - 1] == "F.dropout(x)"
    assert sum(len(above) + 1 for above in lines[: line - 1]) + column - 1 == written.rindex("F.dropout")


def test_notebook_findings_point_into_the_file_as_it_was(project, command):
    cells = [{"cell_type": "code", "source": code.splitlines(keepends=True)} for code in ("\nx = (1 2)", CODE)]
    written = json.dumps({"cells": cells}, indent=1)
    project({"a.ipynb": written})
    regions = [place(result)[1] for result in sarif(command, "apply")["results"]]
    shown = [written.split("\n")[r["startLine"] - 1][r["startColumn"] - 1 : r["endColumn"] - 1] for r in regions]
    assert shown == ["x = (1 2)", "F.dropout(x)"]


def test_annotations_put_errors_and_reviews_first(project, command):
    project({"a,b:100%.py": OLD, "b.py": UNSURE, "c.py": b"'\xe9'"})
    result = command("check", ".", "--from", "0.3", "--format", "github")
    commands = re.findall(r"(?m)^::(\w+) (.*?)::(.*)$", result.stdout)
    assert [(level, properties) for level, properties, _ in commands] == [
        ("error", "title=torch-migrate,file=c.py,line=1"),
        ("error", "title=torch-migrate (scalar-subscript),file=b.py,line=3,col=12"),
        ("warning", "title=torch-migrate (dropout-default),file=a%2Cb%3A100%25.py,line=2,col=10"),
    ]
    assert commands[2][2].startswith("a,b:100%25.py:2:10: [dropout-default]")
    assert "\nLikely edit: x.item()" in unquote(commands[1][2]) and result.exit_code == 2


def test_users_text_starts_no_workflow_command(project, command):
    project({"::notice::a.py": UNSURE.replace("[0]", "[0]  # ##[notice]b"), "c\n::notice::d.py": UNSURE})
    result = command("apply", ".", "--from", "0.3", "--format", "github")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["::error", "::error"]
    assert "notice::a.py" in result.stderr and not re.search(r"(?m)^\s*::|##\[", result.stderr)
