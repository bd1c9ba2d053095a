import ast

from codemods.callees import inherited, on_reaching
from codemods.placement import brought_to_cpu, may_be_on_gpu
from migrate.facts import DType, Kind, Value
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.usage import is_only_used, reads

bool_flags = Rule(
    "rnn-flags",
    "Pass real bools as flags",
    why="Any truthy value did for `bidirectional`, `batch_first`, `bias` and `training`. Today they must be bools.",
    before="rnn = nn.GRU(2, 3, batch_first=1)",
    after="rnn = nn.GRU(2, 3, batch_first=True)",
)

packed_sequence = Rule(
    "packed-sequence",
    "Keep packed sequences a pair, and their lengths a list",
    why="""A `PackedSequence` had two fields and has four. In 0.3 `pad_packed_sequence` returned the lengths as a
    list, and today as a tensor.""",
    before="data, sizes = nn.utils.rnn.pack_padded_sequence(Variable(torch.rand(2, 2, 1)), [2, 1])",
    after="data, sizes = nn.utils.rnn.pack_padded_sequence(Variable(torch.rand(2, 2, 1)), [2, 1])[:2]",
)

RNN_UTILITIES = "torch.nn.utils.rnn"


@on_reaching(bool_flags, "LSTM", "GRU", "RNN", "dropout", "train", "pack_padded_sequence", either_way=True)
def flags(code: Code, call: CallSite) -> Answer:
    if call.is_from("torch.nn"):
        given = [call.arg(None, name) for name in ("bias", "batch_first", "bidirectional")]
    elif call.is_from("torch.nn.functional", RNN_UTILITIES):
        given = [call.arg(2, "training", "batch_first")]
    else:
        given = (
            [call.arg(0, "mode")]
            if call.name == "train" and call.is_method and len(call.args) == 1 and sets_the_mode(code, call)
            else []
        )
    proposals = []
    for flag in filter(None, given):
        if isinstance(code.of(flag).const, str) and not code.of(call.receiver).one.is_unknown:
            proposals.append(review(flag, "any text but the empty one counted as true here; it must be a bool today"))
        if code.of(flag).any(lambda value: value.is_number and value.dtype is DType.LONG):
            is_literal = isinstance(flag, ast.Constant)
            edit = (
                code.edit.replace(flag, str(bool(code.of(flag).const)))
                if is_literal
                else code.edit.wrap(flag, "bool({it})")
            )
            proposals.append(fixed(flag, "this flag is an int, and must be a bool today", edit))
    return proposals


def sets_the_mode(code: Code, call: CallSite) -> bool:
    """Any other `train` may take a count, for which a bool will do only if it is 0 or 1."""

    def is_module(value: Value) -> bool:
        return str(value.const if value.kind is Kind.OBJECT else inherited(value, "train")).startswith("torch.nn.")

    return not call.is_ours and (code.of(call.receiver).all(is_module) or code.of(call.args[0]).const in (0, 1))


@packed_sequence.on_call("pack_padded_sequence")
def lengths_on_the_gpu(code: Code, call: CallSite) -> Answer:
    lengths = call.arg(1, "lengths")
    if not call.is_from(RNN_UTILITIES) or lengths is None or not may_be_on_gpu(code, code.of(lengths), depth=0):
        return None
    message = "the lengths could be on any device, and must be on the CPU today"
    return fixed(lengths, message, brought_to_cpu(code, lengths)).either_way()


@packed_sequence.on(ast.Assign)
def unpacking(code: Code, node: ast.Assign) -> Answer:
    target = node.targets[0]
    if (
        not isinstance(target, ast.Tuple | ast.List)
        or len(target.elts) != 2
        or any(isinstance(e, ast.Starred) for e in target.elts)
    ):
        return None
    if is_packed(code, node.value):
        return fixed(node.value, "a PackedSequence has four fields today", code.edit.append(node.value, "[:2]"))
    padded, lengths = code.call(node.value, "pad_packed_sequence"), target.elts[1]
    if not code.is_0_3 or not padded or not padded.is_from(RNN_UTILITIES) or not isinstance(lengths, ast.Name):
        return None
    later = reads(code, lengths)
    if not later or lengths.id == "_" or any(code.call_on(read, "tolist") for read in later):
        return None
    edit = code.edit.insert_after(node, f"{lengths.id} = {lengths.id}.tolist()")
    return fixed(node, "the lengths were a list, and are a tensor today", edit)


@packed_sequence.on(ast.Subscript)
def lengths_by_index(code: Code, node: ast.Subscript) -> Answer:
    padded = code.call(node.value, "pad_packed_sequence")
    if not code.is_0_3 or not padded or code.of(node.slice).const != 1 or code.call_on(node, "tolist"):
        return None
    return fixed(node, "the lengths were a list, and are a tensor today", code.edit.append(node, ".tolist()"))


@packed_sequence.on(ast.Subscript)
@packed_sequence.on(ast.Call, named=["len"])
def as_a_pair(code: Code, node: ast.Subscript | ast.Call) -> Answer:
    if isinstance(node, ast.Call):
        if len(node.args) == 1 and is_packed(code, node.args[0]):
            return fixed(node, "a PackedSequence has four fields today", code.edit.append(node.args[0], "[:2]"))
    elif code.is_0_3 and is_packed(code, node.value) and code.of(node.slice).const == 1 and not code.call_on(node):
        if not code.call(code.parent(node), "PackedSequence"):
            return fixed(node, "batch_sizes was a list, and is a tensor today", code.edit.append(node, ".tolist()"))
    return None


@packed_sequence.on_call("pack_padded_sequence")
def lengths_on_cpu(code: Code, call: CallSite) -> Answer:
    lengths = call.arg(1, "lengths")
    if lengths is None or not call.is_from(RNN_UTILITIES) or code.call(lengths, "cpu"):
        return None
    if not code.of(lengths).all(lambda value: value.is_tensor):
        return None
    return fixed(
        lengths, "the lengths could be on any device, and must be on the CPU today", code.edit.append(lengths, ".cpu()")
    )


@packed_sequence.on(ast.Attribute, named=["batch_sizes"])
def batch_sizes(code: Code, node: ast.Attribute) -> Answer:
    if not code.is_0_3 or not is_packed(code, node.value) or code.call_on(node):
        return None
    if code.call(code.parent(node), "PackedSequence"):
        return None
    return fixed(node, "batch_sizes was a list, and is a tensor today", code.edit.append(node, ".tolist()"))


def is_packed(code: Code, node: ast.expr) -> bool:
    return code.of(node).all(lambda value: value.kind is Kind.OBJECT and value.const.endswith("PackedSequence"))


@packed_sequence.harmless_if
def needs_no_list(code: Code, node: ast.AST) -> bool:
    parent = code.parent(node)
    if isinstance(node, ast.Attribute):
        return code.call_on(node) is not None or code.call(parent, "PackedSequence") is not None
    if call := code.call(node, "PackedSequence"):
        return getattr(call.arg(1, "batch_sizes"), "attr", "") == "batch_sizes"
    if not isinstance(node, ast.Call) or not code.call(node, "pad_packed_sequence"):
        return False
    match parent:
        case ast.Assign([ast.Tuple([_, ast.Name() as lengths])]):
            return lengths.id == "_" or all(code.call_on(read, "tolist") for read in reads(code, lengths))
    return is_only_used(code, node, lambda place: code.of(getattr(code.parent(place), "slice", None)).const == 0)


@packed_sequence.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple) and len(node.targets[0].elts) == 2:
        return fixed(node.value, "a PackedSequence has four fields today", code.edit.append(node.value, "[:2]"))
    if isinstance(node, ast.Attribute | ast.Subscript) and code.facts.always_relied(node, packed_sequence.name):
        return fixed(node, "batch_sizes was a list, and is a tensor today", code.edit.append(node, ".tolist()"))
    built = code.call(node, "PackedSequence")
    if sizes := built and built.arg(1, "batch_sizes"):
        return fixed(
            sizes, "batch_sizes must be a tensor today", code.edit.wrap(sizes, "{torch}.as_tensor({it}, device='cpu')")
        )
    return None
