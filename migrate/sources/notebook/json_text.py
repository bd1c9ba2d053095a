"""Find values in JSON text and replace a cell's source, leaving every other byte as it is."""

import json
import re
from collections.abc import Iterator

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")


def children(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The start and end of each item of the list, or each key and value of the object, at `start` of valid JSON."""
    at = start + 1
    while text[at := _skip(text, at)] not in "]}":
        end = _DECODER.raw_decode(text, at)[1]
        yield at, end
        at = end


def member(text: str, start: int, key: str) -> tuple[int, int]:
    spans = list(children(text, start))
    return {json.loads(text[slice(*name)]): value for name, value in zip(spans[::2], spans[1::2], strict=True)}[key]


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def with_source(old: str, source: str, ascii_only: bool) -> str:
    """`source` in the form of `old`, which is a JSON string or a list of lines."""
    if old.startswith('"'):
        return json.dumps(source, ensure_ascii=ascii_only)
    spans = list(children(old, 0))
    as_written = {json.loads(old[start:end]): old[start:end] for start, end in spans}
    opening, closing = old[: spans[0][0]], old[spans[-1][1] :]
    separator = old[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + (opening[1:] or " ")
    lines = re.findall(r"[^\n]*\n|[^\n]+", source)
    items = [as_written.get(line) or json.dumps(line, ensure_ascii=ascii_only) for line in lines]
    return opening + separator.join(items) + closing if items else "[]"
