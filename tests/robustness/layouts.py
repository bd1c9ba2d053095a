"""Write one syntax tree in any of the ways that people could."""

import ast
import io
import itertools
import keyword
import tokenize
from dataclasses import dataclass

from migrate.sources.syntax import ASYNC_STAND_IN, parse

HEADERS = {"if", "for", "while", "with", "def", "class", "async", "case"}
COMMENTS = ["plain", "größer 模型", "(", ")", "a, b = c[0];", "it's", '"""', "ends in \\", "x / y - 1", "\u2028"]
COMMENTS += ["x.byte() BatchNorm InstanceNorm create_graph volatile"]  # words that rules look for in code


@dataclass
class Line:
    depth: int
    words: list[str]

    @property
    def is_simple(self):
        return self.words[0] != "@" and self.words[-1] != ":"


def plainly(tree):
    return ast.unparse(tree).replace(ASYNC_STAND_IN, "async") + "\n"


def laid_out(tree, random):
    """Each habit is absent from some files, rare in some and frequent in others."""
    habits = "comma semicolon suite comment inner-comment break backslash space blank form-feed"
    rates = {habit: random.choice([0, 0, 0.05, 0.4]) for habit in habits.split()}
    rates["parentheses"] = random.choice([0, 0.1, 0.4, 1])  # with all of them, no edit can get precedence wrong
    numbers = itertools.count()

    def does(habit):
        return random.random() < rates[habit]

    def comment():
        return f"# {next(numbers)} {random.choice(COMMENTS)}"

    def gap(left, right, in_brackets):
        margin = " " * random.randrange(12)
        if in_brackets and does("inner-comment"):
            return f"  {comment()}\n{margin}"
        if in_brackets and does("break"):
            return f"\n{margin}"
        if left != "async" and does("backslash") and random.random() < 0.3:
            return f" \\\n{margin}"
        if does("space"):
            return random.choice([" ", "  ", "\t"])
        return " " * ((left[-1].isalnum() or left[-1] in "_'\"") and (right[0].isalnum() or right[0] in "_'\""))

    indent, text = random.choice(["    ", "    ", "  ", "\t"]), ""
    for line in _joined(_lines(_with_parentheses(ast.unparse(tree), does)), does):
        text += random.choice(["\n", "  \n"]) * does("blank") + "\f\n" * does("form-feed")
        text += f"{indent * random.choice([0, line.depth])}{comment()}\n" * does("comment")
        text += "\f" * (does("form-feed") and random.random() < 0.2) + indent * line.depth + line.words[0]
        depth = 0
        for left, right in itertools.pairwise(line.words):
            depth += (left in ("(", "[", "{")) - (left in (")", "]", "}"))
            text += gap(left, right, depth > 0) + right
        text += " " * does("space") + f"  {comment()}" * does("comment") + "\n"
    text = text.removesuffix(random.choice(["", "", "\n"])).replace("\n", random.choice(["\n", "\n", "\r\n", "\r"]))
    return text.replace(ASYNC_STAND_IN, "async")


def _with_parentheses(text, does):
    """And with commas after last arguments."""
    tree, lines, added = parse(text, "<program>"), text.encode().split(b"\n"), []
    whole = (node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr | ast.pattern))
    untouched = {part for node in whole for part in ast.walk(node) if part is not node}
    untouched |= {node.target for node in ast.walk(tree) if isinstance(node, ast.AnnAssign | ast.NamedExpr)}
    for node in ast.walk(tree):
        if not isinstance(node, ast.expr) or node in untouched:
            continue
        if isinstance(node, ast.Call) and (node.args or node.keywords) and does("comma"):
            added.append((node.end_lineno, node.end_col_offset - 1, 1, b","))
        is_bare = any(isinstance(part, ast.Slice | ast.Starred) for part in (node, *getattr(node, "elts", ())))
        if not is_bare and does("parentheses"):
            added += [(node.lineno, node.col_offset, 2, b"("), (node.end_lineno, node.end_col_offset, 0, b")")]
    for line, column, _, mark in sorted(added, reverse=True):
        lines[line - 1] = lines[line - 1][:column] + mark + lines[line - 1][column:]
    return b"\n".join(lines).decode()


def _lines(text):
    starts = list(itertools.accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
    lines, words, depth, open_strings = [], [], 0, []
    for token in tokenize.generate_tokens(io.StringIO(text + "\n").readline):
        kind = tokenize.tok_name[token.type]
        depth += (kind == "INDENT") - (kind == "DEDENT")
        if kind == "FSTRING_START":  # since Python 3.12
            open_strings.append(starts[token.start[0] - 1] + token.start[1])
        elif kind == "FSTRING_END":
            start = open_strings.pop()
            words += [text[start : starts[token.end[0] - 1] + token.end[1]]] * (not open_strings)
        elif kind == "NEWLINE":
            lines.append(Line(depth, _without_needless_parentheses(words)))
            words = []
        elif token.string.strip() and not open_strings:
            words.append(token.string + " " * (kind == "NUMBER" and token.line[token.end[1] :].lstrip()[:1] == "."))
    return lines


def _without_needless_parentheses(words):
    """`ast.unparse` writes `f((x for x in y))`, and people do not."""
    for start in reversed(range(1, len(words) - 1)):
        is_call = words[start - 1].isidentifier() and not keyword.iskeyword(words[start - 1])
        if is_call and words[start : start + 2] == ["(", "("]:
            depths = list(
                itertools.accumulate((w in ("(", "[", "{")) - (w in (")", "]", "}")) for w in words[start + 1 :])
            )
            end = start + 1 + depths.index(0)
            if words[end + 1] == ")" and ("for", 1) in zip(words[start + 1 : end], depths, strict=False):
                del words[end], words[start + 1]
    return words


def _joined(lines, does):
    """With semicolons, and with suites on the line of their header."""
    joined = []
    for line in lines:
        if joined and joined[-1].is_simple and line.is_simple and joined[-1].depth == line.depth and does("semicolon"):
            joined[-1].words += [";", *line.words]
        else:
            joined.append(line)
    for line in joined:
        line.words += [";"] * (line.is_simple and does("semicolon"))
    for at in reversed(range(1, len(joined))):
        header, line = joined[at - 1 : at + 1]
        is_alone = header.depth < line.depth and all(later.depth < line.depth for later in joined[at + 1 : at + 2])
        if is_alone and line.is_simple and line.words[0] not in HEADERS and does("suite"):
            header.words += joined.pop(at).words
    return joined
