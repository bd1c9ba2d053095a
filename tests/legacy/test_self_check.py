"""A torch that CI has not tested is stood in for by emptying the list of tested ones."""

import json
import shutil
import tomllib

import pytest

from migrate.harness.verdict import Comparison, Coverage, Result, Verdict
from migrate.legacy import self_check as module
from migrate.legacy.self_check import SelfCheck, self_check
from migrate.release import Release
from migrate.report.verdict_json import verdict_document
from migrate.report.verdict_text import verdict_text
from tests.support import REPOSITORY

SAME = {"id": "same", "code": "r = torch.LongTensor([7]).sum() / 2", "0.3": {"py": "float", "value": 3.5}}
CHANGED = {"id": "changed", "code": "r = torch.ones(2).sum()", "0.3": {"py": "float", "value": 3.0}}


@pytest.fixture
def untested(monkeypatch, tmp_path):
    shutil.copy(module.RECORDINGS / "evaluate.py", tmp_path)
    rows = [SAME, CHANGED, CHANGED | {"id": "known"}, SAME | {"id": "raised", "0.3": {"error": "TypeError"}}]
    (tmp_path / "ops.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "misses.jsonl").write_text(json.dumps({"id": "known", "eras": ["0.3"]}))
    monkeypatch.setattr(module, "TESTED", ())
    monkeypatch.setattr(module, "RECORDINGS", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path


def verdict(check):
    agreed = Comparison("python main.py", "before on cpu", "after on cpu", Result.EQUIVALENT)
    return Verdict("a", "old", "b", "new", {}, (agreed,), Coverage(0, ()), (), self_check=check)


def test_a_changed_result_is_found_once_and_named_in_the_verdict(untested):
    check = self_check(Release.V0_3_1)
    assert (check.snippets, [each.code for each in check.deviations]) == (2, [CHANGED["code"]])
    (untested / "evaluate.py").unlink()
    assert self_check(Release.V0_3_1) == check
    text = verdict_text(verdict(check))
    assert CHANGED["code"] in text and text.splitlines()[-1].startswith("Equivalent, but torch")
    assert verdict_document(verdict(check))["self_check"]["deviations"][0]["code"] == CHANGED["code"]


def test_a_check_that_fails_says_so_and_is_not_kept(untested):
    (untested / "evaluate.py").write_text("raise ImportError('no such name')")
    check = self_check(Release.V0_3_1)
    assert "no such name" in check.error and not (untested / "cache").exists()
    assert "unchecked" in verdict_text(verdict(check)).splitlines()[-1]


def test_a_clean_check_leaves_the_verdict_as_it_is():
    assert verdict_text(verdict(SelfCheck("3.0", 9))).splitlines()[-1] == "Equivalent."


def test_the_torch_of_ci_counts_as_tested_and_the_wheel_has_the_recordings():
    settings = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    pins = settings["project"]["optional-dependencies"]["test"]
    assert any(f"torch=={version}" in pins for version in module.TESTED)
    shipped = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert shipped == {
        f"fixtures/ops/{path.name}": f"migrate/legacy/ops/{path.name}" for path in module.RECORDINGS.glob("*.*")
    }
