import ast

from codemods.listing import as_list
from codemods.provenance import is_member_from
from codemods.registered import follow_registry
from migrate.facts import DType, Kind
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.python2 import is_guarded
from migrate.rewrite.usage import definition

rule = Rule(
    "removed-stdlib",
    "Replace what the standard library has removed",
    why="""`collections.Iterable` and the other abstract classes have been only in `collections.abc` since Python 3.10.
    `StopIteration` no longer ends a generator quietly, and `random.sample` refuses sets and the keys of a dict.""",
    before="from collections import Iterable",
    after="from collections.abc import Iterable",
    releases=ALWAYS,
)
follow_registry(rule)

STOPPED = "StopIteration in a generator is a RuntimeError today"


def generator_around(code: Code, node: ast.AST) -> ast.FunctionDef | None:
    function = code.scope(node)
    points: list[ast.AST] = [*code.source.all(ast.Yield), *code.source.all(ast.YieldFrom)]
    is_generator = any(code.scope(point) is function for point in points)
    return function if is_generator and isinstance(function, ast.FunctionDef) else None


def inside(code: Code, node: ast.AST, kind: type[ast.stmt]) -> bool:
    return any(isinstance(around, kind) and code.scope(around) is code.scope(node) for around in code.ancestors(node))


@rule.on(ast.Raise)
def stop_iteration(code: Code, node: ast.Raise) -> Answer:
    if node.exc is None or ast.unparse(node.exc) not in ("StopIteration", "StopIteration()"):
        return None
    if not generator_around(code, node) or inside(code, node, ast.Try):
        return None
    return fixed(node, STOPPED, code.edit.replace(node, "return"))


def may_stop(code: Code, call: CallSite) -> bool:
    is_bare = call.library == "builtins.next" and len(call.args) == 1
    return is_bare and inside(code, call.node, ast.While) and not inside(code, call.node, ast.Try)


def was_stopped(code: Code, node: ast.AST) -> bool:
    return code.relied(node, rule.name) and code.facts.details(node, rule.name) == [STOPPED]


@rule.on(ast.FunctionDef)
def stopped_generator(code: Code, function: ast.FunctionDef) -> Answer:
    last = function.body[-1]
    if not generator_around(code, last):
        return None
    parts = (node for line in function.body for node in ast.walk(line) if isinstance(node, ast.stmt | ast.expr))
    own = [node for node in parts if code.scope(node) is function]
    is_seen = any(was_stopped(code, node) and not isinstance(code.statement(node), ast.Raise) for node in own)
    if not is_seen and not any(may_stop(code, call) for call in filter(None, map(code.call, own))):
        return None
    edits = code.edit.nest(function.body[ast.get_docstring(function) is not None :], "try:")
    if not edits:
        return review(last, f"{STOPPED}; catch it, and return")
    style = code.edit.style
    handler = f"except StopIteration:{style.newline}{style.margin(last)}{style.indent}return"
    return fixed(last, STOPPED, *edits, code.edit.insert_after(last, handler)).either_way()


@rule.on_call("getchildren")
def children(code: Code, call: CallSite) -> Answer:
    method = call.node.func
    if not isinstance(method, ast.Attribute) or not call.is_method or call.args:
        return None
    if not is_member_from(code, method, "xml") and not code.facts.always_relied(call.node, rule.name):
        return None
    return fixed(call.node, "getchildren is gone", code.edit.replace(call.node, "list({it})", it=method.value))


@rule.on_call("open")
def universal_newlines(code: Code, call: CallSite) -> Answer:
    mode = call.arg(1, "mode")
    if call.library not in ("builtins.open", "io.open") or not isinstance(mode, ast.Constant):
        return None
    if not isinstance(mode.value, str) or "U" not in mode.value:
        return None
    kept = "r" + mode.value.replace("U", "").replace("r", "")
    return fixed(call.node, "the mode U is gone, and is how text is read anyway", code.edit.replace(mode, repr(kept)))


def is_set(code: Code, node: ast.expr) -> bool:
    node = definition(code, node)
    if isinstance(node, ast.BinOp):
        return is_set(code, node.left)
    makers = "keys", "items", "set", "frozenset", "difference", "union", "intersection"
    return isinstance(node, ast.Set | ast.SetComp) or code.call(node, *makers) is not None


@rule.on_call("sample")
def sample(code: Code, call: CallSite) -> Answer:
    population = call.arg(0, "population")
    if population is None or not (
        code.relied(call.node, rule.name) or (call.is_from("random") and is_set(code, population))
    ):
        return None
    return fixed(call.node, "random.sample needs a sequence today", as_list(code, population)).either_way()


@rule.on_call("randint", "randrange")
def whole_bounds(code: Code, call: CallSite) -> Answer:
    """A bound that was not whole raised, so `int` changes none that worked."""
    if not call.is_from("random"):
        return None
    is_seen = code.relied(call.node, rule.name)
    floats = [
        bound
        for bound in call.args
        if code.of(bound).all(lambda value: value.kind is Kind.NUMBER and value.dtype is DType.FLOAT)
    ]
    bounds = floats or [bound for bound in call.args if is_seen and not isinstance(bound, ast.Constant | ast.Starred)]
    edits = [code.edit.wrap(bound, "int({it})") for bound in bounds]
    return fixed(call.node, f"{call.name} refuses a float from Python 3.12 on", *edits).either_way() if edits else None


@rule.on_call("seed")
def hashed_seed(code: Code, call: CallSite) -> Answer:
    if len(call.args) != 1 or not code.facts.always_relied(call.node, rule.name):
        return None
    message = "random.seed took the hash of such a value, and refuses it today"
    return fixed(call.node, message, code.edit.wrap(call.args[0], "hash({it})"))


@rule.harmless_if
def has_a_fallback(code: Code, node: ast.AST) -> bool:
    """Or it ended a generator, which has its own edit."""
    return is_guarded(code.source, node) or (was_stopped(code, node) and not isinstance(node, ast.Raise))
