import re

from migrate.native import Call, NativeCode, NativeRule, Node
from migrate.rewrite import Answer, review

rule = NativeRule(
    "cpp-kept-strides",
    "Report `zeros_like` and `clone` results that are read through a raw pointer",
    why="""They were always contiguous, and now keep the strides of a transposed or channels-last input. Code that
        walks the memory in order then writes to the wrong elements, with no error.""",
    before="""
        at::Tensor positions(at::Tensor x) {
          auto out = at::empty_like(x);
          std::iota(out.data_ptr<float>(), out.data_ptr<float>() + out.numel(), 0);
          return out;
        }
    """,
)

POINTER = re.compile(r"data_ptr|data|to[A-Z]\w+Data")
FRESH = ("contiguous", "zeros", "ones", "empty", "full", "tensor", "rand", "randn", "arange")


def is_contiguous(code: NativeCode, node: Node) -> bool:
    if code.call(code.names.origin(node), *FRESH):
        return True
    variable = code.names.lookup(node)
    for use in code.names.uses(variable) if variable else ():
        check = code.call_with(use)
        if code.call_on(use, "is_contiguous") or (check and checks_contiguity(code, check.name)):
            return True
    return bool(variable and any(code.call(value, "contiguous") for value in code.names.assignments(variable)))


def checks_contiguity(code: NativeCode, name: str, depth: int = 0) -> bool:
    if name not in code.macros or depth > 4:
        return name == "is_contiguous"
    return any(checks_contiguity(code, word, depth + 1) for word in re.findall(r"\w+", code.macros[name].body.text))


def is_at_risk(code: NativeCode, call: Call) -> bool:
    if not (call.name.endswith("_like") or call.name == "clone") or "MemoryFormat" in call.node.text:
        return False
    source, filled = call.operand(0), code.call_on(call.node, "zero_", "fill_")
    variable = code.names.holder((filled or call).node)
    if not (source and variable and code.is_tensor(call.node)) or is_contiguous(code, source):
        return False
    methods = [method.name for use in code.names.uses(variable) if (method := code.call_on(use))]
    return any(map(POINTER.fullmatch, methods)) and not {"stride", "strides"} & set(methods)


@rule.on_syntax("function_definition")
def function(code: NativeCode, node: Node) -> Answer:
    """One finding for a function, since its buffers are usually made together."""
    calls = [code.calls[inner] for inner in node.walk() if inner in code.calls and is_at_risk(code, code.calls[inner])]
    if not calls:
        return None
    first = calls[0]
    names = ", ".join(found.name.text for call in calls if (found := code.names.holder(call.node))) or "the result"
    message = (
        f"{first.name} now keeps its input's strides, and raw pointers read {names} as contiguous; "
        "unless the input always is, pass at::MemoryFormat::Contiguous"
    )
    return review(first.node, message)
