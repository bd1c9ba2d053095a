"""Programs recorded on real 0.3.1 and 0.4.1 give their old results once migrated."""

import json
import math
import runpy
import shutil
import sys

import pytest

from migrate.planning import Request, plan
from migrate.release import SPELLINGS
from migrate.writing import write
from tests.support import FIXTURES, RULES

CASES = sorted(path.parent for path in FIXTURES.glob("cases/*/*/main.py"))


def close(expected, actual):
    if isinstance(expected, dict):
        return expected.keys() == actual.keys() and all(close(expected[key], actual[key]) for key in expected)
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(close, expected, actual))
    if isinstance(expected, float):
        return math.isclose(expected, actual, rel_tol=1e-4, abs_tol=1e-5) or (
            math.isnan(expected) and math.isnan(actual)
        )
    return expected == actual


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_program(case, tmp_path, monkeypatch, capsys):
    project = shutil.copytree(case, tmp_path / "project")
    monkeypatch.setenv("PYTHONPATH", str(FIXTURES))
    request = Request([project], SPELLINGS[case.parent.name])
    migration = plan(request, list(RULES.values()))
    write(migration)
    assert migration.exit_code(written=True) == 0
    assert not plan(request, list(RULES.values())).changes

    monkeypatch.syspath_prepend(FIXTURES)
    monkeypatch.syspath_prepend(project)
    try:
        runpy.run_path(str(project / "main.py"), run_name="__main__")
    finally:
        for module in project.glob("*.py"):
            sys.modules.pop(module.stem, None)
    shown = [json.loads(line[3:]) for line in capsys.readouterr().out.splitlines() if line.startswith("@@ ")]
    expected = [json.loads(line) for line in (case / "expected.jsonl").read_text().splitlines()]
    assert close(expected, shown), (expected, shown)
