"""Give a scalar the one dimension that it had in 0.3. That is right for any tensor, since none was 0-dim."""

import ast

from migrate.facts import Value
from migrate.rewrite import Answer, Code, Edit, Proposal, fixed

NUMBER = '''
def number_if_scalar(value):
    """One element of a Tensor was a Python number in PyTorch 0.3, and a row was a Tensor."""
    return value.item() if {torch}.is_tensor(value) and value.dim() == 0 else value
'''
NUMBERS = '''
def numbers_if_vector(values):
    """A loop over a vector gave Python numbers in PyTorch 0.3, and one over a matrix gave its rows."""
    return values.tolist() if {torch}.is_tensor(values) and values.dim() == 1 else values
'''


def as_number_if_scalar(code: Code, node: ast.expr) -> Edit:
    return code.edit.wrap(node, "number_if_scalar({it})", NUMBER)


def as_numbers_if_vector(code: Code, node: ast.expr) -> Edit:
    return code.edit.wrap(node, "numbers_if_vector({it})", NUMBERS)


def is_proven_scalar(code: Code, node: ast.expr) -> bool:
    """One that a run showed may be a vector with other options or data."""

    def is_scalar(value: Value) -> bool:
        return value.is_zero_dim or value.is_number

    return code.of(node).has_tensor and code.of(node).all(is_scalar) and not code.is_only_observed(node, is_scalar)


def with_one_dimension(code: Code, node: ast.expr) -> Proposal:
    if code.of(node).all(lambda value: value.is_zero_dim) and is_proven_scalar(code, node):
        return fixed(node, "this had shape [1], and is 0-dim today", code.edit.append(node, ".view(1)"))
    edit = code.edit.wrap(node, "{torch}.atleast_1d({it})")
    return fixed(node, "this can be a scalar, which had shape [1] and is 0-dim today", edit)


def keep_dimensions(code: Code, site: ast.AST) -> Answer:
    """For each operand that a run saw to be a scalar."""
    scalars = code.facts.operands(site, "scalar")
    are_read = all(isinstance(getattr(node, "ctx", ast.Load()), ast.Load) for node in scalars)
    if are_read and all(code.of(node).all(lambda value: value.is_tensor) for node in scalars):
        return [with_one_dimension(code, node) for node in scalars]
    return None
