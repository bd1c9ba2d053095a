import ast

from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review

rule = Rule(
    "expanded-write",
    "Give an expanded tensor its own memory before it is written",
    why="""The rows of an expanded tensor share one piece of memory. Writing to it used to pass, and today raises.
    `load_state_dict` writes to every buffer.""",
    before="nn.Module().register_buffer('mix', torch.eye(3).expand(2, 3, 3))",
    after="nn.Module().register_buffer('mix', torch.eye(3).expand(2, 3, 3).clone())",
)

WRITES = "the rows of this expanded tensor share memory, so the old write hit each element many times; today it raises"


def is_expanded(code: Code, node: ast.expr | None) -> bool:
    return code.of(node).all(lambda value: value.is_tensor and value.has(Mark.EXPANDED))


@rule.on_call("register_buffer")
def buffer(code: Code, call: CallSite) -> Answer:
    tensor = call.arg(1, "tensor")
    if tensor is None or not is_expanded(code, tensor):
        return None
    return fixed(tensor, "an expanded buffer can no longer be loaded into", code.edit.append(tensor, ".clone()"))


@rule.on_call(
    "Parameter", "add_", "sub_", "mul_", "div_", "copy_", "clamp_", "addmm_", "scatter_", "normal_", "uniform_"
)
def write(code: Code, call: CallSite) -> Answer:
    tensor = call.arg(0) if call.library == "torch.nn.Parameter" else call.receiver
    if tensor is None or not is_expanded(code, tensor):
        return None
    # A write to a copy would be lost.
    return review(call.node, WRITES, *[code.edit.append(tensor, ".clone()")] * (call.name == "Parameter"))


@rule.on(ast.AugAssign)
def augmented(code: Code, node: ast.AugAssign) -> Answer:
    expanded = code.facts.before(node).all(lambda value: value.is_tensor and value.has(Mark.EXPANDED))
    return review(node, WRITES) if expanded and isinstance(node.target, ast.Name) else None


@rule.harmless_if
def loads_into_a_copy(code: Code, node: ast.AST) -> bool:
    buffers = code.project.calls("register_buffer")
    is_copied = any(is_expanded(home, call.arg(1, "tensor")) for home, call in buffers)
    return is_copied and code.call(node, "load_state_dict") is not None
