"""Give a scalar the one dimension that it had in 0.3. That is right for any tensor, since none was 0-dim."""

import ast

from migrate.rewrite import Answer, Code, Proposal, fixed


def with_one_dimension(code: Code, node: ast.expr) -> Proposal:
    if code.of(node).all(lambda value: value.is_zero_dim):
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
