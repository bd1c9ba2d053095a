"""Where a tensor is, by the many ways to say so."""

from migrate.facts.values import Fact, Kind, Mark, Value

DEVICE = "torch.device"


def named_by(known: Fact) -> int:
    """The marks of a device, its name or index, or of a tensor. One that the source does not show may be a GPU."""
    if known.all(lambda value: value.has(Mark.CPU) or value.const == "cpu"):
        return Mark.CPU
    return Mark.GPU if known.any(lambda value: not value.is_tensor or value.has(Mark.GPU)) else 0


def of_type(known: Fact) -> int:
    """The marks of a tensor type such as `torch.cuda.FloatTensor`, of its name, or of a tensor."""
    if known.any(lambda value: value.has(Mark.GPU) or _type_name(value).startswith("torch.cuda.")):
        return Mark.GPU
    return Mark.CPU if known.all(lambda value: value.has(Mark.CPU) or _type_name(value).endswith("Tensor")) else 0


def is_dtype(known: Fact) -> bool:
    """Such as `torch.float32`, which moves nothing."""
    return known.all(lambda value: value.kind is Kind.NAME and not value.const.endswith("Tensor"))


def placed(tensor: Value, marks: int) -> Value:
    return tensor.marked(marks, drop=Mark.DEVICE)


def _type_name(value: Value) -> str:
    return (value.const or "") if value.kind in (Kind.NAME, Kind.STR) else ""
