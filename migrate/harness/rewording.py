"""The fixed text of messages, and which of it a port changed. That is wording, and not a result."""

import ast
import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from migrate.harness.verdict import Location

WORD = re.compile(r"[^\W\d]\w*")
WORDING = "\ue000"  # marks a word that the other side need not have
_MESSAGE_CALL = re.compile(r"(?i)\w*print\w*|write|debug|info|warn(ing)?|error|(\w+_)?log(ging|ger|_\w+)?")
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+#\d.]*[a-zA-Z]|\{[^{}]*\}")
_PRECISION = re.compile(r"\.(\d+)[fFeE%]")
# The 1 of `Top-1` is no value.
_LABEL = re.compile(rf"(?<![\w{WORDING}])(?<!\d\.)(?!(?:nan|inf|True|False)\b)({WORD.pattern})(?:[-@]\d+\b(?!\.\d))?")


@dataclass(frozen=True)
class Message:
    """A call that prints, or text that is formatted. `templates` are its fixed texts, with their placeholders."""

    file: str
    lines: range
    templates: tuple[str, ...]
    is_constant: bool

    @property
    def location(self) -> Location:
        return Location(self.file, self.lines.start)

    @property
    def words(self) -> list[str]:
        return WORD.findall(_PLACEHOLDER.sub(" ", " ".join(self.templates)))

    @cached_property
    def precisions(self) -> frozenset[int]:
        placeholders = _PLACEHOLDER.findall(" ".join(self.templates))
        return frozenset(int(digits) for each in placeholders for digits in _PRECISION.findall(each))

    def is_at(self, location: Location | None) -> bool:
        return location is not None and location.file == self.file and location.line in self.lines

    def marked(self, text: str, location: Location | None) -> str | None:
        """`text` with this message's words marked and its brackets taken out, or `None` if it is not from here."""
        found = is_here = self.is_at(location)
        for pieces, has_values in self._pieces:
            if (is_here or any(map(WORD.search, pieces))) and (changed := _marked(text, pieces, has_values)):
                text, found = changed, True
        return text if found else None

    @cached_property
    def _pieces(self) -> list[tuple[list[str], bool]]:
        lines = [line for template in self.templates for line in re.split("[\r\n]", template)]
        parts = [[piece.replace("%%", "%").strip() for piece in _PLACEHOLDER.split(line)] for line in lines]
        return [(list(filter(None, each)), len(each) > 1 or not self.is_constant) for each in parts if any(each)]


def _marked(text: str, pieces: list[str], has_values: bool) -> str | None:
    done = []
    for piece in pieces:
        before, found, text = text.partition(piece)
        if not found:
            return None
        plain = re.sub(r"[][{}]", " ", piece) if has_values else piece
        done += [before, _LABEL.sub(rf"{WORDING}\1", plain)]
    return "".join([*done, text])


@dataclass
class Wording:
    """One side's messages that the other lacks. `renamed` gives the new text of those that hold no value."""

    changed: list[Message] = field(default_factory=list)
    added: list[Message] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)


def reworded(files: Iterable[tuple[list[Message], list[Message]]]) -> dict[str, Wording]:
    """By side, from the messages of each changed file before and after."""
    files = list(files)
    before, after = Wording(), Wording()
    counts = [Counter(each.templates for pair in files for each in pair[side]) for side in (0, 1)]
    lost, gained = counts[0] - counts[1], counts[1] - counts[0]
    for old, new in files:
        before.changed += [each for each in old if each.templates in lost]
        after.changed += [each for each in new if each.templates in gained]
        keys = [[each.templates for each in side] for side in (old, new)]
        for tag, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, keys[0], keys[1], autojunk=False
        ).get_opcodes():
            was, now = old[start:end], new[new_start:new_end]
            if tag == "insert":
                after.added += [each for each in now if each.words and each.templates not in counts[0]]
            elif tag == "replace" and len(was) == len(now) > 1:  # which of them is printed may be the result
                for one, other in zip(was, now, strict=True):
                    texts = [" ".join(each.templates).strip() for each in (one, other)]
                    is_plain = one.is_constant and other.is_constant and not re.search(r"[\d\r\n]", "".join(texts))
                    if is_plain and all(texts) and one.templates not in counts[1] and other.templates not in counts[0]:
                        before.renamed[texts[0]] = after.renamed[texts[1]] = texts[1]
    return {"before": before, "after": after}


def messages(file: str, tree: ast.Module | None) -> list[Message]:
    found: list[Message] = []
    pending: list[ast.AST] = [tree] if tree else []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and _MESSAGE_CALL.fullmatch(_called_name(node)):
            parts = node.args
        elif isinstance(node, ast.expr) and _template(node) is not None:
            parts = [node]
        else:
            pending += ast.iter_child_nodes(node)
            continue
        templates = tuple(text for part in parts for text in _fixed_texts(part))
        is_constant = all(isinstance(part, ast.Constant) for part in parts)
        found.append(Message(file, range(node.lineno, (node.end_lineno or 0) + 1), templates, is_constant))
    return sorted(found, key=lambda message: message.lines.start)


def _called_name(call: ast.Call) -> str:
    """`torch.log` is no logger."""
    if isinstance(call.func, ast.Attribute):
        has_text = any(text for argument in call.args for text in _fixed_texts(argument))
        return call.func.attr if has_text or not call.func.attr.startswith("log") else ""
    return getattr(call.func, "id", "")


def _fixed_texts(node: ast.expr) -> Iterator[str]:
    """Only text that is printed whatever the values are: in `"yes" if x else "no"` the words are a result."""
    pending = [node]
    while pending:
        match node := pending.pop():
            case ast.Constant(value=str(text)):
                yield text
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                pending += [right, left]
            case _ if template := _template(node):
                yield template


def _template(node: ast.expr) -> str | None:
    match node:
        case ast.JoinedStr(values=parts):
            return "".join(_template_part(part) for part in parts)
        case (
            ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str(text)))
            | ast.Call(func=ast.Attribute(attr="format", value=ast.Constant(value=str(text))))
        ):
            return text
    return None


def _template_part(part: ast.expr) -> str:
    match part:
        case ast.Constant(value=str(text)):
            return text
        case ast.FormattedValue(format_spec=ast.JoinedStr(values=[ast.Constant(value=str(layout))])):
            return f"{{:{layout}}}"
    return "{}"
