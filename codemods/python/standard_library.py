import ast
import collections.abc

from codemods.importing import moved_import, refer_to
from migrate.rewrite import ALWAYS, Answer, Code, Rule, fixed, review
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "removed-stdlib",
    "Replace what the standard library has removed",
    why="""`collections.Iterable` and the other abstract classes have been only in `collections.abc` since Python 3.10.
    `StopIteration` no longer ends a generator quietly.""",
    before="from collections import Iterable",
    after="from collections.abc import Iterable",
    releases=ALWAYS,
)

MOVED = {
    **{f"collections.{name}": f"collections.abc.{name}" for name in collections.abc.__all__},
    "time.clock": "time.process_time",
    "base64.encodestring": "base64.encodebytes",
    "base64.decodestring": "base64.decodebytes",
    "fractions.gcd": "math.gcd",
}
GONE = {"inspect.getargspec": "use inspect.getfullargspec, which calls the field `keywords` `varkw`"}


@rule.on(ast.Attribute, only=lambda known: known.name in MOVED or known.name in GONE)
def attribute(code: Code, node: ast.Attribute) -> Answer:
    old = code.facts.name(node) or ""
    if not isinstance(node.ctx, ast.Load) or is_guarded(code.source, node):
        return None
    if old in GONE:
        return review(node, f"{old} is gone; {GONE[old]}")
    return fixed(node, f"{old} is {MOVED[old]} today", refer_to(code, node, MOVED[old]))


@rule.on(ast.ImportFrom)
def imported(code: Code, node: ast.ImportFrom) -> Answer:
    return moved_import(code, node, MOVED)


@rule.on(ast.Raise)
def stop_iteration(code: Code, node: ast.Raise) -> Answer:
    if node.exc is None or ast.unparse(node.exc) not in ("StopIteration", "StopIteration()"):
        return None
    function = code.scope(node)
    if not any(code.scope(point) is function for point in code.source.all(ast.Yield)):
        return None
    if any(isinstance(around, ast.Try) and code.scope(around) is function for around in code.ancestors(node)):
        return None
    return fixed(node, "StopIteration in a generator is a RuntimeError today", code.edit.replace(node, "return"))


@rule.harmless_if
def has_a_fallback(code: Code, node: ast.AST) -> bool:
    return is_guarded(code.source, node)
