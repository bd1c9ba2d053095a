"""The recorded programs give their recorded results, with and without a trace."""

import json
import shutil
from pathlib import Path

import pytest

from migrate import trace

CASES = sorted(path.parent for path in Path(__file__).parents[2].glob("fixtures/cases/*/*/main.py"))
# One process for all of an era's programs: importing torch takes longer than any of them.
DRIVER = """
    import contextlib, glob, os, runpy, sys, traceback
    import torch._dynamo

    for script in sorted(glob.glob(os.path.abspath("*/main.py"))):
        if os.fork() == 0:
            os.chdir(os.path.dirname(script))
            sys.path.insert(0, os.getcwd())
            with open("output", "w") as output, contextlib.redirect_stdout(output):
                try:
                    runpy.run_path(script, run_name="__main__")
                except Exception:
                    traceback.print_exc(file=output)
            os._exit(0)
        os.wait()
"""


@pytest.fixture(scope="module")
def ran(launch, fixtures, tmp_path_factory):
    folders = {}

    def ran(era, traced):
        if (era, traced) not in folders:
            folder = folders[era, traced] = tmp_path_factory.mktemp("cases") / era
            shutil.copytree(fixtures / "cases" / era, folder)
            options = ["--trace", "trace.json"] if traced else []
            files, env = {"all.py": DRIVER}, {"PYTHONPATH": str(fixtures)}
            run = launch(folder, "--from", era, *options, "all.py", files=files, env=env)
            assert run.returncode == 0, run.stderr
        return folders[era, traced]

    return ran


@pytest.mark.parametrize("traced", [False, True], ids=["plain", "traced"])
@pytest.mark.parametrize("era", ["0.3", "0.4"])
def test_recorded_results(ran, close, era, traced):
    cases, wrong = [case for case in CASES if case.parent.name == era], {}
    for case in cases:
        output = (ran(era, traced) / case.name / "output").read_text()
        expected = [json.loads(line) for line in (case / "expected.jsonl").read_text().splitlines()]
        if not close(expected, [json.loads(line[3:]) for line in output.splitlines() if line.startswith("@@ ")]):
            wrong[case.name] = output[-400:]
    assert cases and not wrong
    if traced:
        files = trace.read(ran(era, traced) / "trace.json").files
        relied = {path.partition("/")[0] for path, f in files.items() if any(s.differences for s in f.sites.values())}
        assert {case.name for case in cases if not case.name.startswith("control-")} <= relied
