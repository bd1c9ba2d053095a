import ast

from migrate.facts import DType
from migrate.rewrite import Answer, Code, Rule, fixed
from migrate.rewrite.usage import assigned_value, index_parts

rule = Rule(
    "duplicate-index",
    "Make the last value win where indices repeat",
    why="""When an assignment names one place twice, the CPU kept the last value and CUDA keeps an arbitrary one. This
    writes each place once, with its last value, on every device. `verify` reports where it happens; mark other places
    with `# torch-migrate: ignore[duplicate-index]`.""",
    before="""
        grid, rows = torch.zeros(3, 3), torch.LongTensor([1, 1])
        grid[rows, rows] = torch.Tensor([5, 7])
    """,
    after="""
        grid, rows = torch.zeros(3, 3), torch.LongTensor([1, 1])
        assign_last_wins(grid, (rows, rows), torch.Tensor([5, 7]))
    """,
    opt_in=True,
)

HELPER = '''
def assign_last_wins(tensor, indices, values):
    """`tensor[indices] = values`, where the last value wins on every device if indices repeat."""
    indices = {torch}.broadcast_tensors(*[index.to(tensor.device) for index in indices])
    rest = tensor.shape[len(indices):]
    values = values.expand(indices[0].shape + rest).reshape(indices[0].numel(), *rest)
    places = {torch}.stack([index.reshape(-1) % size for index, size in zip(indices, tensor.shape)])
    places, place_of = places.unique(dim=1, return_inverse=True)
    order = {torch}.arange(len(place_of), device=tensor.device)
    last = order.new_zeros(places.size(1)).scatter_reduce(0, place_of, order, "amax")
    tensor.index_put_(tuple(places), values[last])
'''


@rule.on(ast.Subscript)
def assignment(code: Code, target: ast.Subscript) -> Answer:
    value, parts = assigned_value(code, target), index_parts(target)
    if value is None or not code.of(value).all(lambda given: given.is_tensor and not given.is_zero_dim):
        return None
    if not all(
        code.of(part).all(lambda i: i.is_tensor and i.dtype is DType.LONG and not i.is_zero_dim) for part in parts
    ):
        return None
    indices = "{index}" if isinstance(target.slice, ast.Tuple) else "({index},)"
    statement, template = code.statement(target), f"assign_last_wins({{tensor}}, {indices}, {{value}})"
    edit = code.edit.replace(statement, template, helper=HELPER, tensor=target.value, index=target.slice, value=value)
    return fixed(statement, "if these indices repeat, only the CPU is sure to keep the last value", edit)
