"""Code that insists on a GPU: guards that stop the program, flags that are always on, and shares by card."""

import ast
import re

from codemods.devices.choice import AVAILABLE, COUNT, LOOKS_LIKE_CPU_FLAG, choices
from codemods.devices.moves import NEEDS_GPU
from codemods.devices.target import HAS_GPU, has_gpu_early
from codemods.devices.tensor_types import spelled_type
from codemods.searching import callers
from migrate.rewrite import Answer, CallSite, Code, Project, fixed, review
from migrate.rewrite.usage import definition, is_condition, uses

REFUSES = "this stopped the program where there is no GPU; it now goes on with the CPU"
EXITS = ("sys.exit", "builtins.exit", "builtins.quit", "os._exit")
SET_UP = ("builtins.print", "logging.", "torch.cuda.", "torch.backends.", "torch.set_default_tensor_type")
# A file with kernels of its own does need its GPU.
HAS_KERNELS = re.compile(r"cupy|pycuda|pynvrtc|numba|data_ptr|cpp_extension|utils\.ffi|\b_ext\b|\w_(cuda|gpu)[.(]")


def finds_gpu(code: Code, test: ast.expr) -> bool | None:
    """True if `test` says just that the machine has a GPU, and False if just that it has none."""
    match test := definition(code, test):
        case ast.UnaryOp(ast.Not(), operand) if not isinstance(operand, ast.UnaryOp):
            found = None if definition(code, operand) is test else finds_gpu(code, operand)
            return None if found is None else not found
        case ast.Call(function) if code.facts.name(function) in (AVAILABLE, COUNT):
            return True
        case ast.Compare(left, [operator], [ast.Constant(bound)]) if code.call(definition(code, left)):
            if finds_gpu(code, left):
                return COMPARISONS.get((type(operator), bound))
    return None


COMPARISONS: dict[tuple[type[ast.cmpop], object], bool] = {
    (ast.Gt, 0): True, (ast.GtE, 1): True, (ast.NotEq, 0): True, (ast.Eq, 0): False, (ast.Lt, 1): False,
    (ast.LtE, 0): False, (ast.Is, False): False, (ast.Is, True): True,
}  # fmt: skip


def assertion(code: Code, node: ast.Assert) -> Answer:
    test = node.test
    asks_for_gpu = finds_gpu(code, test)
    if not (asks_for_gpu or _is_placed_on_gpu(code, test)) or HAS_KERNELS.search(code.source.text):
        return None
    edit = code.edit.delete(node) if asks_for_gpu else code.edit.wrap(test, f"{{it}} or not {HAS_GPU}")
    return fixed(node, REFUSES, edit)


def _is_placed_on_gpu(code: Code, test: ast.expr) -> bool:
    match test:
        case ast.BoolOp(ast.And(), values):
            return all(_is_placed_on_gpu(code, value) for value in values)
        case ast.Call(ast.Name("isinstance"), [_, kind]):
            return spelled_type(code, kind) is not None
    return isinstance(test, ast.Attribute) and test.attr == "is_cuda"


def guard(code: Code, node: ast.If) -> Answer:
    if (found := finds_gpu(code, node.test)) is None:
        return None
    on_gpu, on_cpu = (node.body, node.orelse) if found else (node.orelse, node.body)
    if not on_cpu or not _stops(code, on_cpu[-1]) or HAS_KERNELS.search(code.source.text):
        return None
    if not all(_only_sets_up(code, statement) for statement in on_gpu):
        message = "this stops the program where there is no GPU; to run there, do the other branch's work too"
        return review(node, message)
    has_comment = any(node.lineno <= line <= (node.end_lineno or 0) for line in code.source.comments)
    is_all_there_is = len(on_cpu) == 1 and not on_gpu and not has_comment and not _is_elif(code, node)
    return fixed(node, REFUSES, code.edit.delete(node if is_all_there_is else on_cpu[-1]))


def _is_elif(code: Code, node: ast.If) -> bool:
    return code.source.read_span(code.source.span(node)).startswith("elif")


def _only_sets_up(code: Code, statement: ast.stmt) -> bool:
    """Whether the CPU can do without it."""
    match statement:
        case ast.Expr(ast.Call(subject)) | ast.Assign([ast.Attribute(subject)]):
            return (code.facts.name(subject) or "").startswith(SET_UP)
    return isinstance(statement, ast.Pass)


def _stops(code: Code, statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise(error):
            return error is not None and "Skip" not in ast.unparse(error)
        case ast.Expr(ast.Call(function)):
            return code.facts.name(function) in EXITS or ast.unparse(function).endswith("parser.error")
    return isinstance(statement, ast.Assert) and ast.unparse(statement.test) in ("False", "0")


def card_count(code: Code, call: CallSite) -> Answer:
    """A batch or a learning rate that is scaled by the number of cards counts the CPU as one."""
    if call.library != COUNT:
        return None
    used = uses(code, call.node)
    scalings = (ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
    operations = [(use, code.parent(use)) for use in used]
    scaled = [
        use
        for use, operation in operations
        if isinstance(getattr(operation, "op", None), scalings)
        and not isinstance(code.of(getattr(operation, "left", None)).const, str)
    ]
    message = "without a GPU this is 0; the CPU now counts as one device"
    at_least_one = scaled if any(_chooses(code, use) for use in used) else [call.node] * bool(scaled)
    return [fixed(node, message, code.edit.wrap(node, "max({it}, 1)")) for node in at_least_one]


def _chooses(code: Code, count: ast.expr) -> bool:
    """Whether the program looks at the count for itself, and so must still see 0."""
    is_tested = is_condition(code, count) or isinstance(code.parent(count), ast.Compare)
    return is_tested and not isinstance(code.statement(count), ast.Assert)


def constant_flag(code: Code, node: ast.Constant) -> Answer:
    """`use_cuda = True` chooses nothing, and neither does `--cuda` with `type=bool, default=True`."""
    match parent := code.parent(node):
        case ast.Assign([ast.Name(name) | ast.Attribute(_, name)]):
            is_fixed = not any(isinstance(around, ast.If | ast.Try) for around in _ancestors_in_scope(code, node))
        case ast.keyword("default") if (option := code.call(code.parent(parent), "add_argument")) and option.args:
            name = str(code.of(option.args[-1]).const).lstrip("-").replace("-", "_")
            is_fixed = ast.unparse(option.arg(None, "type") or node) in ("bool", "True")
        case ast.keyword(str(name)):
            is_fixed = code.facts.is_ours(code.parent(parent))
        case ast.arguments(_, parameters, defaults=defaults) if node in defaults and len(defaults) <= len(parameters):
            position = len(parameters) - len(defaults) + defaults.index(node)
            name, skipped = parameters[position].arg, parameters[0].arg == "self"
            calls = code.project.survey(callers).get(code.parent(parent), [])
            is_fixed = any(not call.is_opaque and not call.arg(position - skipped, name) for _, call in calls)
        case _:
            return None
    if not is_fixed or name not in code.project.survey(_trusted_flags):
        return None
    return fixed(node, NEEDS_GPU, code.edit.replace(node, has_gpu_early(code)))


def _ancestors_in_scope(code: Code, node: ast.AST) -> list[ast.AST]:
    around = list(code.ancestors(node))
    return [each for each in around[: around.index(code.scope(node))] if "__name__" not in _test_of(each)]


def _test_of(node: ast.AST) -> str:
    return ast.unparse(node.test) if isinstance(node, ast.If) else ""


def _trusted_flags(project: Project) -> set[str]:
    """The names that alone decide whether CUDA is used somewhere, and that are never set from what the machine has."""
    flags, checked = set(), set()
    for source, code in project.files.items():
        for node in source.named(ast.Attribute, "cuda"):
            tests = list(choices(code, node))
            flags |= {_last_name(test) for test in tests if len(tests) == 1}
        for assignment in source.all(ast.Assign):
            if isinstance(assignment.value, ast.BoolOp) and "is_available" in ast.unparse(assignment.value):
                checked |= {_last_name(part) for part in ast.walk(assignment)}
    return {name for name in flags - checked if name and name != "is_cuda" and not LOOKS_LIKE_CPU_FLAG.search(name)}


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", getattr(node, "attr", ""))
