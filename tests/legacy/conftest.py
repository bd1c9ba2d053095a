import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from migrate.legacy.self_check import matches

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


@pytest.fixture(scope="session")
def close():
    """Whether a result matches its recording."""
    return matches
