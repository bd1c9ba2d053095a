"""Compare the settings of two layers, optimisers or schedulers that correspond."""

import math

from migrate.harness.records import Event
from migrate.harness.verdict import Difference, Seen

Setting = float | list[float]

_RTOL = 1e-6
# Later versions added these, turned off.
_SWITCHES = ("amsgrad", "maximize", "decoupled_weight_decay", "initial_accumulator_value", "weight_decay")
# Until a scheduler has moved, nothing shows whether the first epoch is counted yet.
_SLACK = {"milestones": 1.0}


def difference(one: Event, other: Event, had_volatile: bool) -> Difference | None:
    """`had_volatile`: the first side is 0.3, where a flag on the data kept a graph away. That is a hazard instead."""
    label = one.header["label"]

    def differs(kind: str, summary: str, name: str, *texts: str) -> Difference:
        first, second = (Seen(event.location, text=text) for event, text in zip((one, other), texts, strict=True))
        return Difference(kind, summary, one.step + 1, first, second, name)

    mine, theirs = one.header.get("settings", {}), other.header.get("settings", {})
    for name in sorted(mine.keys() & theirs.keys() | set(_SWITCHES) & {*mine, *theirs}) if mine != theirs else ():
        values = mine.get(name, [0.0] * 3), theirs.get(name, [0.0] * 3)
        if not _agree(*values, _SLACK.get(name, 0.0)):
            texts = (_text(value, is_range=one.header["key"].endswith(" optimiser")) for value in values)
            return differs("setting", f"the {name} of {label} differs", f"{label} {name}", *texts)
    if builds_a_graph(one, other) and not had_volatile:
        return differs("graph", f"{label} now builds a graph for gradients", label, "no graph", "a graph")
    return None


def builds_a_graph(one: Event, other: Event) -> bool:
    return one.kind == "output" and not one.header["inner"] and other.header["graph"] and not one.header["graph"]


def _agree(one: Setting, other: Setting, slack: float) -> bool:
    mine, theirs = (value if isinstance(value, list) else [value] for value in (one, other))
    pairs = zip(mine, theirs, strict=False)
    return len(mine) == len(theirs) and all(math.isclose(*pair, rel_tol=_RTOL, abs_tol=slack) for pair in pairs)


def _text(value: Setting, is_range: bool) -> str:
    if not isinstance(value, list):
        return f"{value:g}"
    if not is_range:
        return ", ".join(f"{number:g}" for number in value)
    least, largest, mean = value
    return f"{least:g}" if least == largest else f"from {least:g} to {largest:g}, and {mean:g} on average"
