"""For every entry of the registry, the old library, `run` and the port give the same result."""

import json
import math
import sys
from importlib.util import find_spec

import pytest

from migrate import trace
from migrate.differences import libraries_by_module
from scripts.record_differences import RECORDINGS, program, run_programs
from tests.support import REPOSITORY, RULES, Migrated

LIBRARIES = libraries_by_module()
GROUPS = sorted({(name, entry.eras[0]) for name, library in LIBRARIES.items() for entry in library.entries})


def agrees(result, recorded):
    if isinstance(recorded, float) and isinstance(result, float | int):
        return math.isclose(result, recorded, rel_tol=1e-5, abs_tol=1e-7) or result != result != recorded != recorded
    if isinstance(recorded, dict) and isinstance(result, dict):
        return result.keys() == recorded.keys() and all(agrees(result[key], recorded[key]) for key in recorded)
    if isinstance(recorded, list) and isinstance(result, list):
        return len(result) == len(recorded) and all(map(agrees, result, recorded))
    return result == recorded


def wrong(results, recorded):
    return {key: result for key, result in results.items() if not agrees(result, {"value": recorded[key]})}


@pytest.mark.parametrize("name", LIBRARIES)
def test_entries_are_whole(name):
    entries = LIBRARIES[name].entries
    assert [entry.key for entry in entries if entry.is_recorded] == list(
        json.loads((RECORDINGS / f"{name}.json").read_text())
    )
    assert all(entry.rule in RULES and entry.link.startswith("https://") for entry in entries)


@pytest.mark.parametrize(("name", "era"), GROUPS)
def test_run_and_the_port_give_the_recorded_results(name, era, tmp_path):
    if not find_spec(LIBRARIES[name].package):
        pytest.skip(f"{LIBRARIES[name].name} is not installed")
    recorded = json.loads((RECORDINGS / f"{name}.json").read_text())
    entries = [entry for entry in LIBRARIES[name].entries if entry.eras[0] == era]
    recorded |= {entry.key: True for entry in entries if not entry.is_recorded}
    rewritten = {entry.key: program(entry.example) for entry in entries if entry.outcome == "rewritten"}
    reported = {entry.key: program(entry.example) for entry in entries if entry.outcome == "reported"}
    programs, old, new = rewritten | reported, tmp_path / "old", tmp_path / "new"
    old.mkdir(), new.mkdir()

    legacy = [sys.executable, REPOSITORY / "torch_migrate.py", "run", "--from", era, "--trace", old / "trace.json"]
    under_run = run_programs(programs, legacy, old)
    # What is only reported may stop under `run`, but must not give another value.
    judged = {key: result for key, result in under_run.items() if key in rewritten or "value" in result}
    assert not wrong(judged, recorded)

    traces, ports = trace.read(old / "trace.json").files, {}
    for entry in entries:
        traced = traces[f"example_{list(programs).index(entry.key)}.py"]
        with_run = Migrated({"main.py": programs[entry.key]}, era, traces={"main.py": traced})
        ported = with_run if entry.needs_run else Migrated({"main.py": programs[entry.key]}, era)
        if entry.key in rewritten:
            assert entry.rule in ported.rules("fixed") and not with_run.rules("review"), entry.key
            ports[entry.key] = ported.text
        else:
            assert entry.rule in ported.rules("review"), entry.key
    assert not wrong(run_programs(ports, [sys.executable], new), recorded)
