import re

from codemods.native.dtypes import named_dtype
from migrate.native import Call, Declaration, NativeCode, NativeRule, Node
from migrate.rewrite import ALWAYS, Answer, Proposal, fixed, review

rule = NativeRule(
    "cpp-byte-mask",
    "Make masks `kBool`, and report comparisons that are used as bytes",
    why="""masked_select, masked_fill_ and masked_scatter_ throw on a kByte mask. Comparisons now give bool, which
        cannot be read as uint8_t or subtracted from 1. All of these compile, and fail only when they run.""",
    before="""
        void clamp(at::Tensor x, at::Tensor limit) {
          auto over = at::zeros(x.sizes(), at::kByte);
          at::gt_out(over, x, limit);
          x.masked_fill_(over, 0);
        }
    """,
    after="""
        void clamp(at::Tensor x, at::Tensor limit) {
          auto over = at::zeros(x.sizes(), at::kBool);
          at::gt_out(over, x, limit);
          x.masked_fill_(over, 0);
        }
    """,
    releases=ALWAYS,
)

BYTE = {"kByte": "kBool", "kUInt8": "kBool", "kU8": "kBool", "Byte": "Bool"}
MASK_POSITION = {"masked_select": 1, "masked_select_out": 2, "masked_fill": 1, "masked_scatter": 1, "where": 0}
CONSTANT = re.compile(r"(new_)?(zeros|ones|empty)(_like)?")
COMPARISONS = ("gt", "ge", "lt", "le", "eq", "ne")
SAME_FOR_BOOL = ("size", "sizes", "dim", "numel", "zero_", "resize_", "is_cuda", "device")
VIEWS = ("view", "view_as", "reshape", "expand", "expand_as", "unsqueeze", "squeeze", "contiguous", "select", "narrow")


def mask_of(code: NativeCode, call: Call | None) -> Node | None:
    position = MASK_POSITION.get(call.name.removesuffix("_")) if call else None
    if call is None or position is None or not code.is_torch_call(call):
        return None
    return call.operand(1 if call.name == "where" and call.receiver else position)  # `x.where(mask, y)`


def without_views(code: NativeCode, node: Node) -> Node:
    while (call := code.call(node, *VIEWS, "zero_")) and call.receiver:
        node = call.receiver
    return node.bare


def byte_name(code: NativeCode, value: Node) -> Node | None:
    call = code.call(without_views(code, value))
    name = named_dtype(code, call) if call else None
    return name if name and name.text in BYTE else None


def is_comparison(code: NativeCode, node: Node | None) -> bool:
    if node is None:
        return False
    node = without_views(code, code.names.origin(without_views(code, node)))
    if call := code.call(node, *COMPARISONS):
        return bool(code.is_tensor(call.node))
    return node.operator in (">", ">=", "<", "<=", "==", "!=") and bool(code.is_tensor(node))


def is_use_as_mask(code: NativeCode, use: Node) -> bool:
    """Whether this use does the same for a bool tensor."""
    while view := code.call_on(use, *VIEWS):
        use = view.node
    if method := code.call_on(use):
        is_statement = method.node.is_statement
        if method.name in ("fill_", "copy_") and len(method.args) == 1 and is_statement:
            return method.args[0].text in ("0", "1") or is_comparison(code, method.args[0])
        return method.name in SAME_FOR_BOOL and (is_statement or not method.name.endswith("_"))
    call = code.call_with(use)
    if call and call.name.removesuffix("_out") in COMPARISONS and call.name.endswith("_out"):
        return call.args[0] is use and call.node.is_statement
    return mask_of(code, call) is use.grouped or use.is_assigned


def can_be_bool(code: NativeCode, value: Node) -> bool:
    """It is made of bytes, and does not stand for a buffer that holds them."""
    call = code.call(without_views(code, value))
    return bool(call and byte_name(code, value) and "blob" not in call.name.lower())


def to_bool(code: NativeCode, value: Node, name: Node) -> Proposal:
    """A conversion goes on through bytes: 0.5 is false as a byte, and true as a bool."""
    call = code.call(without_views(code, value))
    is_zero_or_one = call and (CONSTANT.fullmatch(call.name) or is_comparison(code, call.receiver))
    if is_zero_or_one and value.contains(name):
        return fixed(name, "a mask must now be bool", code.edit.replace(name, BYTE[name.text]))
    return fixed(value, "a mask must now be bool", code.edit.append(value, ".to(at::kBool)"))


def is_only_a_mask(code: NativeCode, variable: Declaration) -> bool:
    values = code.names.values(variable)
    return (
        variable.is_local
        and not variable.is_parameter
        and all(can_be_bool(code, value) or is_comparison(code, value) for value in values)
        and all(is_use_as_mask(code, use) for use in code.names.uses(variable))
    )


@rule.on_call(*(f"{name}_?" for name in MASK_POSITION))
def masked(code: NativeCode, call: Call) -> Answer:
    mask = mask_of(code, call)
    if mask is None or (call.name == "where" and not code.release):
        return None
    variable = code.names.lookup(without_views(code, mask))
    values = code.names.values(variable) if variable else [mask]
    if not any(byte_name(code, value) for value in values):
        return None
    if is_only_a_mask(code, variable) if variable else can_be_bool(code, mask):
        return [to_bool(code, value, name) for value in values if (name := byte_name(code, value))]
    if call.name == "where":  # which still takes bytes, with a warning
        return None
    if any(named_dtype(code, last) and not byte_name(code, last.node) for last in map(code.call, values) if last):
        return None  # the author converts it somewhere
    message = f"{call.name} throws on a kByte mask; {code.text(mask)} is one, and is also used as bytes"
    return review(mask, message, code.edit.append(mask, ".to(at::kBool)"))


@rule.on_call("data", "data_ptr", "accessor", r"packed_accessor\d*", "toByteData")
def read_as_bytes(code: NativeCode, call: Call) -> Answer:
    element = call.template.parts[0].compact if call.template and call.template.parts else ""
    as_bytes = element in ("uint8_t", "std::uint8_t", "unsignedchar") or call.name == "toByteData"
    if as_bytes and is_comparison(code, call.receiver):
        return review(call.node, "a comparison now gives bool, so reading it as bytes throws; read it as bool")
    return None


@rule.on_syntax("binary_expression")
def complement(code: NativeCode, node: Node) -> Answer:
    left, right = node.field("left"), node.field("right")
    if node.operator != "-" or not (left and right and (is_comparison(code, left) or is_comparison(code, right))):
        return None
    message = "a comparison now gives bool, which throws when subtracted; use ~ to invert it, or convert it"
    return review(node, message, *[code.edit.replace(node, "~", right)] * (left.text == "1"))
