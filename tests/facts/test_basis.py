"""A fact knows whether it follows from a guess, and an edit that needs the guess is left to review."""

import ast

import pytest

from migrate.facts import Basis
from migrate.facts.inference import infer
from migrate.release import Release
from migrate.sources.source import Source
from tests.facts.test_inference import fact
from tests.support import PRELUDE, ROOT, migrated

COUNTER = """\
class Counter:
    def tally(self, given=None):
        return torch.LongTensor([7])
    def both(self):
        return torch.LongTensor([7]), [torch.LongTensor([7])]
    def turned(self):
        return torch.zeros(2, 3).t() * 2
    def quiet(self):
        return Variable(torch.zeros(1, 1), volatile=True)
"""


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = Counter().tally()", Basis.PROVEN),
        ("x = unknown.tally()", Basis.ASSUMED),
        ("x = unknown.tally().view(1, 1) + 1", Basis.ASSUMED),
        ("x = torch.LongTensor([1]); x += unknown.tally()", Basis.ASSUMED),
        ("x, _ = unknown.both()", Basis.ASSUMED),
        ("for x in unknown.both()[1]: pass", Basis.ASSUMED),
        ("same = lambda y: y; x = same(unknown.tally())", Basis.ASSUMED),
        ("unknown.tally(); x = torch.zeros(1)", Basis.PROVEN),
    ],
)
def test_basis(code, expected):
    source = Source(ROOT / "main.py", f"{PRELUDE}{COUNTER}{code}\nx")
    last = source.tree.body[-1]
    assert isinstance(last, ast.Expr)
    assert infer([source], ROOT, Release.V0_3_1).basis(last.value) is expected


def test_an_edit_on_a_proven_fact_is_made():
    assert migrated(f"{COUNTER}half = Counter().tally() / 2").body.endswith("// 2")


def test_an_edit_on_an_assumed_fact_is_only_offered():
    result = migrated(f"{COUNTER}half = unknown.tally() / 2")
    assert result.body.endswith("() / 2")
    [finding] = [finding for finding in result.findings if "unknown.tally" in finding.source_line]
    assert finding.status == "review"
    assert "// 2" in finding.likely_edit


def test_edits_that_go_together_are_held_back_together():
    result = migrated(f"{COUNTER}y = nn.Linear(1, 1)(unknown.quiet())")
    assert "volatile=True" in result.body
    assert "no_grad" not in result.body
    assert "volatile" in result.rules("review")


def test_an_edit_that_does_not_need_the_guess_is_made():
    assert migrated(f"{COUNTER}print(unknown.tally(), torch.LongTensor([7]) / 2)").body.endswith("// 2)")


def test_an_edit_that_is_right_either_way_is_made():
    assert migrated(f"{COUNTER}flat = unknown.turned().view(-1)").body.endswith(".reshape(-1)")


@pytest.mark.parametrize(
    ("call", "expected"), [("", 1), ("globals()[name](n)", None), ("getattr(models, name)(n)", None)]
)
def test_a_caller_that_is_chosen_by_name_can_pass_other_constants(call, expected):
    code = f"import models\ndef head(classes=1):\n    probe(classes)\nhead()\n{call}"
    assert fact(code, models="from main import head").const == expected
