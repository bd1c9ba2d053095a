import ast

from codemods.defaults import write_out
from codemods.importing import importing, refer_to
from codemods.listing import as_list
from codemods.pickled_arrays import holds_objects
from codemods.provenance import is_member_from
from codemods.registered import follow_registry
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.python2 import Dialect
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

numpy_arguments = Rule(
    "numpy-arguments",
    "Pass what NumPy asks for today",
    why="""`np.load` read pickled objects, and `allow_pickle=True` restores that: it trusts the file, which can run any
    code. `np.stack` took any iterable, `np.sum` took a generator, and `copy=False` meant "only if needed".""",
    before="rows = np.stack(np.ones(2) * i for i in range(3))",
    after="rows = np.stack(list(np.ones(2) * i for i in range(3)))",
)

follow_registry(numpy_alias)
follow_registry(numpy_arguments)

HELPER = '''
def array_of_rows(rows):
    """np.array as it was: an array of objects if the rows differ in length."""
    try:
        return NUMPY.array(rows)
    except ValueError:
        return NUMPY.array(rows, dtype=object)
'''


@numpy_alias.on_call("ptp")
def peak_to_peak(code: Code, call: CallSite) -> Answer:
    method = call.node.func
    if not isinstance(method, ast.Attribute) or not call.is_method or not is_member_from(code, method, "numpy"):
        return None
    options = "".join(f", {{o{at}}}" for at, _ in enumerate(code.edit.arguments(call.node)))
    slots = {f"o{at}": code.source.span(option) for at, option in enumerate(code.edit.arguments(call.node))}
    edit = code.edit.replace(call.node, f"numpy.ptp({{it}}{options})", "", it=method.value, **slots)
    return fixed(call.node, "an array has no ptp today", importing(code, "numpy", edit))


@numpy_alias.on_call("asscalar", "in1d", "asfarray", "fromstring")
def function(code: Code, call: CallSite) -> Answer:
    node, message = call.node, f"NumPy no longer has {call.name}"
    if not call.is_from("numpy") or not isinstance(node.func, ast.Attribute) or call.is_opaque or not node.args:
        return None
    if call.name == "asscalar":
        return fixed(node, message, code.edit.replace(node, "{array}.item()", array=node.args[0]))
    if call.name == "in1d":
        return fixed(node, message, code.edit.rename(node.func, "isin"), code.edit.append(node, ".ravel()"))
    if call.name == "asfarray" and call.arg(1, "dtype") is None:
        return fixed(node, message, code.edit.rename(node.func, "asarray"), code.edit.add_argument(node, "dtype=float"))
    if call.name == "fromstring" and call.arg(3, "sep") is None:
        edits = code.edit.rename(node.func, "frombuffer"), code.edit.append(node, ".copy()")
        return fixed(node, "fromstring no longer reads bytes", *edits)
    return None


@numpy_arguments.on_call("load")
def load(code: Code, call: CallSite) -> Answer:
    if not call.is_from("numpy") or not (holds_objects(code, call) or code.relied(call.node, numpy_arguments.name)):
        return None
    message = (
        "np.load read pickled objects, and refuses them today; allow_pickle=True trusts the file, which can run code"
    )
    return write_out(code, call, 2, "allow_pickle=True", message)


@numpy_arguments.on_call("genfromtxt")
def text_as_bytes(code: Code, call: CallSite) -> Answer:
    dtype = call.arg(1, "dtype")
    if not call.is_from("numpy") or dtype is None or code.text(dtype) != "None":
        return None
    return write_out(code, call, None, "encoding='bytes'", "genfromtxt read text as bytes where it chose the dtype")


@numpy_arguments.on_call("stack", "vstack", "hstack", "dstack", "column_stack")
def stack(code: Code, call: CallSite) -> Answer:
    arrays = call.arg(0)
    if arrays is None or not call.is_from("numpy"):
        return None
    message = "NumPy stacks only a sequence today"
    if isinstance(arrays, ast.GeneratorExp) or code.relied(call.node, numpy_arguments.name):
        return fixed(call.node, message, as_list(code, arrays))
    if (
        code.call(definition(code, arrays), "map", "zip", "filter", "values")
        and code.source.dialect is Dialect.PYTHON_3
    ):
        return fixed(call.node, message, as_list(code, arrays))
    return None


@numpy_arguments.on_call("sum")
def generator_sum(code: Code, call: CallSite) -> Answer:
    terms = call.arg(0)
    if terms is None or not call.is_from("numpy") or len(call.node.args) + len(call.node.keywords) > 1:
        return None
    is_generator = isinstance(definition(code, terms), ast.GeneratorExp)
    if not is_generator and not code.facts.always_relied(call.node, numpy_arguments.name):
        return None
    scopes = code.source.scopes
    is_hidden = "sum" in scopes.bound[scopes.owner("sum", call.node)] or isinstance(call.node.func, ast.Name)
    edit = refer_to(code, call.node.func, "builtins.sum" if is_hidden else "sum")
    return fixed(call.node, "np.sum handed a generator to Python's sum, and refuses it today", edit)


@numpy_arguments.on_call("linspace")
def count(code: Code, call: CallSite) -> Answer:
    points = call.arg(2, "num")
    if points is None or not code.relied(call.node, numpy_arguments.name):
        return None
    return fixed(call.node, "linspace needs a whole number of points today", code.edit.wrap(points, "int({it})"))


@numpy_arguments.on_call("array")
def copy(code: Code, call: CallSite) -> Answer:
    flag = call.arg(None, "copy")
    if not call.is_from("numpy") or not isinstance(flag, ast.Constant) or flag.value is not False:
        return None
    return fixed(call.node, "copy=False copied if it had to, and raises today", code.edit.replace(flag, "None"))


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
