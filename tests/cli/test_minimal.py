"""`--minimal`, and the report that tells needed edits from modernising ones."""

import json

import pytest

OLD = """\
import torch
from torch.autograd import Variable
loss = torch.nn.L1Loss(size_average=False)(Variable(torch.ones(2)), Variable(torch.zeros(2)))
print(loss.data[0])
"""
MINIMAL = OLD.replace("loss.data[0]", "loss.item()")
MODERN = """\
import torch
loss = torch.nn.L1Loss(reduction="sum")(torch.ones(2), torch.zeros(2))
print(loss.item())
"""


@pytest.fixture
def script(project):
    return project({"main.py": OLD}) / "main.py"


def test_later_commands_keep_to_the_choice(script, command):
    assert command("apply", ".", "--from", "0.3", "--minimal").exit_code == 0
    assert script.read_text() == MINIMAL
    assert command("check", ".").exit_code == 0
    assert command("apply", ".", "--no-minimal").exit_code == 0
    assert script.read_text() == MODERN
    assert command("check", ".").exit_code == 0
    command("apply", ".", "--minimal")
    assert script.read_text() == MINIMAL


def test_it_can_be_a_setting(script, project, command):
    project({"pyproject.toml": "[tool.torch-migrate]\nminimal = true\n"})
    command("apply", ".", "--from", "0.3")
    assert script.read_text() == MINIMAL


def test_one_rule_can_be_added(script, command):
    command("apply", ".", "--from", "0.3", "--minimal")
    command("apply", ".", "--select", "variable-wrapper")
    assert script.read_text() == MODERN.replace('reduction="sum"', "size_average=False")


def test_a_record_from_before_these_rules_is_not_restyled(script, command):
    command("apply", ".", "--from", "0.3", "--ignore", "variable-wrapper,data-attribute,chosen-device,scheduler-epoch")
    assert json.loads((script.parent / "torch-migrate.json").read_text())["rules"] == {
        "defaults": True,
        "plus": [],
        "minus": [],
    }
    assert command("check", ".").exit_code == 0


def test_the_report_keeps_the_two_kinds_apart(script, command):
    findings = json.loads(command("check", ".", "--from", "0.3", "--format", "json").stdout)["findings"]
    kinds = {(finding["rule"], finding["modernises"]) for finding in findings}
    assert kinds == {("scalar-subscript", False), ("loss-reduction", True), ("variable-wrapper", True)}
    needed, modernising = command("apply", ".", "--from", "0.3").output.split("Modernising edits")
    assert "scalar-subscript" in needed and "variable-wrapper" not in needed
    assert "variable-wrapper" in modernising


def test_an_import_that_an_unselected_file_takes_stays(script, project, command):
    project({"other.py": "from main import *\nx = Variable(loss.data)\n"})
    command("apply", "main.py", "--from", "0.3")
    assert "import Variable" in script.read_text()
