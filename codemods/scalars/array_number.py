import ast
import re

from codemods.scalars.consumers import is_converted
from codemods.scalars.scalar_rank import relies_on_rank
from migrate.facts import Kind, Mark, Value
from migrate.rewrite import Answer, Code, Proposal, Rule, fixed
from migrate.rewrite.usage import assigned_value, definition

rule = Rule(
    "array-number",
    "Take the number out of a NumPy array of one element",
    why="""`float`, `int`, `math` and `%f` took an array of one element as a number, whatever its rank. Today's NumPy
    raises unless it has no dimensions. Where the source does not show the array's size, it takes `--run`.""",
    before="best = float(torch.ones(1).numpy())",
    after="best = float(torch.ones(1).numpy().item())",
)

HELPER = '''
def only_element(value):
    """NumPy took an array of one element as a number, whatever its rank."""
    return value.item() if getattr(value, "size", None) == 1 else value
'''
MESSAGE = "an array of one element counted as a number, and raises today"
CONVERSION = re.compile(r"%[-+ #0]*[\d.]*[hlL]?(.)")
NUMERIC = "diueEfFgG"


def is_array(value: Value) -> bool:
    return value.kind is Kind.ARRAY


def is_converted_to_number(code: Code, node: ast.expr) -> bool:
    """`bool` still takes such an array, `range` never did, and a few of `math` take sequences."""
    call = code.call(code.parent(node))
    return bool(call and call.name not in ("bool", "range", "fsum", "prod", "dist") and is_converted(code, node))


def numbers_wanted(code: Code, site: ast.AST) -> list[ast.expr] | None:
    """The expressions that `site` takes as numbers. None if they cannot be told."""
    if call := code.call(site):
        return [argument for argument in call.args if is_converted_to_number(code, argument)] or None
    if not isinstance(site, ast.BinOp) or not isinstance(template := code.of(site.left).const, str):
        return None
    letters = [letter for letter in CONVERSION.findall(template) if letter != "%"]
    values = site.right.elts if isinstance(site.right, ast.Tuple) else [site.right]
    if len(values) != len(letters) or any(value.is_sequence for value in code.of(values[0] if values else None)):
        return None
    return [value for value, letter in zip(values, letters, strict=True) if letter in NUMERIC]


def has_no_dimension_today(code: Code, node: ast.expr) -> bool:
    """It comes from a scalar, to which `scalar-rank` does not give its dimension back."""
    made = code.call(definition(code, node), "numpy")
    scalar = made and made.receiver
    return bool(scalar and code.of(scalar).all(lambda value: value.is_zero_dim) and not relies_on_rank(code, scalar))


def may_raise(code: Code, node: ast.expr) -> bool:
    may_be_array = code.of(node).any(lambda value: is_array(value) or value.is_unknown)
    return may_be_array and not isinstance(node, ast.Starred) and not has_no_dimension_today(code, node)


def as_number(code: Code, node: ast.expr) -> Proposal:
    if code.of(node).all(is_array) and not code.is_only_observed(node, is_array):
        return fixed(node, MESSAGE, code.edit.append(node, ".item()"))
    return fixed(node, MESSAGE, code.edit.wrap(node, "only_element({it})", HELPER)).either_way()


def is_vector_of_one(value: Value) -> bool:
    return is_array(value) and bool(value.shape) and (set(value.shape or ()) == {1} or value.has(Mark.SCALAR))


@rule.on(ast.Name, ast.Attribute, ast.Subscript, ast.Call, only=lambda known: known.all(is_vector_of_one))
def shown_by_the_source(code: Code, node: ast.expr) -> Answer:
    parent = code.parent(node)
    site = code.parent(parent) if isinstance(parent, ast.Tuple) else parent
    is_wanted = not code.facts.ran(site) and node in (numbers_wanted(code, site) or ())
    return as_number(code, node) if is_wanted and may_raise(code, node) else None


def culprits(code: Code, site: ast.AST) -> list[ast.expr] | None:
    stored = assigned_value(code, site) if isinstance(site, ast.Subscript) else None
    stored = site.value if isinstance(site, ast.Assign) and isinstance(site.targets[0], ast.Subscript) else stored
    wanted = [stored] if stored else numbers_wanted(code, site)
    return None if wanted is None else [node for node in wanted if may_raise(code, node)]


@rule.harmless_if
def has_only_scalars(code: Code, site: ast.AST) -> bool:
    return culprits(code, site) == []


@rule.on_unanswered
def seen_in_a_run(code: Code, site: ast.AST) -> Answer:
    return [as_number(code, node) for node in culprits(code, site) or ()]
