import re

from migrate.native import Call, Declaration, NativeCode, NativeRule, Node
from migrate.rewrite import ALWAYS, Answer, Proposal, fixed, review

rule = NativeRule(
    "cpp-blob-lifetime",
    "Clone a `from_blob` index, and report other blobs that may outlive their buffer",
    why="""from_blob does not copy, and autograd saves an index tensor itself. Once the buffer is gone, forward is
        right and backward throws "index 1701270418 is out of bounds", or gives wrong gradients in silence. Every use
        needs its clone: contiguous(), detach() and to() with the same dtype do not copy.""",
    before="""
        at::Tensor pick(at::Tensor x) {
          std::vector<int64_t> rows = {0, 2};
          return x.index({torch::from_blob(rows.data(), {2}, torch::kLong)});
        }
    """,
    after="""
        at::Tensor pick(at::Tensor x) {
          std::vector<int64_t> rows = {0, 2};
          return x.index({torch::from_blob(rows.data(), {2}, torch::kLong).clone()});
        }
    """,
    releases=ALWAYS,
)

# The position of the index among the operands.
INDEX = {"index": 1, "index_put": 1, "take": 1, "put": 1, "embedding": 1, "index_select": 2, "gather": 2}
INDEX |= dict.fromkeys(("scatter", "scatter_add", "index_add", "index_copy", "index_fill"), 2)
MAY_ALIAS = (
    "contiguous", "detach", "to", "toType", "type_as", "cpu", "view", "view_as", "reshape", "flatten", "squeeze",
    "unsqueeze", "expand", "expand_as", "t", "transpose", "permute", "narrow", "slice", "select", "set_requires_grad",
    "requires_grad_",
)  # fmt: skip
KEEP_NOTHING = re.compile(
    r"clone|cuda|copy_|fill_|zero_|item|toC[A-Z]\w+|sizes?|strides?|dim|numel|data|data_ptr|accessor|options"
    r"|scalar_type|equal|allclose|is_\w+"
)
NOT_FLOAT = re.compile(r"\b(u?int\d+_t|int|long|short|double|bool|size_t)\b")


def with_views(code: NativeCode, node: Node) -> tuple[Node, bool]:
    """The longest expression around `node` that may share its memory, and whether a copy ends it."""
    while call := code.call_on(node):
        if KEEP_NOTHING.fullmatch(call.name) or (call.name == "to" and "kCUDA" in "".join(a.text for a in call.args)):
            return node, True
        if call.name not in MAY_ALIAS:
            break
        node = call.node
    return node.grouped, False


def is_index(code: NativeCode, node: Node) -> bool:
    if node.parent and node.parent.type == "initializer_list":
        node = node.parent
    call = code.call_with(node)
    position = INDEX.get(call.name.removesuffix("_")) if call else None
    return bool(call and position and call.operand(position) is node and code.is_torch_call(call))


def buffer_of(code: NativeCode, pointer: Node, depth: int = 0) -> Declaration | None:
    """The variable that owns the memory: `v` in `v.data()`, `&v[0]`, `(void*)v.data() + 1` and so on."""
    node = pointer.bare
    if depth > 20:
        return None
    if call := code.call(node):
        inner = call.operand(0) if call.name in ("data", "data_ptr", "ptr") or call.name.endswith("_cast") else None
    elif found := code.names.lookup(node):
        points = "pointer" in found.marks or found.is_auto
        inner = code.names.origin(node)
        is_address = inner.operator == "&" or code.call(inner, "data", "data_ptr", "ptr")
        if not points or not (is_address or "pointer" in found.marks):
            return found
        inner = None if inner is node else inner
    else:
        inner = node.field("argument") or node.field("value") or node.field("left")
    return buffer_of(code, inner, depth + 1) if inner else None


def has_deleter(code: NativeCode, call: Call) -> bool:
    later = (code.names.origin(argument) for argument in call.args[2:])
    return any(node.type == "lambda_expression" or re.search(r"(?i)delet|free", node.text) for node in later)


def follow(code: NativeCode, blob: Node, buffer: Declaration | None, seen: set[Declaration]) -> list[tuple[Node, bool]]:
    """The places where the blob may be kept, each with whether it is an index that can be cloned there."""
    whole, is_copied = with_views(code, blob)
    source_of = code.call_with(whole, "copy_", "equal", "allclose")
    is_printed = whole.parent is not None and whole.parent.operator == "<<"
    if is_copied or source_of or is_printed or whole.is_statement:
        return []
    holder = code.names.holder(whole)
    if holder is None or not holder.is_local or holder.is_parameter:
        return [(blob, is_index(code, whole))]
    if buffer and not buffer.scope.contains(holder.name):
        return [(blob, False)]  # the buffer may be gone before the variable is used
    if holder in seen:
        return []
    seen.add(holder)
    uses = (use for use in code.names.uses(holder) if use.start > whole.end and not use.is_assigned)
    last = copied_at(code, holder, whole)
    return [place for use in uses if use.start < last for place in follow(code, use, buffer, seen)]


def copied_at(code: NativeCode, holder: Declaration, blob: Node) -> int:
    """Where `x = x.clone()` ends the variable's tie to the buffer, or else the end of its scope."""
    block = blob.enclosing("compound_statement")
    for value in code.names.assignments(holder):
        statement = value.enclosing("expression_statement")
        if value.start > blob.end and code.call(value, "clone") and statement and statement.parent is block:
            return value.start
    return holder.scope.end


@rule.on_call("from_blob", "tensorFromBlob")
def blob(code: NativeCode, call: Call) -> Answer:
    if len(call.args) < 2 or has_deleter(code, call) or not (call.receiver or code.is_torch_function(call)):
        return None
    buffer = buffer_of(code, call.args[0])
    places = follow(code, call.node, buffer, set())
    message = "autograd keeps this index until backward, when its buffer may be gone"
    found: list[Proposal] = [
        fixed(node, message, code.edit.append(node, ".clone()")) for node, can_clone in places if can_clone
    ]
    if buffer is None:
        return found
    name, is_tensor = buffer.name.text, code.is_tensor(buffer.name)
    if buffer.is_local and not (is_tensor and buffer.is_parameter) and not all(clone for _, clone in places):
        message = (
            f"this tensor does not own the memory of {name}, and may be used after that is gone, also by backward; "
            "clone it, unless it is meant to write there"
        )
        found.append(review(call.node, message, code.edit.append(call.node, ".clone()")))
    element = NOT_FLOAT.search(re.sub(r",.*", "", buffer.type.text))
    if element and call.name == "from_blob" and len(call.args) == 2:
        found.append(review(call.node, f"without a dtype from_blob reads floats, but {name} holds {element[0]}"))
    return found
