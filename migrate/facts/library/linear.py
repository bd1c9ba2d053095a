"""Matrix products and factorisations."""

from migrate.facts import shapes
from migrate.facts.library.derive import combined, derived
from migrate.facts.values import DType, Shape, Value, tuple_of

# The rank of each product's result.
PRODUCT_RANKS = {"mm": 2, "bmm": 3, "mv": 1, "ger": 2, "addmm": 2, "addmv": 1, "addr": 2, "baddbmm": 3, "addbmm": 2}
# The rank of each of a factorisation's results.
FACTOR_RANKS: dict[str, tuple[int | None, ...]] = {
    "symeig": (1, 2), "eig": (2, 2), "svd": (2, 1, 2), "qr": (2, 2), "gels": (2, 2), "trtrs": (2, 2),
    "gesv": (None, None), "btrifact": (3, 2), "btriunpack": (3, 3, 3),
}  # fmt: skip


def product(left: Value, right: Value, rank: int | None = None) -> Value:
    shape = shapes.product(left.shape, right.shape)
    if rank is not None and (shape is None or len(shape) != rank):
        shape = _unknown_sizes(rank)
    return combined(derived(left, shape, left.dtype or right.dtype), right)


def solution(right: Value) -> Value:
    """A vector counted as one column."""
    return derived(right, (*right.shape, 1)[:2] if right.shape else _unknown_sizes(2), DType.FLOAT)


def factors(name: str, matrix: Value) -> Value:
    return tuple_of(derived(matrix, _unknown_sizes(rank), DType.FLOAT) for rank in FACTOR_RANKS[name])


def _unknown_sizes(rank: int | None) -> Shape | None:
    return None if rank is None else (None,) * rank
