from codemods.placement import is_on_cpu
from codemods.stand_ins import with_helper
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed_if

rule = Rule(
    "tensor-shuffle",
    "Shuffle a vector through its NumPy view",
    why="""`shuffle` swaps elements. They were numbers; today they are views, so each swap copies one value over the
    other and the tensor fills with duplicates. A vector that can be on a GPU is shuffled by a small helper.""",
    before="""
        order = torch.LongTensor([0, 1, 2, 3])
        np.random.shuffle(order)
    """,
    after="""
        order = torch.LongTensor([0, 1, 2, 3])
        np.random.shuffle(order.numpy())
    """,
    releases=ONLY_0_3,
)


@rule.on_call("shuffle")
def shuffle(code: Code, call: CallSite) -> Answer:
    shuffled = call.arg(0)
    known = code.of(shuffled)
    if shuffled is None or call.is_ours or not known.any(lambda value: value.is_tensor and value.rank in (1, None)):
        return None
    proven = known.all(lambda value: value.is_tensor and value.rank == 1)
    message = "shuffling a vector would now duplicate its elements"
    if is_on_cpu(code, known):
        return fixed_if(proven, shuffled, message, code.edit.append(shuffled, ".numpy()"))
    if len(code.edit.arguments(call.node)) > 1:
        return fixed_if(False, shuffled, message)
    edit = code.edit.replace(call.node, "shuffle_vector({shuffle}, {vector})", shuffle=call.node.func, vector=shuffled)
    return fixed_if(proven, shuffled, message, with_helper(edit, "devices.shuffle_vector"))
