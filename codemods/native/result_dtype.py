import re

from codemods.native.dtypes import named_dtype
from migrate.native import Call, NativeCode, NativeRule, Node
from migrate.rewrite import Answer, review

rule = NativeRule(
    "cpp-result-dtype",
    "Report integer division of tensors, and `full` and `arange` without a dtype",
    why="""Dividing an integer tensor truncated and now gives floats (/= throws). at::full and at::arange gave Float
        and now give Long for integer arguments. Neither change shows when the code is compiled.""",
    before="""
        at::Tensor row_of_best(at::Tensor scores, int64_t width) {
          return scores.argmax() / width;
        }
    """,
)

INTEGER_DTYPE = re.compile(r"k?(Byte|Char|Short|Int|Long|U?Int\d+|[UI]\d+)")
INTEGER_TYPE = re.compile(r"(std::)?(u?int\d+_t|size_t)|(unsigned|int|long|short|char)+")
GIVE_INDICES = ("argmax", "argmin", "argsort", "nonzero", "multinomial")
KEEP_DTYPE = (
    "view", "reshape", "contiguous", "clone", "squeeze", "unsqueeze", "select", "narrow", "slice", "t", "transpose",
    "expand", "expand_as", "sum", "cumsum", "abs", "index_select", "gather", "masked_select", "zero_", "fill_", "cpu",
)  # fmt: skip
COUNTS = ("size", "numel", "dim", "stride")


def is_integer_tensor(code: NativeCode, node: Node | None, depth: int = 0) -> bool:
    if node is None or depth > 12 or not code.is_tensor(node):
        return False
    node, depth = node.bare, depth + 1
    if variable := code.names.lookup(node):
        reads = (code.call_on(use, "data", "data_ptr", "accessor") for use in code.names.uses(variable))
        if any(read and read.template and INTEGER_TYPE.match(read.template.compact[1:]) for read in reads):
            return True
        values = [value for value in code.names.values(variable) if value.end <= node.start]
        return bool(values) and not variable.is_parameter and all(is_integer_tensor(code, v, depth) for v in values)
    if node.type == "subscript_expression":
        return is_integer_tensor(code, node.field("argument"), depth)
    if node.operator in ("+", "-", "*", "%"):
        return all(is_integer_tensor(code, part, depth) or is_integer(code, part) for part in node.parts)
    if (call := code.call(node)) is None:
        return False
    if dtype := named_dtype(code, call):
        return bool(INTEGER_DTYPE.fullmatch(dtype.text))
    if call.name == "get":
        return call.template is not None and call.template.compact == "<1>"
    return call.name in GIVE_INDICES or (call.name in KEEP_DTYPE and is_integer_tensor(code, call.operand(0), depth))


def is_integer(code: NativeCode, node: Node) -> bool:
    found = code.names.lookup(node)
    if found and not found.is_auto:
        return not found.marks - {"reference"} and bool(INTEGER_TYPE.fullmatch(found.type.compact))
    node = code.names.origin(node)
    if node.type in ("binary_expression", "unary_expression"):
        return all(is_integer(code, part) for part in node.parts)
    return bool(code.call(node, *COUNTS) or re.fullmatch(r"-?\d+[uUlL]*", node.text))


MESSAGE = "division of an integer tensor truncated, and now gives floats or, in place, throws"


@rule.on_syntax("binary_expression", "assignment_expression")
def division(code: NativeCode, node: Node) -> Answer:
    left, right = node.field("left"), node.field("right")
    if node.operator not in ("/", "/=") or not (left and right and is_integer_tensor(code, left)):
        return None
    start = ("at::div(", left, ", ") if node.operator == "/" else (left, ".div_(")
    return review(node, MESSAGE, code.edit.replace(node, *start, right, ', "trunc")'))


@rule.on_call("div_?")
def div(code: NativeCode, call: Call) -> Answer:
    if len(call.operands) == 2 and is_integer_tensor(code, call.operand(0)):
        return review(call.node, MESSAGE, code.edit.append(call.args[-1], ', "trunc"'))
    return None


@rule.on_call("full", "arange")
def default_dtype(code: NativeCode, call: Call) -> Answer:
    numbers = call.args[1:] if call.name == "full" else call.args
    if not (call.in_torch_namespace or (code.opens_torch_namespace and code.is_torch_function(call))):
        return None
    converted = code.call_on(call.node, "to", "toType", "type_as")
    if numbers and all(is_integer(code, number) for number in numbers) and not converted:
        edit = code.edit.append(call.args[-1], ", at::kFloat")
        return review(call.node, f"{call.name} gave Float here, and now gives Long", edit)
    return None
