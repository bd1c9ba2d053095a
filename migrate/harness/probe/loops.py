# mypy: allow-untyped-defs, allow-untyped-calls
"""Make each loop of a module ask, before every round, whether it should go on.

for x in items: ...   becomes   loop = HOOK(may_evaluate, path, line)
                                for x in loop.items(items):
                                    if loop.is_over(): break
"""

import ast
import re

HOOK = "__torch_migrate_loop__"
# A loop in one of these builds one result, which must be whole.
_WHOLE = frozenset(["forward", "backward", "__getitem__"])
_OVER_DATA = re.compile(r"(?i)batch|loader|data|episode|epoch|test|val(?!u)|iter|sample|image|img|files")
_TRAINS = re.compile(r"^(backward|train|optimi[sz]e|learn)(_model|_step)?$|^update_(params|parameters|policy|model)$")


def instrument(tree, path):
    """Not recursive: old code has very long chains of `elif`."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef) and node.name in _WHOLE:
            continue
        for field in ("body", "orelse", "finalbody", "handlers"):
            block = getattr(node, field, [])
            pending += block
            if any(isinstance(statement, (ast.For, ast.While)) for statement in block):
                block[:] = [new for statement in block for new in _asking(statement, path)]


def _asking(loop, path):
    # Whoever takes from a generator may count on its going on.
    if not isinstance(loop, (ast.For, ast.While)) or _has(loop, (ast.Yield, ast.YieldFrom)):
        return [loop]
    name = "__loop_%d_%d__" % (loop.lineno, loop.col_offset)
    start = _parsed("%s = %s(%r, %r, %d)" % (name, HOOK, _looks_like_evaluation(loop), path, loop.lineno), loop)
    loop.body.insert(0, _parsed("if %s.is_over(): break" % name, loop))
    if isinstance(loop, ast.For):
        items = _parsed("%s.items()" % name, loop.iter).value
        items.args.append(loop.iter)
        loop.iter = items
    return [start, loop]


def _looks_like_evaluation(loop):
    """A guess. A loop over time steps or beam widths calls a model too, and one that trains may first warm up."""
    header = [loop.test] if isinstance(loop, ast.While) else [loop.target, loop.iter]
    return _mentions(header, _OVER_DATA) and not _mentions(loop.body, _TRAINS)


def _mentions(nodes, pattern):
    """The answer must be the same with the tracer's hooks in the tree, and after a port has dropped a `.data`."""
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        name = getattr(node, "id", "") or getattr(node, "attr", "")
        is_hook = name.startswith("__") or getattr(getattr(node, "value", None), "id", "").startswith("__")
        if pattern.search(name) and not is_hook and getattr(node, "attr", "") != "data":
            return True
    return False


def _has(node, kinds):
    return any(isinstance(inner, kinds) for inner in ast.walk(node))


def _parsed(text, at):
    statement = ast.parse(text).body[0]
    for node in ast.walk(statement):
        vars(node).update(
            lineno=at.lineno, end_lineno=at.lineno, col_offset=at.col_offset, end_col_offset=at.col_offset
        )
    return statement
