"""Each snippet that ran on an old release gives the same type, shape and values."""

import json
import shutil

import pytest

LEAST_SHARE = 0.99


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("options", [[], ["--trace", "trace.json"]], ids=["plain", "traced"])
@pytest.mark.parametrize("era", ["0.3", "0.4"])
def test_snippets(launch, close, fixtures, tmp_path, era, options):
    rows = [row for row in rows_of(fixtures / "ops/ops.jsonl") if "error" not in row[era]]
    shutil.copy(fixtures / "ops/evaluate.py", tmp_path)
    files = {"rows.jsonl": "".join(json.dumps(row) + "\n" for row in rows)}
    run = launch(tmp_path, "--from", era, *options, "evaluate.py", "rows.jsonl", files=files)
    assert run.returncode == 0, run.stderr
    answers = {answer["id"]: answer["out"] for answer in map(json.loads, run.stdout.splitlines())}
    missed = {row["id"]: row["code"] for row in rows if not close(row[era], answers[row["id"]])}
    known = {miss["id"]: miss["code"] for miss in rows_of(fixtures / "ops/misses.jsonl") if era in miss["eras"]}
    assert missed == known
    assert len(missed) <= (1 - LEAST_SHARE) * len(rows)
