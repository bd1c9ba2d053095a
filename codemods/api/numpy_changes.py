import ast

from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.usage import definition, same

numpy_alias = Rule(
    "numpy-alias",
    "Replace names that NumPy removed",
    why="`np.float` and `np.int` were only other names for Python's types, and are gone, as are `np.Inf` and its kin.",
    before="lengths = np.zeros(3, dtype=np.int)",
    after="lengths = np.zeros(3, dtype=int)",
    releases=ALWAYS,
)

ragged_array = Rule(
    "ragged-array",
    "Keep making an array of objects from rows of different lengths",
    why="NumPy used to fall back on an array of lists when the rows differed in length. Today it raises.",
    before="runs = np.array([[1, 2], [3]])",
    after="runs = np.array([[1, 2], [3]], dtype=object)",
)

BUILTINS = {"float": "float", "int": "int", "object": "object", "str": "str", "complex": "complex", "unicode": "str"}
RENAMED = {
    "Inf": "inf", "Infinity": "inf", "infty": "inf", "PINF": "inf", "NaN": "nan", "NAN": "nan", "float_": "float64",
    "complex_": "complex128", "string_": "bytes_", "unicode_": "str_", "product": "prod", "cumproduct": "cumprod",
    "alltrue": "all", "sometrue": "any", "round_": "round",
}  # fmt: skip
HELPER = '''
def array_of_rows(rows):
    """np.array as it was: an array of objects if the rows differ in length."""
    try:
        return NUMPY.array(rows)
    except ValueError:
        return NUMPY.array(rows, dtype=object)
'''


@numpy_alias.on(ast.Attribute)
def alias(code: Code, node: ast.Attribute) -> Answer:
    if (node.attr not in BUILTINS and node.attr not in RENAMED) or code.facts.name(node.value) != "numpy":
        return None
    if not isinstance(node.ctx, ast.Load):
        return None
    message = f"NumPy no longer has {node.attr}"
    if node.attr in RENAMED:
        return fixed(node, message, code.edit.rename(node, RENAMED[node.attr]))
    builtin, scopes = BUILTINS[node.attr], code.source.scopes
    if builtin in scopes.bound[scopes.owner(builtin, node)]:
        return fixed(
            node,
            message,
            code.edit.rename(node, {"float": "float64", "complex": "complex128"}.get(builtin, builtin + "_")),
        )
    return fixed(node, message, code.edit.replace(node, builtin))


@ragged_array.on_call("array", "asarray")
def array(code: Code, call: CallSite) -> Answer:
    rows = call.arg(0)
    if rows is None or not call.is_from("numpy") or len(call.node.args) + len(call.node.keywords) > 1:
        return None
    message = "these rows can differ in length, which NumPy refuses today"
    lengths = {
        len(row.elts) for row in getattr(definition(code, rows), "elts", []) if isinstance(row, ast.List | ast.Tuple)
    }
    if len(lengths) > 1:
        return fixed(call.node, message, code.edit.add_argument(call.node, "dtype=object"))
    module = getattr(getattr(call.node.func, "value", None), "id", None)
    if module not in code.source.scopes.bound[code.source.tree] or not (
        is_measured_by_row(code, rows) or code.relied(call.node, ragged_array.name)
    ):
        return None
    return fixed(
        call.node, message, code.edit.replace(call.node.func, "array_of_rows", helper=HELPER.replace("NUMPY", module))
    )


def is_measured_by_row(code: Code, rows: ast.expr) -> bool:
    """`[len(row) for row in rows]` in the same function shows that the lengths vary."""
    for loop in code.source.all(ast.comprehension):
        if same(loop.iter, rows) and code.scope(loop.iter) is code.scope(rows):
            measured = code.call(getattr(code.parent(loop), "elt", None), "len")
            if measured and measured.args and same(measured.args[0], loop.target):
                return True
    return False
