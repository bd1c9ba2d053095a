import ast

from migrate.facts import DType
from migrate.rewrite import Answer, CallSite, Code, Project, Release, Rule, fixed, review

rule = Rule(
    "factory-dtype",
    "Keep arange, full and randint float",
    why="""`full` and `randint` made float tensors, and so did `arange` until 0.4.1. Today they are int64 when given
    integers: what is stored in them is truncated, and float operations refuse them.""",
    before="steps = torch.arange(0, 4)",
    after="steps = torch.arange(0, 4, dtype=torch.float32)",
)

CASTS = ("long", "int", "float", "double", "half", "byte", "type", "type_as")
KEEP_VALUES = ("view", "unsqueeze", "expand", "expand_as", "repeat", "cuda", "contiguous", "t")


def sets_default_type(project: Project) -> bool:
    calls = project.calls("set_default_tensor_type", "set_default_dtype")
    return any("FloatTensor" not in ast.unparse(call.node) for _, call in calls)


@rule.on_call("arange", "full", "randint")
def factory(code: Code, call: CallSite) -> Answer:
    if (
        not call.is_from("torch")
        or call.keyword("dtype", "out")
        or (call.name == "arange" and code.release is Release.V0_4_1)
    ):
        return None
    deciding = call.node.args if call.name == "arange" else [call.arg(0, "fill_value")] * (call.name == "full")
    if any(code.of(value).all(lambda given: given.is_number and given.dtype is DType.FLOAT) for value in deciding):
        return None
    if is_cast_at_once(code, call.node):
        return None
    message = f"{call.name} made a float tensor, and makes an integer one from integers today"
    dtype = "{torch}.get_default_dtype()" if code.project.survey(sets_default_type) else "{torch}.float32"
    edit = code.edit.add_argument(call.node, f"dtype={dtype}")
    hides_dtype = any(keyword.arg is None for keyword in call.node.keywords)
    return (
        review(call.node, f"{message}, unless the ** arguments name a dtype", edit)
        if hides_dtype
        else fixed(call.node, message, edit)
    )


@rule.harmless_if
def is_cast_at_once(code: Code, result: ast.AST) -> bool:
    while following := code.call_on(result, *KEEP_VALUES):
        result = following.node
    return code.call_on(result, *CASTS) is not None


@rule.on_unanswered
def numpy_floats(code: Code, node: ast.AST) -> Answer:
    call = code.call(node, "tensor", "as_tensor")
    if call is None or call.is_opaque or not code.facts.always_relied(node, rule.name):
        return None
    if not code.of(call.receiver).all(lambda value: value.is_sequence or value.is_number):
        return None
    edit = code.edit.add_argument(call.node, "dtype={torch}.get_default_dtype()")
    return fixed(node, "NumPy floats in a list made a float32 tensor, and make a float64 one today", edit)
