"""Turn printed text into the numbers and words that are results, however a torch version spells them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from migrate.harness.rewording import WORDING

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SCALAR = rf"(?:{_NUMBER}|[-+]?(?:nan|inf|NaN|Infinity)|True|False|true|false)"
_SCALARS = re.compile(rf"(?<![\w.]){_SCALAR}(?!\w)")
_ROUNDED = "≈"  # marks a number that torch rounded for display

_OLD_TENSOR = re.compile(
    r"(?:(?:Variable|Parameter) containing:)?"
    r"(?P<body>(?:\n(?:[-+\d.e* \t⋮⋱]|nan|inf|\([\d ,]+\.,\.\) =|Columns \d+ to \d+)*)*\n)?"
    r"\[torch\.[\w.]+Tensor (?:of size (?P<size>[\dx]+)(?: \(GPU \d+\))?|with no dimension)\]\n?"
)
_OLD_SLICE = re.compile(r"\([\d ,]+\.,\.\) =")
_OLD_COLUMNS = re.compile(r"Columns \d+ to \d+")
_NEW_TENSOR = re.compile(
    r"(?<![\w\"'])(?:Parameter containing:\n)?tensor\((?P<body>(?:[-+\d.,e\s\[\]]|nan|inf|True|False)*?)"
    r"(?:,\s*\w+=(?:[^()]|\([^()]*\))*)?\)"
)
_NUMPY = re.compile(r"\barray\(|\bnp\.\w+\(|\bnp\.(?=True_|False_)|(?<=True)_|(?<=False)_|,\s*dtype=[\w.]+(?=\))")
_PYTHON_2 = re.compile(r"(?<![\w'\"])u(?=['\"])|(?<=\d)L\b")
_NAMESPACE = re.compile(r"(?<=Namespace\()(?=\w+=).*(?=\))")
_FIELD_PART = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.""")

_NEVER_RESULTS = re.compile(
    "|".join(
        [
            r"\x1b\[[\d;?]*[A-Za-z]",  # colours
            r"^.*(?:\d%\|.*\||\d\s?(?:it/s|s/it)\b.*\]).*$",  # tqdm
            r"\b0x[0-9a-fA-F]{6,}|\btmp\w{6,8}\b|\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b",
            r"\b(?i:pid)\W{1,3}\d+",
            r"\b(?i:(?:py)?torch|numpy|python)(?: (?i:version))?\W{1,3}\d+\.\d+\.\d\S*",
            r"\bcuda(?::\d+)?\b|\bcpu\b|(?<=torch\.)(?:Byte|Bool)Tensor|(?<=torch\.)(?:uint8|bool)",
        ]
    ),
    re.MULTILINE,
)
_TIMESTAMPS = re.compile(
    r"\b\d{4}[-/]\d\d[-/]\d\d(?:[T _-]\d\d[-:_]?\d\d(?:[-:_]?\d\d)?(?:[.,]\d+)?)?|\b\d{8}[-_T]\d{4,6}"
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? \w{3} +\d+\b|\b\d+:\d\d:\d\d(?:[.,]\d+)?"
)
_DURATIONS = re.compile(
    rf"(?<![\w.]){_NUMBER}\s?(?:[mµun]?s|secs?|seconds?|m|mins?|minutes?|h|hours?|fps|\w+/s(?:ec)?)\b(?![:=])"
    rf"|\b(?:\w*_)?(?:time|elapsed|eta|took|duration|fps|speed|m?s/\w+)(?: \(\w+\))?"
    rf"[ \t:=\"']+(?:\d\d:\d\d|{_NUMBER})(?: \({_NUMBER}\))?",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    rf"(?P<alone>(?P<opening>\[+)\s*(?P<only>{_ROUNDED}?{_SCALAR})\s*(?P<closing>\]+))"
    rf"|(?P<number>{_ROUNDED}?(?:{_NUMBER}|(?<!\w){_SCALAR}(?!\w)))"
    rf"|(?P<word>{WORDING}*[^\W\d]\w*)|(?P<bracket>[][{{}}])"
)
_TRUTH = {"true": 1.0, "false": 0.0}


class Token(NamedTuple):
    """`unit` is the last printed place, or 0 for an integer. `depth` counts the brackets around it."""

    text: str
    depth: int
    number: float | None = None
    unit: float = 0.0
    digits: int = 0
    is_rounded: bool = False
    is_wording: bool = False
    like_duration: bool = False  # by its unit or its label, which proves nothing


def plain_tensors(text: str) -> str:
    """Spell every tensor as its numbers inside as many brackets as it has dimensions."""
    if "Tensor " in text:
        text = _OLD_TENSOR.sub(_old_tensor, text)
    return _NEW_TENSOR.sub(_new_tensor, text) if "tensor(" in text else text


def _old_tensor(match: re.Match[str]) -> str:
    """A wide matrix came in blocks of columns, each with a part of every row."""
    numbers: list[str] = []
    for matrix in _OLD_SLICE.split(match["body"] or ""):
        blocks = [rows for block in _OLD_COLUMNS.split(matrix) if (rows := _old_rows(block))]
        numbers += [number for parts in zip(*blocks, strict=False) for part in parts for number in part]
    return _spelled(numbers, (match["size"] or "").count("x") + 1)


def _old_rows(block: str) -> list[list[str]]:
    rows, exponent = [], 0
    for line in block.splitlines():
        found = _SCALARS.findall(line)
        if line.rstrip().endswith("*") and found:  # a factor, printed once for the rows below
            exponent = Decimal(found[0]).adjusted()
        elif found:
            rows.append([f"{n}e{exponent}" if exponent and n[-1].isdigit() and "e" not in n else n for n in found])
    return rows


def _new_tensor(match: re.Match[str]) -> str:
    body = match["body"].lstrip()
    return _spelled(_SCALARS.findall(body), len(body) - len(body.lstrip("[")))


def _spelled(numbers: list[str], rank: int) -> str:
    rank = rank if len(numbers) > 1 else 0
    return f" {'[' * rank}{' '.join(_ROUNDED + number for number in numbers)}{']' * rank} "


def _sorted_options(match: re.Match[str]) -> str:
    """Until Python 3.9, argparse printed them in this order."""
    fields, depth = [""], 0
    for part in _FIELD_PART.findall(match[0]):
        depth += (part in "([{") - (part in ")]}")
        if part == "," and depth == 0:
            fields.append("")
        else:
            fields[-1] += part
    return ", ".join(sorted(map(str.strip, fields), key=lambda field: field.partition("=")[0]))


def without_noise(line: str, timed: bool) -> str:
    """`timed` says that a clock was read for this line, so that `12:30:01` is a time."""
    line = _PYTHON_2.sub("", _NUMPY.sub("", _NEVER_RESULTS.sub(" ", line)))
    line = _NAMESPACE.sub(_sorted_options, line) if "Namespace(" in line else line
    return _TIMESTAMPS.sub(" ", line) if timed else line


class Tokeniser:
    """One for each stream of text: brackets stay open from line to line."""

    def __init__(self) -> None:
        self._depth = 0

    def tokens(self, line: str, timed: bool) -> Iterator[Token]:
        durations = [range(*match.span()) for match in _DURATIONS.finditer(line)] if timed else []
        for match in _TOKEN.finditer(line):
            if match["alone"]:
                opened, closed = len(match["opening"]), len(match["closing"])
                is_scalar = self._depth == 0 and opened == closed  # `[0.5]` is one number, as `0.5` is
                yield _number(match["only"], 0 if is_scalar else self._depth + opened)
                self._depth = max(0, self._depth + opened - closed)
            elif match["number"]:
                token = _number(match["number"], self._depth)
                yield token._replace(like_duration=True) if any(match.start() in span for span in durations) else token
            elif match["word"]:
                yield Token(match["word"].lstrip(WORDING), self._depth, is_wording=match["word"][0] == WORDING)
            else:
                self._depth = max(0, self._depth + (1 if match["bracket"] in "[{" else -1))


def _number(spelling: str, depth: int) -> Token:
    text = spelling.lstrip(_ROUNDED)
    if text.lower() in _TRUTH:
        return Token(text, depth, _TRUTH[text.lower()])
    mantissa, _, exponent = text.lower().partition("e")
    if not any(character.isdigit() for character in text) or (text.lstrip("+-").isdigit()) or len(exponent) > 4:
        return Token(text, depth, float(text))
    unit = float(f"1e{int(exponent or 0) - len(mantissa.partition('.')[2])}")
    digits = len(mantissa.lstrip("+-").replace(".", "").lstrip("0"))
    return Token(text, depth, float(text), unit, digits, spelling != text and not mantissa.endswith("."))
