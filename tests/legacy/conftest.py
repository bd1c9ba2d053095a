import math
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def fixtures():
    return REPOSITORY / "fixtures"


@pytest.fixture(scope="session")
def launch():
    """Write `files` into `folder`, and call `torch-migrate run` there."""

    def launch(folder, *arguments, files=None, stdin="", env=None):
        for name, text in (files or {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        return subprocess.run(
            [sys.executable, str(REPOSITORY / "torch_migrate.py"), "run", *map(str, arguments)],
            cwd=folder,
            env=environment | {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"} | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
        )

    return launch


def _close(expected, actual):
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(_close(expected[key], actual[key]) for key in expected)
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(_close, expected, actual))
    if isinstance(expected, float) and isinstance(actual, int | float):
        both_nan = math.isnan(expected) and math.isnan(actual)
        return both_nan or math.isclose(expected, actual, rel_tol=1e-4, abs_tol=1e-5)
    return expected == actual


@pytest.fixture(scope="session")
def close():
    """Whether a result matches its recording."""
    return _close
