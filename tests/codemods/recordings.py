"""Read the results that were recorded on the old releases, and compare with them."""

import json
import math
import runpy
import sys

from tests.support import FIXTURES

ROWS = [json.loads(line) for line in (FIXTURES / "ops/ops.jsonl").read_text().splitlines()]
evaluate = runpy.run_path(str(FIXTURES / "ops/evaluate.py"))["evaluate"]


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


def close(expected, actual):
    if isinstance(expected, dict):
        return expected.keys() == actual.keys() and all(close(expected[key], actual[key]) for key in expected)
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(close, expected, actual))
    if isinstance(expected, float):
        return math.isclose(expected, actual, rel_tol=1e-4, abs_tol=1e-5) or (
            math.isnan(expected) and math.isnan(actual)
        )
    return expected == actual


def expected_of(case):
    return [json.loads(line) for line in (case / "expected.jsonl").read_text().splitlines()]


def observed_in(output):
    return [json.loads(line[3:]) for line in output.splitlines() if line.startswith("@@ ")]


def run_case(case, monkeypatch, capsys):
    """On today's torch."""
    monkeypatch.syspath_prepend(FIXTURES)
    monkeypatch.syspath_prepend(case)
    try:
        runpy.run_path(str(case / "main.py"), run_name="__main__")
    finally:
        for module in case.glob("*.py"):
            sys.modules.pop(module.stem, None)
    return observed_in(capsys.readouterr().out)
