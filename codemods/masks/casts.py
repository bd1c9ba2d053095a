"""Casts of a mask. Where only a run shows that it is one, they leave a tensor of any other dtype as it is."""

import ast

from migrate.facts import DType
from migrate.rewrite import Code, Edit

AS_BYTES = '''
def bool_as_byte(x):
    """The result of a comparison as uint8, which it was before PyTorch 1.2. Anything else stays as it is."""
    return x.byte() if {torch}.is_tensor(x) and x.dtype == {torch}.bool else x
'''
AS_BOOLS = '''
def byte_as_bool(index):
    """A uint8 mask as bool, which it must be today. Any other index stays as it is."""
    return index.bool() if {torch}.is_tensor(index) and index.dtype == {torch}.uint8 else index
'''
COMPLEMENT = '''
def one_minus(x):
    """1 - x, also where x is the result of a comparison."""
    return ~x if {torch}.is_tensor(x) and x.dtype == {torch}.bool else 1 - x
'''


def was_only_seen_as_mask(code: Code, node: ast.expr) -> bool:
    return code.is_only_observed(node, lambda value: value.dtype in (DType.MASK, DType.BYTE))


def as_bytes(code: Code, mask: ast.expr) -> Edit:
    if was_only_seen_as_mask(code, mask):
        return code.edit.wrap(mask, "bool_as_byte({it})", AS_BYTES)
    return code.edit.append(mask, ".byte()")


def as_bool_index(code: Code, mask: ast.expr) -> Edit:
    if was_only_seen_as_mask(code, mask):
        return code.edit.wrap(mask, "byte_as_bool({it})", AS_BOOLS)
    return code.edit.append(mask, ".bool()")


def complemented(code: Code, difference: ast.BinOp) -> Edit:
    if was_only_seen_as_mask(code, difference.right):
        return code.edit.replace(difference, "one_minus({mask})", COMPLEMENT, mask=difference.right)
    return code.edit.replace(difference, "~{mask}", mask=difference.right)
