import ast

from codemods.stand_ins import with_helper
from migrate.facts import DType, Kind
from migrate.rewrite import Answer, Code, Proposal, Rule, fixed
from migrate.rewrite.usage import assigned_value, definition, index_parts, is_written, without_data

rule = Rule(
    "duplicate-index",
    "Make the last value win where indices repeat",
    why="""When an assignment names one place twice, the CPU kept the last value and CUDA keeps an arbitrary one. This
    writes each place's last value on every device, where the source or a run shows that indices repeat.""",
    before="""
        grid, rows = torch.zeros(3, 3), torch.LongTensor([1, 1])
        grid[rows, rows] = torch.Tensor([5, 7])
    """,
    after="""
        grid, rows = torch.zeros(3, 3), torch.LongTensor([1, 1])
        assign_last_wins(grid, (rows, rows), torch.Tensor([5, 7]))
    """,
)

everywhere = Rule(
    "possible-duplicate-index",
    "Make the last value win in every assignment through tensors of indices",
    why="""This is `duplicate-index` for the places where nothing shows whether indices repeat, and
    `--select duplicate-index` includes it. Mark places to leave with `# torch-migrate: ignore[duplicate-index]`.""",
    before="""
        grid, rows = torch.zeros(3), torch.rand(2, 3).max(1)[1]
        grid[rows] = torch.Tensor([5, 7])
    """,
    after="""
        grid, rows = torch.zeros(3), torch.rand(2, 3).max(1)[1]
        assign_last_wins(grid, (rows,), torch.Tensor([5, 7]))
    """,
    opt_in=True,
    part_of=(rule.name,),
)

KEEPS_ELEMENTS = ("long", "cuda", "cpu", "to", "type", "view", "reshape", "contiguous", "clone", "squeeze", "unsqueeze")
HOLDS_DATA = ("Variable", "LongTensor", "Tensor", "FloatTensor", "tensor", "from_numpy", "array")
CONSTANT = ("zeros", "ones", "full", "zeros_like", "ones_like", "new_zeros", "new_ones", "new_full", "fill_", "zero_")
DRAWN_WITH_REPLACEMENT = ("randint", "randint_like", "random_")
LONGEST_CHAIN = 12


@rule.on(ast.Subscript)
def shown_to_repeat(code: Code, target: ast.Subscript) -> Answer:
    if (value := _written_by_position(code, target)) is None or not _is_shown(code, target):
        return None
    return _last_wins(code, target, value, "these indices repeat, and only the CPU is sure to keep the last value")


@everywhere.on(ast.Subscript)
def may_repeat(code: Code, target: ast.Subscript) -> Answer:
    if (value := _written_by_position(code, target)) is None or _is_shown(code, target):
        return None
    return _last_wins(code, target, value, "if these indices repeat, only the CPU is sure to keep the last value")


def _written_by_position(code: Code, target: ast.Subscript) -> ast.expr | None:
    """The values that are assigned, if they can differ and each index is a tensor of positions."""
    value = assigned_value(code, target)
    if value is None or not code.of(value).all(lambda given: given.is_tensor and not given.is_zero_dim):
        return None
    known = code.facts.of_each(index_parts(target))
    are_positions = all(
        part.all(lambda i: i.is_tensor and i.dtype is DType.LONG and not i.is_zero_dim) for part in known
    )
    return (
        value
        if are_positions and not code.of(target.value).any(lambda base: base.kind in (Kind.ARRAY, Kind.DICT))
        else None
    )


def _is_shown(code: Code, target: ast.Subscript) -> bool:
    return code.relied(target, rule.name) or all(_repeats(code, part) for part in index_parts(target))


def _last_wins(code: Code, target: ast.Subscript, value: ast.expr, message: str) -> Proposal:
    indices = "{index}" if isinstance(target.slice, ast.Tuple) else "({index},)"
    statement, template = code.statement(target), f"assign_last_wins({{tensor}}, {indices}, {{value}})"
    edit = code.edit.replace(statement, template, tensor=target.value, index=target.slice, value=value)
    return fixed(statement, message, with_helper(edit, "devices.assign_last_wins"))


def _repeats(code: Code, node: ast.expr) -> bool:
    """Whether the source shows equal elements, or draws that can be equal."""
    if code.of(node).all(lambda index: index.shape is not None and set(index.shape) <= {1}):
        return False
    for _ in range(LONGEST_CHAIN):
        node = without_data(node)
        if isinstance(node, ast.Name):
            if any(is_written(code, mention) for mention in code.source.scopes.mentions(node)):
                return False
            node = _held_by(code, node)
        elif call := code.call(node):
            if call.name in (*CONSTANT, *DRAWN_WITH_REPLACEMENT, "repeat", "expand", "expand_as"):
                return True
            inner = (call.receiver or call.arg(0)) if call.name in (*KEEPS_ELEMENTS, *HOLDS_DATA) else None
            node = inner or node
        elif isinstance(node, ast.BinOp) and code.of(node.right).all(lambda value: value.is_number):
            node = node.left
    known = [code.of(each).const for each in getattr(node, "elts", ()) if code.of(each).const is not None]
    return len(set(known)) < len(known)


def _held_by(code: Code, name: ast.Name) -> ast.expr:
    """Like `definition`, also for `a, b = x, y`."""
    stores = [each for each in code.source.scopes.mentions(name) if isinstance(each.ctx, ast.Store)]
    match code.statement(stores[0]) if len(stores) == 1 else None:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if stores[0] in targets and len(targets) == len(
            values
        ):
            return values[targets.index(stores[0])]
    return definition(code, name)
