"""Ask the installed libraries which names they lack. Importing one runs it, so this is a run like any other."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from migrate.harness.commands import parse
from migrate.harness.isolation import run_isolated
from migrate.harness.limits import Limits
from migrate.harness.scratch import Scratch
from migrate.harness.workspace import workspace
from migrate.system import progress

_SCRIPT = Path(__file__).with_name("probe") / "importing.py"


def failures(statements: Sequence[str], limits: Limits) -> dict[str, str | None]:
    """The error of each import that fails. It is None where the library is not installed at all."""
    with workspace() as place, progress.stage("Trying the imports that no run reached"):
        (empty := place.temporary / "imports").mkdir()
        files = {_SCRIPT.name: _SCRIPT.read_bytes(), "asked.json": json.dumps(statements).encode(), "failed": b""}
        scratch = Scratch.of(empty, place, files)
        run_isolated(parse(f"python {_SCRIPT.name}"), scratch, Path(sys.executable), limits, place.folder / "run")
        return dict(map(json.loads, (scratch.root / "failed").read_text(encoding="utf-8").splitlines()))
