"""Thousands of snippets recorded on the old releases: an edit never makes a right result wrong."""

import importlib.util
import json
import math

import pytest

from tests.support import FIXTURES, PRELUDE, migrated

ROWS = [json.loads(line) for line in (FIXTURES / "ops/ops.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def evaluate():
    spec = importlib.util.spec_from_file_location("evaluate", FIXTURES / "ops/evaluate.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.evaluate


def numbers(result):
    """One number is one number, whether it is a float, a 0-dim tensor or a [1] tensor, and a byte or a bool."""
    if "seq" in result:
        return [part for item in result["seq"] for part in ("(", *numbers(item), ")")]
    if "error" in result:
        return [result]
    values = result.get("values", [result.get("value")])
    return [result["shape"] if len(values) > 1 or (len(result.get("shape", ())) > 1 and values) else [], *values]


def agree(a, b):
    def same(x, y):
        both_numbers = isinstance(x, int | float) and isinstance(y, int | float)
        return math.isclose(x, y, rel_tol=1e-4, abs_tol=1e-5) if both_numbers else x == y

    a, b = numbers(a), numbers(b)
    return len(a) == len(b) and all(map(same, a, b))


@pytest.mark.parametrize("era", ["0.3", "0.4"])
@pytest.mark.parametrize("area", sorted({row["area"] for row in ROWS}))
def test_edits_keep_what_was_right(area, era, evaluate):
    broken = []
    for row in ROWS:
        if row["area"] == area and "error" not in row[era] and agree(row[era], row["2.13"]):
            text = migrated(row["code"], era).text
            if text != PRELUDE + row["code"] + "\n" and not agree(row[era], evaluate(text)):
                broken.append(text.removeprefix(PRELUDE))
    assert not broken
