"""Programs recorded on real 0.3.1 and 0.4.1 give their old results once migrated."""

import shutil

import pytest

from migrate.release import SPELLINGS
from migrate.workflow.planning import Request, plan
from migrate.workflow.writing import write
from tests.codemods.recordings import close, expected_of, run_case
from tests.support import FIXTURES, RULES

CASES = sorted(path.parent for path in FIXTURES.glob("cases/*/*/main.py"))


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

    assert close(expected_of(case), run_case(project, monkeypatch, capsys))
