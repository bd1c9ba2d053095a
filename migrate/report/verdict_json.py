"""A verdict for programs. Its fields are a promise: see docs/verify.md."""

import math
from typing import Any

from migrate.harness.verdict import Curve, Location, Verdict

VERSION = 1


def verdict_document(verdict: Verdict) -> dict[str, Any]:
    check = verdict.self_check
    return {
        "version": VERSION,
        "result": verdict.result.value,
        "before": {"source": verdict.before, "runtime": verdict.before_runtime},
        "after": {"source": verdict.after, "runtime": verdict.after_runtime},
        "devices": verdict.devices,
        "comparisons": [_plain(comparison) for comparison in verdict.comparisons],
        "coverage": {"executed": verdict.coverage.executed, **_plain(verdict.coverage)},
        "scope": _plain(verdict.scope),
        "hazards": [_plain(hazard) for hazard in verdict.hazards],
        "outside": list(verdict.outside),
        "self_check": check and check._asdict() | {"deviations": [each._asdict() for each in check.deviations]},
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Location):
        return value._asdict()
    if isinstance(value, Curve):  # JSON has no NaN or infinity, and a curve must tell them apart
        values = [number if math.isfinite(number) else str(number) for number in value.values]
        return {"steps": list(value.steps), "values": values, "span": value.span}
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None  # JSON has no infinity; `text` shows the two values
    if hasattr(value, "__dataclass_fields__"):
        return _plain(vars(value))
    return value
