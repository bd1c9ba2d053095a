"""ATen's old `Type` objects, such as `t.type()` and `at::CUDA(at::kFloat)`, and the options that replace them."""

from migrate.native import Call, NativeCode, Node, Part

BACKENDS = ("CPU", "CUDA")


def type_of_tensor(code: NativeCode, node: Node | None) -> Call | None:
    """`t.type()`. Devices and OpenCV matrices have a `type()` too."""
    call = code.call(node, "type")
    return call if call and not call.args and code.may_be_tensor(call.receiver) else None


def is_type_variable(code: NativeCode, node: Node) -> bool:
    found = code.names.lookup(node)
    if found and found.is_auto:
        return not code.names.lookup(code.names.origin(node)) and bool(options_for(code, code.names.origin(node)))
    return bool(found and is_type_name(code, found.type.compact))


def is_type_name(code: NativeCode, name: str) -> bool:
    if name == "Type":
        return bool(code.release) and code.opens_torch_namespace and not code.defines_class(name)
    return name in ("at::Type", "torch::Type")


def options_for(code: NativeCode, node: Node | None, chained: bool = False) -> list[Part] | None:
    """The same as `TensorOptions`, or None if `node` is no `Type`. Unless `chained`, a dtype alone may do."""
    if node is None:
        return None
    if (call := type_of_tensor(code, node)) and call.receiver:
        return [call.receiver, f"{call.dot}options()"]
    if (call := code.call(node, *BACKENDS)) and len(call.args) == 1 and code.is_torch_function(call):
        if call.name == "CPU" and not chained:
            return [call.args[0]]
        return [f"at::device(at::k{call.name}).dtype(", call.args[0], ")"]
    if (call := code.call(node, "toScalarType", "toBackend", "cpu", "cuda")) and call.receiver:
        # Only a call is followed, so that `auto a = a.cpu()` cannot lead in a circle.
        is_followed = code.call(call.receiver) or call.name == "toScalarType"
        base = options_for(code, call.receiver, chained=True) if is_followed else None
        if base and call.name == "toScalarType" and call.args:
            return [*base, ".dtype(", call.args[0], ")"]
        backend = (call.args[0].compact if call.args else call.name.upper()).rpartition(":")[2].removeprefix("k")
        return [*base, f".device(at::k{backend})"] if base and backend in BACKENDS else None
    if is_type_variable(code, node):
        return [node, ".options()" * chained]
    return None
