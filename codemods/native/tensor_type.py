import re

from codemods.native.type_objects import is_type_name, is_type_variable, options_for, type_of_tensor
from migrate.native import Call, NativeCode, NativeRule, Node, Span, with_namespace
from migrate.rewrite import ALWAYS, Answer, fixed, review

rule = NativeRule(
    "cpp-tensor-type",
    "Ask a tensor for its dtype or device, not for its `type()`",
    why="""A Type stood for a dtype and a backend together. The dispatch macros and toType no longer take one,
        at::Type is gone, and what remains of type() is deprecated.""",
    before="""
        void scale(at::Tensor x) {
          TORCH_CHECK(x.type().is_cuda());
          AT_DISPATCH_FLOATING_TYPES(x.type(), "scale", [&] { run<scalar_t>(x); });
        }
    """,
    after="""
        void scale(at::Tensor x) {
          TORCH_CHECK(x.is_cuda());
          AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "scale", [&] { run<scalar_t>(x); });
        }
    """,
    releases=ALWAYS,
)

DISPATCH = re.compile(r"AT_DISPATCH_\w+")
DEPRECATED = {"is_cuda": "is_cuda", "is_sparse": "is_sparse", "scalarType": "scalar_type", "toString": "toString"}
REMOVED = {"elementSizeInBytes": "element_size"}
NO_SUCCESSOR = ("ID", "storage", "storageFromBlob", "generator", "is_variable", "is_distributed", "tensorWithAllocator")


def is_dispatched_on(code: NativeCode, node: Node, depth: int = 0) -> bool:
    """Whether it is given to a dispatch macro, directly or by a macro that does nothing else with it."""
    call = code.call_with(node)
    if call is None or depth > 4:
        return False
    if call.name not in code.macros:
        return bool(DISPATCH.fullmatch(call.name))
    macro, position = code.macros[call.name], call.args.index(node.grouped)
    owner = next(file for file in code.unit if any(macro is other for other in file.source.syntax.macros))
    name = macro.parameters[position] if position < len(macro.parameters) else ""
    uses = [use for use in owner.source.mentions.get(name, ()) if macro.body.contains(use)]
    return bool(uses) and all(is_dispatched_on(owner, use, depth + 1) for use in uses)


@rule.on_call("type")
def type_call(code: NativeCode, call: Call) -> Answer:
    if not type_of_tensor(code, call.node):
        return None
    if is_dispatched_on(code, call.node):
        return fixed(call.node, "dispatch takes a dtype", code.edit.replace(call.name_node, "scalar_type"))
    asked = code.call_on(call.node)
    if asked and asked.name in NO_SUCCESSOR and code.is_tensor(call.receiver):
        return review(call.node, f"type().{asked.name}() is gone; use scalar_type(), device() or options()")
    names = REMOVED | DEPRECATED if code.release else REMOVED
    if not (asked and asked.name in names and asked.receiver is call.node):
        return None
    if asked.name == "toString" and not code.is_tensor(call.receiver):
        return None
    edit = code.edit.replace(Span(call.name_node.start, asked.name_node.end), names[asked.name])
    return fixed(call.node, f"type().{asked.name}() is now {names[asked.name]}()", edit)


@rule.on_call(DISPATCH.pattern)
def dispatch_on_variable(code: NativeCode, call: Call) -> Answer:
    found = code.names.lookup(call.operand(0))
    if found and found.is_auto and is_type_variable(code, call.args[0]):
        return fixed(call.args[0], "dispatch takes a dtype", code.edit.append(call.args[0], ".scalarType()"))
    return None


@rule.on_syntax("binary_expression")
def comparison(code: NativeCode, node: Node) -> Answer:
    if not code.release or node.operator not in ("==", "!="):
        return None
    left, right = (type_of_tensor(code, node.field(side)) for side in ("left", "right"))
    if not (left and right and (code.is_tensor(left.receiver) or code.is_tensor(right.receiver))):
        return None
    first, second = (options_for(code, side.node) or () for side in (left, right))
    edit = code.edit.replace(node, "!" * (node.operator == "!="), *first, ".type_equal(", *second, ")")
    return fixed(node, "type_equal compares the dtype and the kind of device, as type() did", edit)


@rule.on_call("toType")
def to_type(code: NativeCode, call: Call) -> Answer:
    options = options_for(code, call.operand(1), chained=True) if call.receiver else None
    if not options:
        return None
    other = type_of_tensor(code, call.args[0])
    if other and other.receiver and len(call.args) == 1:
        name, options = "type_as", ["*" * other.arrow, other.receiver]
    else:
        name = "to"
    edits = code.edit.replace(call.name_node, name), code.edit.replace(call.args[0], *options)
    return fixed(call.node, f"toType no longer takes a Type; this is {name}", *edits)


@rule.on_name("Type")
def type_name(code: NativeCode, name: Node) -> Answer:
    whole = with_namespace(name)
    in_template = whole is name and any(word.text == "Type" for word in name.template_parameters())
    if whole.role == "type" and is_type_name(code, whole.compact) and not in_template:
        return review(whole, "at::Type is gone; hold an at::TensorOptions (t.options()) or an at::ScalarType")
    return None


@rule.on_call("dtype")
def dtype_as_scalar_type(code: NativeCode, call: Call) -> Answer:
    holder = code.names.holder(call.node)
    if holder and holder.type_name == "ScalarType" and not call.args and code.is_tensor(call.receiver):
        edit = code.edit.replace(call.name_node, "scalar_type")
        return review(call.node, "dtype() no longer gives a ScalarType", edit)
    return None
