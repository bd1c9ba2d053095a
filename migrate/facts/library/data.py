"""What a DataLoader makes of a dataset's samples."""

from migrate.facts import shapes
from migrate.facts.heap import Box, Cell
from migrate.facts.state import Call
from migrate.facts.values import NOTHING, DType, Fact, Kind, Mark, Value, tuple_of

LOADER, TENSOR_DATASET = "torch.utils.data.DataLoader", "torch.utils.data.TensorDataset"
BATCH = Value(Kind.UNKNOWN, marks=Mark.PLAIN)


def loader(call: Call, samples: Fact) -> Value:
    batches = samples.map(lambda sample: _collated(call, sample, 0))
    is_default = call.get(5, "collate_fn") is None
    box = call.state.collection(call.node, batches if is_default and batches else BATCH).ref
    return Value(Kind.OBJECT, const=LOADER, ref=box)


def _collated(call: Call, sample: Value, depth: int) -> Value:
    state = call.state

    def each(known: Fact) -> Fact:
        return known.map(lambda part: _collated(call, part, depth + 1) if depth < 2 else BATCH)

    if sample.is_number or sample.is_zero_dim:
        dtype = DType.LONG if sample.dtype is DType.MASK else sample.dtype
        return Value(Kind.TENSOR, dtype, (None,), Mark.PLAIN | sample.marks & Mark.NON_NEGATIVE)
    if sample.kind in (Kind.TENSOR, Kind.ARRAY):
        return Value(Kind.TENSOR, sample.dtype, shapes.inserted(sample.shape, 0, None), Mark.PLAIN)
    if sample.is_sequence and (items := state.items(sample)):
        return tuple_of(map(each, items))
    if sample.kind is Kind.DICT and isinstance(sample.ref, Box):
        batch = state.collection((call.node, sample.ref), each(state.contents(sample)) or NOTHING, Kind.DICT)
        for key in list(sample.ref.slots):
            state.write(batch.ref.slots.setdefault(key, Cell()), each(state.slot(sample, key)))
        return batch
    return state.collection((call.node, "names"), sample) if sample.kind is Kind.STR else BATCH
