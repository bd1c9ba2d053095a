"""Trace many small programs in one process, and migrate each by its own part of the trace."""

import json
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest

from migrate import trace
from tests.support import FIXTURES, PRELUDE, REPOSITORY, Migrated

PER_FOLDER = 500  # a more crowded folder is taken for data
DRIVER = """
import json, sys
from evaluate import evaluate

paths = json.load(open("paths.json"))
json.dump([evaluate(f"import runpy; r = runpy.run_path({path!r})['r']") for path in paths], sys.stdout)
"""


class Traced(NamedTuple):
    text: str
    era: str
    result: dict  # `r` under `torch-migrate run`, as `evaluate` describes it
    trace: trace.FileTrace

    @property
    def differences(self):
        return {name for site in self.trace.sites.values() for name in site.differences}

    def migrated(self):
        return Migrated({"main.py": self.text}, self.era, traces={"main.py": self.trace})


def run_traced(folder, era, *arguments):
    pytest.importorskip("torch")
    command = [sys.executable, REPOSITORY / "torch_migrate.py", "run", "--from", era, "--trace", "trace.json"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(FIXTURES)}
    run = subprocess.run([*command, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout, trace.read(folder / "trace.json").files


def trace_snippets(snippets, era, folder):
    """Each assigns `r`."""
    texts = [PRELUDE + snippet + "\n" for snippet in snippets]
    paths = [f"{number // PER_FOLDER}/{number}.py" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    (folder / "paths.json").write_text(json.dumps(paths))
    shutil.copy(FIXTURES / "ops/evaluate.py", folder)
    (folder / "all.py").write_text(DRIVER)
    output, files = run_traced(folder, era, "all.py")
    results = json.loads(output)
    return [Traced(text, era, result, files[path]) for text, result, path in zip(texts, results, paths, strict=True)]
