"""The many spellings of a dtype."""

from migrate.facts.values import DType, Fact, Kind

BY_SPELLING = {
    spelling: dtype
    for dtype, spellings in {
        DType.FLOAT: "float double half float16 float32 float64 float_",
        DType.LONG: "long int64 int_",
        DType.INT: "int short char int8 int16 int32",
        DType.BYTE: "byte uint8",
        DType.MASK: "bool bool_",
    }.items()
    for spelling in spellings.split()
}


def spelled(name: str) -> DType | None:
    """The dtype of `torch.cuda.LongTensor`, `torch.int64`, `np.float32` or `"uint8"`."""
    if name in ("builtins.int", "numpy.int", "int"):
        return DType.LONG
    last = name.rpartition(".")[2]
    return DType.FLOAT if name == "torch.Tensor" else BY_SPELLING.get(last.removesuffix("Tensor").lower())


def named_by(known: Fact) -> DType | None:
    """The dtype that an argument such as `dtype=` stands for."""
    found = {
        spelled(value.const) if value.kind in (Kind.NAME, Kind.STR) and value.const else value.dtype for value in known
    }
    return found.pop() if len(found) == 1 else None
