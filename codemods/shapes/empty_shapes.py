import ast

from migrate.facts import Mark, shapes
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.usage import definition

empty_cat = Rule(
    "empty-cat",
    "Leave empty tensors out of cat",
    why="`cat` skipped every empty tensor. Today an empty selection keeps its other sizes, and they must match.",
    before="joined = torch.cat([(torch.rand(3) > 2).nonzero(), torch.LongTensor([[7, 8]])])",
    after="joined = torch.cat(without_empty([(torch.rand(3) > 2).nonzero(), torch.LongTensor([[7, 8]])]))",
)

zero_size = Rule(
    "zero-size",
    "Report a size of zero after the first dimension",
    why="In 0.3 a zero ended the list of sizes, so `zeros(2, 0)` had two elements. Today it has none.",
    before="padding = torch.zeros(2, 0)",
    releases=ONLY_0_3,
)

HELPER = '''
def without_empty(parts):
    """The parts that torch.cat looked at before PyTorch 1.0."""
    return [part for part in parts if part.numel()] or parts[:1]
'''


@empty_cat.on_call("cat")
def cat(code: Code, call: CallSite) -> Answer:
    if not call.is_from("torch") or call.receiver is None:
        return None
    message = "these parts fit together only if the empty ones are skipped"
    if code.relied(call.node, empty_cat.name):
        return fixed(call.node, message, code.edit.wrap(call.receiver, "without_empty({it})", HELPER))
    listed = definition(code, call.receiver)
    if not isinstance(listed, ast.List | ast.Tuple):
        return None
    dim = code.of(call.arg(0, "dim")).const if call.arg(0, "dim") else 0
    parts = [code.of(part).one for part in listed.elts]
    others = [shapes.resized(part.shape, dim, None) for part in parts if part.is_tensor and part.shape]
    sizes_differ = any(
        None not in (a, b) and a != b for x in others for y in others for a, b in zip(x or (), y or (), strict=False)
    )
    if not sizes_differ or not any(part.has(Mark.SELECTED) for part in parts):
        return None
    return fixed(call.node, message, code.edit.wrap(call.receiver, "without_empty({it})", HELPER))


@zero_size.on_call(
    "zeros", "ones", "rand", "randn", "Tensor", "FloatTensor", "LongTensor", "DoubleTensor", "ByteTensor"
)
def factory(code: Code, call: CallSite) -> Answer:
    sizes = [getattr(argument, "value", None) for argument in call.node.args]
    if call.is_from("torch", "torch.cuda") and 0 in sizes[1:] and sizes[0] != 0:
        return review(call.node, "the zero ended the shape in 0.3, so this tensor was not empty; today it is")
    return None


@zero_size.on_call("zeros", "ones", "rand", "randn", "from_numpy")
def no_sizes(code: Code, call: CallSite) -> Answer:
    given = code.of(call.receiver).one
    is_bare = given.shape == () if call.name == "from_numpy" else given.items == ()
    if not call.is_from("torch") or not is_bare:
        return None
    return review(call.node, "a tensor with no dimension was empty in 0.3, and holds one number today")
