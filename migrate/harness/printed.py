"""Compare what two runs printed, logged and wrote to text files."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

from migrate.harness import records
from migrate.harness.divergence import Divergence
from migrate.harness.rewording import Wording
from migrate.harness.tokens import Token, Tokeniser, plain_tensors, without_noise
from migrate.harness.tolerance import Tolerance
from migrate.harness.verdict import Difference, Location, Seen

_SHOWN = 160  # characters of a line
_CHUNK = 2**20
_MODELS_PER_LINE = 8
_ABOUT_DEVICES = re.compile("cuda|cudnn|gpu|cpu|device", re.IGNORECASE)
_MOST_WORDS = 10_000
_SMALL_RTOL = 1e-2  # how closely numbers must agree that are within `atol` of each other


class Line(NamedTuple):
    """`timed`: someone read a clock for it. `readings`: how often the project had done so by then, if that is known."""

    text: str
    location: Location | None = None
    step: int | None = None
    sequence: float = math.inf
    timed: bool = False
    readings: int | None = None


class Stream(NamedTuple):
    lines: Iterable[Line]
    sandbox: Path
    wording: Wording = Wording()


Slot = tuple[tuple[str, ...], int]  # the words of a line, and the position of a token in it


@dataclass(frozen=True)
class Rules:
    """`rounded`: the tensors differ in their last bits, so the last printed digit may fall either way.

    `clocked` are the first side's numbers that were seen to change with the clock.
    """

    tolerance: Tolerance
    whole: bool
    rounded: bool
    across_devices: bool = False
    clocked: frozenset[Slot] = frozenset()
    clocks_differ: bool = False  # the sides did not read the same times


@dataclass
class Tally:
    """What agreed, and the places of what was let pass."""

    numbers: int = 0
    words: set[str] = field(default_factory=set)
    reworded: set[Location] = field(default_factory=set)
    durations: set[str] = field(default_factory=set)
    residues: set[str] = field(default_factory=set)


def recorded_lines(folder: Path, channel: str, *, project_only: bool) -> Iterator[Line]:
    pending, timed, line = "", False, Line("")
    models: deque[str] = deque(maxlen=_MODELS_PER_LINE)
    for record in records.texts(folder):
        if record["channel"] == "model":
            models.appendleft(record["text"])
        elif record["channel"] == channel and (record["site"] or not project_only):
            text = record["text"]
            for model in models:
                text = text.replace(model, "")
            timed = timed or record["after_clock"]
            place = records.location(record["site"]), record["step"] + 1, record["sequence"]
            line = Line("", *place, timed, record["readings"])
            *complete, pending = (pending + plain_tensors(text)).split("\n")
            yield from (line._replace(text=_settled(text)) for text in complete)
            pending, timed = _settled(pending), timed and bool(pending)
    yield line._replace(text=pending)


def file_lines(path: Path, name: str | None = None) -> Iterator[Line]:
    """`name` is given for a file of the project; its own lines are then the locations."""
    with path.open(encoding="utf-8", errors="replace", newline="\n") as file:
        number = 1
        for chunk in _chunks(file):
            for offset, text in enumerate(plain_tensors(chunk).split("\n")):
                number += offset > 0
                yield Line(_settled(text), Location(name, number) if name else None, timed=True)


def _chunks(file: TextIO) -> Iterator[str]:
    """They end with a line, or else between two words: JSON can be one line of any length."""
    rest = ""
    while more := file.read(_CHUNK):
        text = rest + more
        end = text.rfind("\n") + 1 or max(map(text.rfind, ", \t")) + 1 if len(more) == _CHUNK else len(text)
        yield text[:end]
        rest = text[end:]
    yield rest


def _settled(text: str) -> str:
    """What a terminal would be left showing: a progress line is redrawn as often as the clock allows."""
    drawn = [part for part in text.split("\r") if part.strip()]
    return (drawn[-1] if drawn else "") + ("\r" if text.endswith("\r") else "")


class _Reader:
    """The tokens of a stream, a line at a time."""

    def __init__(self, stream: Stream, across_devices: bool, tally: Tally) -> None:
        self._stream, self._lines, self._tokeniser = stream, iter(stream.lines), Tokeniser()
        self._across_devices, self._tally = across_devices, tally
        self.line, self.is_reworded, self.position = Line(""), False, 0
        self.tokens: list[Token] = []
        self.words: tuple[str, ...] = ()
        self.peak = 0.0  # of the numbers in brackets

    def peek(self) -> Token | None:
        while self.position == len(self.tokens):
            if not self.next_line():
                return None
        return self.tokens[self.position]

    def next_line(self) -> bool:
        if (line := next(self._lines, None)) is None:
            return False
        self.line, self.position, self.is_reworded = line, 0, False
        is_skipped = self._across_devices and _ABOUT_DEVICES.search(line.text)  # such as `Namespace(cuda=True)`
        self.tokens = [] if is_skipped or not line.text else self._tokens(line)
        self.words = tuple(token.text for token in self.tokens if token.number is None)
        self.peak = max((abs(token.number or 0) for token in self.tokens if token.depth and token.unit), default=0.0)
        return True

    def _tokens(self, line: Line) -> list[Token]:
        wording, precisions = self._stream.wording, set[float]()
        if added := next((message for message in wording.added if message.is_at(line.location)), None):
            self._tally.reworded.add(added.location)
            return []
        text = without_noise(line.text.replace(str(self._stream.sandbox), "PROJECT"), line.timed)
        renamed = wording.renamed.get(text.strip())
        for message in wording.changed:
            if (marked := message.marked(text, line.location)) is not None:
                text, self.is_reworded = marked, True
                precisions |= {float(f"1e-{digits}") for digits in message.precisions}
                self._tally.reworded.add(message.location)
        tokens = self._tokeniser.tokens(renamed or text, line.timed)
        return [token._replace(is_rounded=True) if token.unit in precisions else token for token in tokens]

    def fields(self) -> list[tuple[str, list[Token]]]:
        """Each run of words with the numbers that follow it, under its last word."""
        found: list[tuple[str, list[Token]]] = []
        for token in self.tokens:
            if not found or (token.number is None and found[-1][1][-1].number is not None):
                found.append(("", []))
            label, tokens = found[-1]
            tokens.append(token)
            found[-1] = token.text.lower() if token.number is None else label, tokens
        return found


def compare_lines(first: Stream, second: Stream, what: str, rules: Rules, tally: Tally) -> Divergence | None:
    """The first difference. `tally` takes what came before it."""
    mine, theirs = _Reader(first, rules.across_devices, Tally()), _Reader(second, rules.across_devices, tally)
    while True:
        one, other = mine.peek(), theirs.peek()
        if one and other and mine.position == theirs.position == 0 and (mine.is_reworded or theirs.is_reworded):
            _put_in_order(mine, theirs)
            other = theirs.peek()
        if one and other and _agree(one, other, rules):
            tally.numbers += one.number is not None
            if one.number is None and len(tally.words) < _MOST_WORDS:
                tally.words.add(one.text)
        elif skipping := [reader for reader, token in ((mine, one), (theirs, other)) if token and token.is_wording]:
            for reader in skipping:
                reader.position += 1
            continue
        elif one is None or other is None:
            is_longer = rules.whole and (one or other)
            return _divergence(mine, theirs, f"{what} is longer on one side") if is_longer else None
        elif _is_residue(one, other, mine.peak, rules):
            tally.residues.add(str(theirs.line.location or what))
        else:
            suspect = _may_be_clock(one, other, mine.line, theirs.line, rules)
            if not (suspect and (mine.words, mine.position) in rules.clocked):
                summary = f"{what} {'has another shape' if one.text == other.text else 'differs'}"
                return _divergence(mine, theirs, summary, suspect)
            tally.durations.add(str(theirs.line.location or what))
        mine.position += 1
        theirs.position += 1


def varying(first: Stream, second: Stream) -> set[Slot]:
    """The numbers that differ between two runs of one side, which need not have printed the same lines."""
    mine, theirs = _Reader(first, False, Tally()), _Reader(second, False, Tally())
    waiting: dict[tuple[str, ...], deque[list[Token]]] = defaultdict(deque)
    found: set[Slot] = set()
    while mine.next_line():
        while not waiting[mine.words] and theirs.next_line():
            waiting[theirs.words].append(theirs.tokens)
        if waiting[mine.words]:
            pairs = enumerate(zip(mine.tokens, waiting[mine.words].popleft(), strict=False))
            found |= {(mine.words, position) for position, (one, other) in pairs if one.text != other.text}
    return found


def _put_in_order(mine: _Reader, theirs: _Reader) -> None:
    """A port may print the same labelled values in another order."""
    labels, fields = [label for label, _ in mine.fields()], theirs.fields()
    by_label = dict(fields)
    if len(labels) == len(fields) == len(by_label) and set(labels) == by_label.keys():
        theirs.tokens = [token for label in labels for token in by_label[label]]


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
    size = max(abs(one.number), abs(other.number))
    if rules.tolerance.atol is None:
        atol = min(atol, _SMALL_RTOL * size)
    display = sum(token.unit / 2 for token in (one, other) if token.is_rounded and one.unit != other.unit)
    if rules.rounded and one.unit == other.unit < 0.1 and min(one.digits, other.digits) >= 3:
        display = one.unit
    return abs(one.number - other.number) <= max(atol, rtol * size) + display


def _is_residue(one: Token, other: Token, peak: float, rules: Rules) -> bool:
    """Both are all but zero, and something shows that rounding left them there."""
    if rules.tolerance.atol is not None or one.number is None or other.number is None or one.depth != other.depth:
        return False
    rtol, atol = rules.tolerance.bounds("number")
    gap, nonzero = abs(one.number - other.number), [token for token in (one, other) if token.number]
    if not gap <= atol:
        return False
    if one.depth and gap <= rtol * peak / 10:  # beside much larger elements
        return True
    is_last_digit = one.unit == other.unit and gap <= 1.5 * one.unit and "e" not in one.text
    is_tiny = all(token.digits >= 3 and abs(token.number or 0) < atol / 10 for token in nonzero)
    return (rules.rounded and (is_last_digit or is_tiny)) or all(map(_has_few_bits, nonzero))


def _has_few_bits(token: Token) -> bool:
    """As has the difference of two floats that are all but equal, such as 1.1921e-07."""
    fraction, exponent = math.frexp(token.number or 0)
    nearest = math.ldexp(round(fraction * 16) / 16, exponent)
    return token.digits >= 4 and abs(nearest - (token.number or 0)) <= max(token.unit / 2, abs(nearest) * 1e-7)


def _may_be_clock(one: Token, other: Token, mine: Line, theirs: Line, rules: Rules) -> bool:
    if one.number is None or other.number is None:
        return False
    return one.like_duration or rules.clocks_differ or mine.readings != theirs.readings


def _divergence(mine: _Reader, theirs: _Reader, summary: str, may_be_clock: bool = False) -> Divergence:
    sides = [(reader.peek(), reader.line) for reader in (mine, theirs)]
    first, second = (
        Seen(line.location, text=_excerpt(token, line)) if token else Seen(text="nothing") for token, line in sides
    )
    numbers = [token.number for token, _ in sides if token and token.number is not None]
    error = abs(numbers[0] - numbers[1]) if len(numbers) == 2 else None
    step = next(line.step for token, line in sides if token)
    difference = Difference("printed", summary, step, first, second, "", error)
    return Divergence(mine.line.sequence if mine.peek() else math.inf, difference, may_be_clock=may_be_clock)


def _excerpt(token: Token, line: Line) -> str:
    text = " ".join(line.text.replace("≈", "").split())
    start = max(0, min(text.find(token.text) - _SHOWN // 2, len(text) - _SHOWN))
    return "…" * (start > 0) + text[start : start + _SHOWN] + "…" * (start + _SHOWN < len(text))
