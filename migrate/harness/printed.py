"""Compare what two runs printed, logged and wrote to text files."""

import itertools
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from migrate.harness import records
from migrate.harness.divergence import Divergence
from migrate.harness.tokens import Token, Tokeniser, plain_tensors
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Difference, Location, Seen

_SHOWN = 160  # characters of a line
_CHUNK = 2**20
_MODELS_PER_LINE = 8
_ABOUT_DEVICES = re.compile("cuda|cudnn|gpu|cpu|device", re.IGNORECASE)


class Line(NamedTuple):
    text: str
    location: Location | None = None
    step: int | None = None
    sequence: float = math.inf
    timed: bool = False


@dataclass(frozen=True)
class Rules:
    """`rounded`: the tensors differ in their last bits, so the last printed digit may fall either way."""

    tolerance: Tolerance
    whole: bool
    rounded: bool
    reworded: frozenset[str]
    across_devices: bool = False


def recorded_lines(folder: Path, channel: str, *, project_only: bool, always_timed: bool) -> Iterator[Line]:
    pending, timed, line = "", False, Line("")
    models: deque[str] = deque(maxlen=_MODELS_PER_LINE)
    for record in records.texts(folder):
        if record["channel"] == "model":
            models.appendleft(record["text"])
        elif record["channel"] == channel and (record["site"] or not project_only):
            text = record["text"]
            for model in models:
                text = text.replace(model, "")
            timed = timed or record["after_clock"] or always_timed
            line = Line("", records.location(record["site"]), record["step"] + 1, record["sequence"], timed)
            *complete, pending = (pending + plain_tensors(text)).split("\n")
            yield from (line._replace(text=_settled(text)) for text in complete)
            pending, timed = _settled(pending), timed and bool(pending)
    yield line._replace(text=pending)


def file_lines(path: Path, timed: bool, name: str | None = None) -> Iterator[Line]:
    """`name` is given for a file of the project; its own lines are then the locations."""
    with path.open(encoding="utf-8", errors="replace", newline="\n") as file:
        number = 0
        while chunk := "".join(file.readlines(_CHUNK)):
            for text in plain_tensors(chunk).removesuffix("\n").split("\n"):
                number += 1
                yield Line(_settled(text), Location(name, number) if name else None, timed=timed)


def _settled(text: str) -> str:
    """What a terminal would be left showing: a progress line is redrawn as often as the clock allows."""
    drawn = [part for part in text.split("\r") if part.strip()]
    return (drawn[-1] if drawn else "") + ("\r" if text.endswith("\r") else "")


def compare_lines(
    first: Iterable[Line], second: Iterable[Line], sandboxes: tuple[Path, Path], what: str, rules: Rules
) -> tuple[Divergence | None, int]:
    """The first difference, and how many numbers agreed before it."""
    numbers = 0
    streams = [_tokens(lines, sandbox, rules) for lines, sandbox in zip((first, second), sandboxes, strict=True)]
    for one, other in itertools.zip_longest(*streams):
        if one is None or other is None:
            return (_divergence(one, other, f"{what} is longer on one side") if rules.whole else None), numbers
        if not _agree(one[0], other[0], rules):
            same_text = one[0].text == other[0].text
            return _divergence(one, other, f"{what} {'has another shape' if same_text else 'differs'}"), numbers
        numbers += one[0].number is not None
    return None, numbers


def _tokens(lines: Iterable[Line], sandbox: Path, rules: Rules) -> Iterator[tuple[Token, Line]]:
    tokeniser = Tokeniser()
    for line in lines:
        if rules.across_devices and _ABOUT_DEVICES.search(line.text):
            continue  # such as `Namespace(cuda=True)`
        text = line.text.replace(str(sandbox), "PROJECT")
        yield from ((token, line) for token in tokeniser.tokens(text, line.timed) if token.text not in rules.reworded)


def _agree(one: Token, other: Token, rules: Rules) -> bool:
    if one.depth != other.depth:
        return False
    if one.number is None or other.number is None or one.text == other.text:
        return one.text == other.text
    if not (math.isfinite(one.number) and math.isfinite(other.number)):
        return one.number == other.number or (math.isnan(one.number) and math.isnan(other.number))
    if not one.unit and not other.unit:
        whole = all(token.text.lstrip("+-").isdigit() for token in (one, other))
        return one.number == other.number and (not whole or one.text.lstrip("+-0") == other.text.lstrip("+-0"))
    rtol, atol = rules.tolerance.bounds("number")
    allowed = max(atol, rtol * max(abs(one.number), abs(other.number)))
    display = sum(token.unit / 2 for token in (one, other) if token.is_rounded and one.unit != other.unit)
    if rules.rounded and one.unit == other.unit < 0.1 and min(one.digits, other.digits) >= 3:
        display = one.unit
    return abs(one.number - other.number) <= allowed + display


def _divergence(one: tuple[Token, Line] | None, other: tuple[Token, Line] | None, summary: str) -> Divergence:
    first, second = (
        Seen(side[1].location, text=_excerpt(*side)) if side else Seen(text="nothing") for side in (one, other)
    )
    numbers = [side[0].number for side in (one, other) if side and side[0].number is not None]
    error = abs(numbers[0] - numbers[1]) if len(numbers) == 2 else None
    step = next(side[1].step for side in (one, other) if side)
    return Divergence(
        one[1].sequence if one else math.inf, Difference("printed", summary, step, first, second, "", error)
    )


def _excerpt(token: Token, line: Line) -> str:
    text = " ".join(line.text.replace("≈", "").split())
    start = max(0, min(text.find(token.text) - _SHOWN // 2, len(text) - _SHOWN))
    return "…" * (start > 0) + text[start : start + _SHOWN] + "…" * (start + _SHOWN < len(text))
