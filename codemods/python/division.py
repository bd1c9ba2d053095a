import ast
from enum import Enum, auto

from migrate.facts import DType, Fact, Kind, Value
from migrate.rewrite import ALWAYS, Answer, Code, Project, Rule, fixed, is_ignored, review
from migrate.rewrite.python2 import Dialect, becomes_size, is_integer

rule = Rule(
    "python2-division",
    "Keep / on integers rounding down",
    why="""In Python 2, `/` on two integers gave an integer. It becomes `//` where both are integers or the result is a
    size or an index. Where only one is known to be an integer, a small helper decides as Python 2 did.""",
    before="middle = [1, 2, 3][3 / 2]",
    after="middle = [1, 2, 3][3 // 2]",
    releases=ALWAYS,
    language="python2",
)

HELPER_NAME = "python2_divide"
HELPER = f'''
def {HELPER_NAME}(a, b):
    """a / b as in Python 2, where two integers or integer arrays round down."""
    whole = all(isinstance(x, int) or 'int' in str(getattr(x, 'dtype', '')) for x in (a, b))
    return a // b if whole else a / b
'''
MOST_PLACES_NAMED = 12
Division = ast.BinOp | ast.AugAssign


class Verdict(Enum):
    TRUE = auto()
    SIZE = auto()
    INTEGERS = auto()
    DEPENDS = auto()  # one side is an integer, and the other can be
    UNKNOWN = auto()


def can_be_integer(known: Fact) -> bool:
    def can(value: Value) -> bool:
        return value.is_unknown or (value.kind in (Kind.NUMBER, Kind.ARRAY) and value.dtype is not DType.FLOAT)

    # A total that starts at 0 divides alike either way, until something is added to it.
    return known.any(lambda value: can(value) and (value.const != 0 or len(known) == 1))


def judge(code: Code, node: Division) -> Verdict:
    if (
        not isinstance(node.op, ast.Div)
        or code.source.dialect is Dialect.PYTHON_3
        or code.source.has_future("division")
    ):
        return Verdict.TRUE
    left, right = operands(node)
    sides = code.facts.before(node) if isinstance(node, ast.AugAssign) else code.of(left), code.of(right)
    if not all(map(can_be_integer, sides)) or has_float(left) or has_float(right):
        return Verdict.TRUE
    if getattr(code.scope(node), "name", "") == HELPER_NAME:
        return Verdict.TRUE
    if any(side.any(lambda value: value.is_tensor) for side in sides):
        return Verdict.TRUE  # the rules for tensors have it
    can_be_float = any(side.any(lambda value: value.dtype is DType.FLOAT) for side in sides)
    if not can_be_float and becomes_size(code.source, node):
        return Verdict.SIZE
    if all(side.all(is_integer) for side in sides):
        return Verdict.INTEGERS
    has_integer = any(side.any(is_integer) for side in sides)
    return Verdict.DEPENDS if has_integer and isinstance(node, ast.BinOp) else Verdict.UNKNOWN


def has_float(node: ast.expr) -> bool:
    """Arithmetic with a float in it gives floats, whatever the other operands are."""
    match node:
        case ast.BinOp(left=left, right=right):
            return has_float(left) or has_float(right)
        case ast.UnaryOp(operand=operand):
            return has_float(operand)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in ("float", "double", "sqrt", "exp", "log", "mean", "std", "var", "norm", "float32", "float64")
    return isinstance(getattr(node, "value", None), float)


def operands(node: Division) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def undecided(project: Project) -> list[tuple[Code, Division]]:
    files = (code for code in project.files.values() if code.source.divides_as_python_2)
    divisions: list[tuple[Code, Division]] = []
    for code in files:
        nodes: list[Division] = [*code.source.all(ast.BinOp), *code.source.all(ast.AugAssign)]
        divisions += [(code, node) for node in sorted(nodes, key=lambda node: node.lineno)]
    return [
        (code, node)
        for code, node in divisions
        if judge(code, node) is Verdict.UNKNOWN and not is_ignored(code, rule, node)
    ]


@rule.on(ast.BinOp, ast.AugAssign)
def divide(code: Code, node: Division) -> Answer:
    verdict = judge(code, node)
    if verdict is Verdict.TRUE:
        return None
    left, right = operands(node)
    floor = code.edit.operator(left, right, "//" if isinstance(node, ast.BinOp) else "//=")
    if verdict is Verdict.SIZE:
        return fixed(node, "this becomes a size or an index, and / gave an integer only in Python 2", floor)
    if code.source.dialect is Dialect.EITHER or (is_fraction(code, node) and not code.source.origin.needs_python_2):
        message = "if this ran on Python 2, as other code here did, / on integers rounded down"
        return review(node, message, floor) if verdict is Verdict.INTEGERS and not is_truncated(code, node) else None
    if verdict is Verdict.INTEGERS:
        message = "/ on integers rounded down in Python 2; if this is a ratio or a mean, that was a bug, which is kept"
        return fixed(node, message, floor)
    if verdict is Verdict.DEPENDS:
        edit = code.edit.replace(node, HELPER_NAME + "({a}, {b})", helper=HELPER, a=left, b=right)
        return fixed(node, "/ rounded down in Python 2 if both sides were integers, and one is", edit)
    return one_review(code, node)


def is_fraction(code: Code, node: Division) -> bool:
    """`1 / n` and `2 / 3` were 0 on Python 2, which speaks for Python 3 in a file that parses on both."""
    top, bottom = getattr(operands(node)[0], "value", None), code.of(operands(node)[1])
    return type(top) is int and bottom.all(is_integer) and top < (bottom.const or 2)


def is_truncated(code: Code, node: Division) -> bool:
    return code.call(code.parent(node), "int", "floor") is not None


def one_review(code: Code, node: Division) -> Answer:
    """Most of these divide floats or tensors, so they share one finding."""
    everywhere = code.project.survey(undecided)
    if not everywhere or everywhere[0][1] is not node:
        return None
    places = list(dict.fromkeys(place(*division) for division in everywhere[1:]))
    more = f" and {len(places) - MOST_PLACES_NAMED} more" * (len(places) > MOST_PLACES_NAMED)
    also = f". The same goes for {', '.join(places[:MOST_PLACES_NAMED])}{more}" * bool(places)
    message = (
        "the source does not show what is divided. If both sides are integers, write //; --run on the old code tells"
    )
    return review(node, message + also)


def place(code: Code, node: Division) -> str:
    written = code.source.origin.place(node.lineno, 1)
    return f"{code.source.path.name}:{f'cell {written.cell}:' if written.cell else ''}{written.line}"


@rule.harmless_if
def is_rounded_down_anyway(code: Code, node: Division) -> bool:
    return is_truncated(code, node)
