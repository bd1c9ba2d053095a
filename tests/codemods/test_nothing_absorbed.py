"""Where `run` gives the recorded result, the traced migration gives it too, or says that it may not."""

import ast
import shutil

import pytest

from migrate.release import SPELLINGS
from migrate.workflow.planning import Request, plan
from migrate.workflow.runs import RunRequest
from migrate.workflow.writing import write
from tests.codemods.recordings import ROWS, agree, close, evaluate, expected_of, observed_in, run_case
from tests.codemods.traced import run_traced, trace_snippets
from tests.support import FIXTURES, REPOSITORY, RULES, WITH_TIDYING

pytestmark = pytest.mark.filterwarnings("ignore")
EVERY_CASE = """
import contextlib, glob, os, runpy, sys
import torch._dynamo

for script in sorted(glob.glob(os.path.abspath("*/main.py"))):
    if os.fork() == 0:
        sys.path.insert(0, os.path.dirname(script))
        with open(script + ".out", "w") as output, contextlib.redirect_stdout(output):
            runpy.run_path(script, run_name="__main__")
        os._exit(0)
    os.wait()
"""


def is_told(findings, differences):
    """Starting weights and the text of a tensor are noted once in a project. All else needs a review."""
    noted = {name for name in differences if RULES[name].is_only_noted}
    return any(finding.status == "review" or finding.rule in noted for finding in findings)


@pytest.mark.parametrize("era", ["0.3", "0.4"])
def test_snippets(era, tmp_path):
    rows = [row for row in ROWS if "error" not in row[era]]
    silent, right, needless = [], 0, 0
    for row, traced in zip(rows, trace_snippets([row["code"] for row in rows], era, tmp_path), strict=True):
        if agree(row[era], traced.result) and (traced.differences or not agree(row[era], row["2.13"])):
            migrated = traced.migrated()
            if agree(row[era], evaluate(migrated.text)):
                right += 1
                needless += bool(migrated.rules("review"))
            elif not is_told(migrated.findings, traced.differences):
                silent.append(row["code"])
    assert not silent
    assert right > 300 and needless < 0.03 * right  # reviewing everything would be no answer


@pytest.mark.parametrize("era", ["0.3", "0.4"])
def test_programs(era, tmp_path, monkeypatch, capsys):
    folder = shutil.copytree(FIXTURES / "cases" / era, tmp_path / era)
    (folder / "all.py").write_text(EVERY_CASE)
    run_traced(folder, era, "all.py")
    cases = sorted(script.parent for script in folder.glob("*/main.py"))
    assert all(close(expected_of(case), observed_in((case / "main.py.out").read_text())) for case in cases)
    migration = plan(
        Request([folder], SPELLINGS[era], runs=RunRequest(trace_files=[folder / "trace.json"])), WITH_TIDYING
    )
    write(migration)
    assert not [(f.path.parent.name, f.line, f.message) for f in migration.findings if f.status == "review"]
    assert not [case.name for case in cases if not close(expected_of(case), run_case(case, monkeypatch, capsys))]


def test_the_runtime_names_only_rules_and_says_what_it_relied_on():
    """A name that is no rule's would be dropped, and without words of its own a finding has its rule's."""
    name_at = {"relied": 0, "blame": 1, "relied_through": 1, "_relied": 1}
    names = set()
    for path in (REPOSITORY / "migrate/legacy").rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)):
            function = getattr(call.func, "id", getattr(call.func, "attr", ""))
            if function in name_at:
                name, *details = call.args[name_at[function] :]
                assert details, f"{path.name}:{call.lineno}"
                names.add(getattr(name, "value", None))
            elif function == "provide":
                names |= {getattr(name, "value", None) for name in call.args[3:]}
            names |= {keyword.value.value for keyword in call.keywords if keyword.arg == "difference"}
    assert len(names) > 60 and {name for name in names if isinstance(name, str)} <= RULES.keys()
    assert {name for rule in RULES.values() for name in rule.also_cured_by} <= RULES.keys()
