from codemods.native.type_objects import options_for, type_of_tensor
from migrate.native import Call, NativeCode, NativeRule, Node, Part
from migrate.rewrite import ALWAYS, Answer, fixed

rule = NativeRule(
    "cpp-factory",
    "Give factories their sizes first and `TensorOptions` last",
    why="""Tensors were made by a Type, or by a function that took the Type first. Both forms are gone, and a
        factory written without at:: is no longer found through its arguments.""",
    before="""
        at::Tensor buffer(at::Tensor x) {
          auto count = at::zeros(at::CUDA(at::kLong), {1});
          return x.type().tensor({x.size(0), 4});
        }
    """,
    after="""
        at::Tensor buffer(at::Tensor x) {
          auto count = at::zeros({1}, at::device(at::kCUDA).dtype(at::kLong));
          return at::empty({x.size(0), 4}, x.options());
        }
    """,
    releases=ALWAYS,
)

FACTORIES = (
    "zeros", "ones", "empty", "full", "rand", "randn", "randint", "randperm", "arange", "range", "linspace",
    "logspace", "eye", "hann_window", "hamming_window", "bartlett_window", "blackman_window",
)  # fmt: skip
TYPE_METHODS = {"tensor": "empty", "tensorFromBlob": "from_blob", "scalarTensor": "scalar_tensor"}


@rule.on_call(*FACTORIES, *TYPE_METHODS)
def made_by_a_type(code: NativeCode, call: Call) -> Answer:
    options = options_for(code, call.receiver)
    if not options:
        return None
    name = TYPE_METHODS.get(call.name, call.name)
    if call.name == "tensor" and len(call.args) > 1:
        if len(call.args) > 2:  # over a storage
            return None
        name = "empty_strided"
    arguments: Part = code.edit.arguments(call.node) if call.args else "{0}"
    edit = code.edit.replace(call.node, f"at::{name}(", arguments, ", ", *options, ")")
    return fixed(call.node, f"a Type no longer makes tensors; this is at::{name}", edit)


@rule.on_call(*FACTORIES)
def type_first(code: NativeCode, call: Call) -> Answer:
    if len(call.args) < 2 or not code.is_torch_function(call) or not (options := options_for(code, call.args[0])):
        return None
    edit = code.edit.replace(code.edit.arguments(call.node), code.edit.arguments(call.node, 1), ", ", *options)
    return fixed(call.node, f"{call.name} takes its options last", edit)


@rule.on_call(*FACTORIES, r"\w+_like", "tensor", "from_blob")
def type_as_options(code: NativeCode, call: Call) -> Answer:
    if not (code.release and len(call.args) > 1 and code.is_torch_function(call)):
        return None
    given = type_of_tensor(code, call.args[-1])
    if given and (call.in_torch_namespace or code.is_tensor(given.receiver)):
        message = "type() as options is deprecated, and forgets which GPU the tensor is on"
        return fixed(given.node, message, code.edit.replace(given.name_node, "options"))
    return None


def is_options(code: NativeCode, node: Node) -> bool:
    found = code.names.lookup(node)
    if found and found.type_name == "TensorOptions":
        return True
    calls = list(code.chain(code.names.origin(node)))
    if given := type_of_tensor(code, node):
        return bool(code.is_tensor(given.receiver))
    return bool(options_for(code, node)) or any(
        (call.name == "options" and code.may_be_tensor(call.receiver))
        or (call.in_torch_namespace and call.name in ("TensorOptions", "device", "dtype"))
        for call in calls
    )


@rule.on_call(*FACTORIES)
def without_namespace(code: NativeCode, call: Call) -> Answer:
    if call.namespace or code.opens_torch_namespace or not code.is_torch_function(call):
        return None
    if any(is_options(code, argument) for argument in call.args):
        edit = code.edit.replace(call.name_node, f"at::{call.name}")
        return fixed(call.node, f"{call.name} is no longer found without its namespace", edit)
    return None
