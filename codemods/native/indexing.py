from migrate.native import Call, NativeCode, NativeRule, Node, last_name
from migrate.rewrite import ALWAYS, Answer, fixed, review

rule = NativeRule(
    "cpp-index",
    "Report `t.index(i) = ...`, which writes to a copy",
    why="""Indexing with a tensor makes a new tensor, so assigning to it compiles and changes nothing. index_put_
        writes in place. A single tensor index also needs braces today, and gets them.""",
    before="""
        void reset(at::Tensor values, at::Tensor rows) {
          values.index({rows}) = 0;
        }
    """,
    releases=ALWAYS,
)

WRITES = ("copy_", "fill_", "zero_", "add_", "sub_", "mul_", "div_")


def gives_a_view(code: NativeCode, index: Node) -> bool:
    """Slices, integers, `None` and `Ellipsis` do."""
    if index.type == "initializer_list":
        return all(gives_a_view(code, part) for part in index.parts)
    call = code.call(index)
    if (call.name if call else last_name(index).text) in ("Slice", "None", "Ellipsis"):
        return True
    is_list = any(
        "Tensor" in found.type.text and "Index" not in found.type.text for found in code.declarations_of(index)
    )
    return code.is_tensor(index) is False and not is_list


@rule.on_call("index", "index_select", "masked_select")
def write_to_copy(code: NativeCode, call: Call) -> Answer:
    if not (call.args and code.may_be_tensor(call.receiver)):
        return None
    if call.name == "index" and (len(call.args) > 1 or gives_a_view(code, call.args[0])):
        return None
    if not (code.is_tensor(call.receiver) or any(code.is_tensor(node) for node in (*call.args, *call.args[0].parts))):
        return None
    whole, write = call.node.grouped, code.call_on(call.node, *WRITES)
    parent = write.node.parent if write else whole.parent
    is_assigned = parent is not None and parent.type == "assignment_expression" and whole.role == "left"
    if parent is None or not (is_assigned or (write and parent.type == "expression_statement")):
        return None
    message = f"{call.name}() with a tensor gives a copy, so this changes nothing; use index_put_"
    value = parent.field("right")
    if call.name == "index" and call.receiver and value and parent.operator == "=":
        index = call.args if call.args[0].type == "initializer_list" else ("{", call.args[0], "}")
        edit = code.edit.replace(parent, call.receiver, f"{call.dot}index_put_(", *index, ", ", value, ")")
        return review(call.node, message, edit)
    return review(call.node, message)


@rule.on_call("index", "index_put_?")
def single_index(code: NativeCode, call: Call) -> Answer:
    index = call.operand(1)
    if index and code.is_tensor(index) and (code.is_tensor(call.receiver) or call.in_torch_namespace):
        return fixed(index, "indices are now given as a list", code.edit.replace(index, "{", index, "}"))
    return None
