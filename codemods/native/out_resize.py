from migrate.native import Call, NativeCode, NativeRule, Node
from migrate.rewrite import ALWAYS, Answer, review

rule = NativeRule(
    "cpp-out-resize",
    "Report an `_out` function that has to resize its output",
    why="""Resizing an output that already has elements is deprecated, and warns every time. The result is the
        same.""",
    before="""
        void keep(at::Tensor x, at::Tensor mask) {
          auto kept = at::zeros({8, 8}, x.options());
          at::masked_select_out(kept, x, mask);
        }
    """,
    releases=ALWAYS,
)

SIZED_BY_THE_DATA = ("masked_select_out", "nonzero_out")
ELEMENTWISE = ("add", "sub", "mul", "div", "max", "min", "gt", "ge", "lt", "le", "eq", "ne", "exp", "log", "abs", "neg")
FACTORIES = ("zeros", "ones", "empty", "full", "tensor", "rand", "randn", "zeros_like", "ones_like", "empty_like")


def sizes(code: NativeCode, tensor: Node) -> list[str] | None:
    """As the factory that made it spells them; an empty list where it takes them from elsewhere."""
    variable, made = code.names.lookup(tensor), code.call(code.names.origin(tensor), *FACTORIES)
    if not (variable and made and made.args) or any(code.call_on(use, "resize_") for use in code.names.uses(variable)):
        return None
    braces = next((argument for argument in made.args if argument.type == "initializer_list"), None)
    return [size.compact for size in braces.parts] if braces else ["0"] * (made.args[0].text == "0")


@rule.on_call(*SIZED_BY_THE_DATA, *(f"{name}_out" for name in ELEMENTWISE))
def resized(code: NativeCode, call: Call) -> Answer:
    have = sizes(code, call.args[0]) if len(call.args) > 1 and code.is_torch_function(call) else None
    if have is None or "0" in have:
        return None
    if call.name not in SIZED_BY_THE_DATA:
        # Broadcasting can only add dimensions, and a reduction takes a number.
        is_elementwise = all(code.is_tensor(argument) for argument in call.args[2:3]) and len(call.args) == 3
        if call.name in ("max_out", "min_out") and not is_elementwise:
            return None
        if not have or len(sizes(code, call.args[1]) or ()) <= len(have):
            return None
    function, out = call.name.removesuffix("_out"), call.args[0]
    edit = code.edit.replace(call.node, out, f" = at::{function}(", code.edit.arguments(call.node, 1), ")")
    return review(call.node, f"{call.name} resizes {out.text}, which now warns each time; assign the result", edit)
