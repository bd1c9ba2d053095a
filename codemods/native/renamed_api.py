from migrate.native import Call, NativeCode, NativeRule, Node, Span, header_of
from migrate.rewrite import ALWAYS, Answer, fixed, review

rule = NativeRule(
    "cpp-renamed-api",
    "Use today's names for a tensor's data and value, and for moved headers",
    why="""toCLong(), toFloatData() and their kin are gone, and data<T>() is deprecated. The new names do the same.
        What still compiles is renamed only in a project that is known to be old.""",
    before="""
        float first(at::Tensor values, at::Tensor index) {
          return values.data<float>()[index.toCLong()];
        }
    """,
    after="""
        float first(at::Tensor values, at::Tensor index) {
          return values.data_ptr<float>()[index.item<int64_t>()];
        }
    """,
    releases=ALWAYS,
)

C_TYPES = {
    "Byte": "uint8_t", "Char": "int8_t", "Short": "int16_t", "Int": "int", "Long": "int64_t", "Half": "at::Half",
    "Float": "float", "Double": "double",
}  # fmt: skip
ACCESSORS = {f"toC{name}": f"item<{c_type}>" for name, c_type in C_TYPES.items()}
ACCESSORS |= {f"to{name}Data": f"data_ptr<{c_type}>" for name, c_type in C_TYPES.items()}
HEADERS = {
    "ATen/Allocator.h": "c10/core/Allocator.h",
    "ATen/CUDAStream.h": "c10/cuda/CUDAStream.h",
    "ATen/Error.h": "c10/util/Exception.h",
    "ATen/Half.h": "c10/util/Half.h",
    "ATen/cuda/CUDAHalf.cuh": "c10/util/Half.h",
}


def is_tensor_method(code: NativeCode, receiver: Node | None, name: str) -> bool:
    """For a name that is all but torch's alone, it is enough that the project has no method of that name."""
    known = code.is_tensor(receiver)
    if receiver is None or known is not None:
        return bool(known)
    return not any(found.is_function for found in code.visible(name))


def depends_on_template(code: NativeCode, receiver: Node) -> bool:
    """Then C++ wants the word `template` before a method with template arguments."""
    parameters = {word.text for word in receiver.template_parameters() if word.type == "type_identifier"}
    for node in code.names.origin(receiver).walk() if parameters else ():
        found = code.names.lookup(node)
        if found and found.type_name in parameters:
            return True
    return False


@rule.on_call(*ACCESSORS)
def accessor(code: NativeCode, call: Call) -> Answer:
    if call.args or not call.receiver or not is_tensor_method(code, call.receiver, call.name):
        return None
    name = "template " * depends_on_template(code, call.receiver) + ACCESSORS[call.name]
    return fixed(call.name_node, f"{call.name}() is now {name}()", code.edit.replace(call.name_node, name))


@rule.on_call("data")
def data(code: NativeCode, call: Call) -> Answer:
    if call.template and not call.args and is_tensor_method(code, call.receiver, "data"):
        return fixed(call.name_node, "data<T>() is now data_ptr<T>()", code.edit.replace(call.name_node, "data_ptr"))
    return None


@rule.on_name("AT_DISPATCH_ALL_TYPES_AND_HALF")
def dispatch_with_half(code: NativeCode, name: Node) -> Answer:
    opening = code.source.word_after(name)
    if code.defines(name.text) or opening is None or opening.type != "(":
        return None
    space = "" if code.source.data[opening.end : opening.end + 1].isspace() else " "
    edit = code.edit.replace(Span(name.start, opening.end), f"AT_DISPATCH_ALL_TYPES_AND(at::kHalf,{space}")
    return fixed(name, f"{name.text} is gone", edit)


@rule.on_call("Scalar")
def scalar_of_tensor(code: NativeCode, call: Call) -> Answer:
    if len(call.args) == 1 and code.is_torch_function(call) and code.is_tensor(call.args[0]):
        tensor = call.args[0]
        parts = ("(", tensor, ")") if tensor.type in ("binary_expression", "unary_expression") else (tensor,)
        edit = code.edit.replace(call.node, *parts, ".item()")
        return review(call.node, "a Scalar can no longer hold a tensor; item() copies the value out", edit)
    return None


@rule.on_syntax("preproc_include")
def moved_header(code: NativeCode, node: Node) -> Answer:
    path, old = node.field("path"), header_of(node)
    if path and old in HEADERS:
        return fixed(node, f"{old} is now {HEADERS[old]}", code.edit.replace(path, f"<{HEADERS[old]}>"))
    return None
