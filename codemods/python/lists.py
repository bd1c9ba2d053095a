import ast

from codemods.ordering import first_to_run, later_mentions
from migrate.facts import Kind
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.python2 import Dialect, is_builtin, is_guarded
from migrate.rewrite.usage import same, uses

rule = Rule(
    "python2-lists",
    "Keep the lists that Python 2 gave",
    why="""`map`, `filter`, `zip`, `range`, `keys`, `values` and `items` gave lists. Today's results are lazy: some
    are empty the second time they are read, and `np.array` makes one object of them. The variable of a list
    comprehension also outlived it.""",
    before="lengths = map(len, ['a', 'bc'])",
    after="lengths = list(map(len, ['a', 'bc']))",
    releases=ALWAYS,
    language="python2",
)

BUILTINS, VIEWS = ("map", "filter", "zip", "range"), ("keys", "values", "items")
READ_ONCE = frozenset({
    "list", "tuple", "set", "frozenset", "dict", "OrderedDict", "Counter", "sorted", "sum", "min", "max", "any", "all",
    "enumerate", "iter", "zip", "map", "filter", "reduce", "join", "extend", "update", "chain", "writelines",
})  # fmt: skip
NEED_A_LIST = frozenset({"shuffle", "append", "extend", "sort", "reverse", "pop", "remove", "insert"})
NEED_A_SEQUENCE = NEED_A_LIST | {"array", "asarray", "stack", "cat", "concatenate", "choice", "sample", "index"}
RESIZE = ("pop", "popitem", "update", "setdefault", "clear")


@rule.on_call(*BUILTINS, *VIEWS)
def lazy(code: Code, call: CallSite) -> Answer:
    node, dialect = call.node, code.source.dialect
    if dialect is Dialect.PYTHON_3 or not gave_a_list(code, call) or is_guarded(code.source, node):
        return None
    if call.name == "filter" and code.of(call.arg(1)).all(lambda value: value.kind is Kind.STR):
        if dialect is Dialect.EITHER or code.call(code.parent(node), "join", "list"):
            return None
        return fixed(node, "filter gave a string in Python 2", code.edit.wrap(node, "''.join({it})"))
    if dialect is Dialect.EITHER:
        if not any(fails_today(code, call.name, use) for use in uses(code, node)):
            return None
    elif is_only_read(code, call):
        return None
    return fixed(node, f"{call.name} gave a list in Python 2", code.edit.wrap(node, "list({it})"))


def gave_a_list(code: Code, call: CallSite) -> bool:
    function = call.node.func
    if call.name in BUILTINS:
        return isinstance(function, ast.Name) and function.id == call.name and is_builtin(code.source, function)
    can_be_dict = code.of(call.receiver).any(lambda v: v.kind in (Kind.DICT, Kind.UNKNOWN, Kind.OBJECT, Kind.INSTANCE))
    return call.is_method and can_be_dict and not (call.is_ours or call.node.args or call.node.keywords)


def consumer(code: Code, node: ast.expr) -> str:
    """The name of the function that `node` is passed to."""
    call = code.call(code.parent(node))
    return (call.name or getattr(call.node.func, "id", "")) if call and node in call.node.args else ""


def is_only_read(code: Code, call: CallSite) -> bool:
    match parent := code.parent(call.node):
        case ast.For():
            return call.name not in VIEWS or not resizes(code, parent, call)
        case ast.comprehension(iter=iterable):
            return iterable is call.node
        case ast.Starred() | ast.Assign(targets=[ast.Tuple() | ast.List()]):
            return True
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container]):
            return container is call.node
    name = consumer(code, call.node)
    if call.name == "range" and name in ("tqdm", "reversed", "array", "LongTensor"):
        return True
    return name in READ_ONCE or (name == "len" and call.name in ("range", *VIEWS))


def resizes(code: Code, loop: ast.For, view: CallSite) -> bool:
    """A dict that changes size while its view is read raises."""
    assert view.receiver
    key = loop.target.elts[0] if isinstance(loop.target, ast.Tuple) else loop.target
    for node in ast.walk(loop):
        if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load) and same(node.value, view.receiver):
            if isinstance(node.ctx, ast.Del) or not same(node.slice, key):
                return True
        elif (call := code.call(node, *RESIZE)) and call.receiver and same(call.receiver, view.receiver):
            return True
    return False


def fails_today(code: Code, name: str, use: ast.expr) -> bool:
    parent = code.parent(use)
    does = parent.attr if isinstance(parent, ast.Attribute) else consumer(code, use)
    if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Mult):
        return True
    if does in ("append", "extend", "insert", "remove") and not isinstance(parent, ast.Attribute):
        return False
    if name == "range":
        return does in NEED_A_LIST
    is_indexed = isinstance(parent, ast.Subscript) and parent.value is use
    return is_indexed or does in NEED_A_SEQUENCE or (does == "len" and name in BUILTINS)


@rule.on(ast.ListComp)
def leaked_variable(code: Code, node: ast.ListComp) -> Answer:
    if code.source.dialect is not Dialect.PYTHON_2:
        return None
    statement = code.statement(node)
    for variable in (name for loop in node.generators for name in ast.walk(loop.target) if isinstance(name, ast.Name)):
        later = (name for name in later_mentions(code, variable, node) if code.scope(name) is code.scope(node))
        first = first_to_run(code, [name for name in later if not is_rebound(code, name)])
        is_assigned = any(getattr(target, "id", "") == variable.id for target in getattr(statement, "targets", ()))
        if first and isinstance(first.ctx, ast.Load) and not is_assigned and not isinstance(statement, ast.Return):
            return review(first, f"in Python 2, {variable.id} here was the last item of `{code.text(node)}`")
    return None


def is_rebound(code: Code, name: ast.Name) -> bool:
    loops = (loop for around in code.ancestors(name) for loop in getattr(around, "generators", ()))
    return any(getattr(target, "id", "") == name.id for loop in loops for target in ast.walk(loop.target))
