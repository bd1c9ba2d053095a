import re

from codemods.native.renamed_api import depends_on_template
from migrate.native import Call, Declaration, NativeCode, NativeRule, Node
from migrate.rewrite import ALWAYS, Answer, Edit, Proposal, fixed

rule = NativeRule(
    "cpp-number-from-tensor",
    "Take a number out of a tensor with item<T>()",
    why="""A tensor does not turn into a number by a cast, in a test or with to<T>(), so none of these compiles.""",
    before="""
        int first_count(at::Tensor counts) {
          return counts[0] > 0 ? int(counts[0]) : counts[1].to<int>();
        }
    """,
    after="""
        int first_count(at::Tensor counts) {
          return (counts[0] > 0).item<bool>() ? counts[0].item<int>() : counts[1].item<int>();
        }
    """,
    releases=ALWAYS,
)

HAS_ITEM = re.compile(r"bool|int|float|double|(std::)?(uint8_t|int(8|16|32|64)_t)|(acc)?scalar_t")
OTHER_INTEGER = re.compile(r"(std::)?(size_t|ptrdiff_t|uint\d+_t)|(unsigned|signed|long|short|char|int)+")
ARITHMETIC = ("+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "!=")
# Only what is sure to give a tensor: item<T>() on anything else would break code that compiles.
GIVE_TENSORS = (
    "sum", "prod", "mean", "std", "var", "norm", "max", "min", "median", "argmax", "argmin", "any", "all", "dot", "dist",
    "trace", "abs", "sqrt", "exp", "log", "eq", "ne", "lt", "le", "gt", "ge", "select", "squeeze", "view", "cpu", "clone",
    "contiguous", "zeros", "ones", "empty", "zeros_like", "ones_like", "cumsum", "nonzero",
)  # fmt: skip
LONGEST_CHAIN = 20
MESSAGE = "a tensor gives its number only through item<T>()"


def is_tensor_value(code: NativeCode, node: Node | None, depth: int = 0) -> bool:
    """A tensor itself, and not a pointer to one."""
    if node is None or depth > LONGEST_CHAIN or not code.is_tensor(node):
        return False
    node, depth = node.bare, depth + 1
    if call := code.call(node):
        return call.name in GIVE_TENSORS
    if node.type == "subscript_expression":
        whole = node.field("argument")
        return is_tensor_value(code, whole, depth) or not code.is_tensor(whole)
    if node.type in ("binary_expression", "unary_expression"):
        return node.operator in ARITHMETIC and any(is_tensor_value(code, part, depth) for part in node.parts)
    found = code.declarations_of(node)
    return bool(found) and all(_holds_a_tensor(code, declaration, depth) for declaration in found)


def _holds_a_tensor(code: NativeCode, declaration: Declaration, depth: int) -> bool:
    is_plain = not declaration.marks - {"reference"}
    return is_plain and (not declaration.is_auto or is_tensor_value(code, declaration.initial, depth))


def _item(code: NativeCode, where: Node, tensor: Node, kind: str) -> Edit:
    is_loose = tensor.type in ("binary_expression", "unary_expression")
    method = "template " * depends_on_template(code, tensor) + f"item<{kind}>()"
    return code.edit.replace(where, *(("(", tensor, ")") if is_loose else (tensor,)), f".{method}")


def _as_number(code: NativeCode, cast: Node, tensor: Node | None, kind: str) -> Answer:
    """item<T>() exists for the types of dtypes. Any other integer is made from an int64_t."""
    if tensor is None or not is_tensor_value(code, tensor):
        return None
    if HAS_ITEM.fullmatch(kind):
        return fixed(cast, MESSAGE, _item(code, cast, tensor, kind))
    return fixed(cast, MESSAGE, _item(code, tensor, tensor, "int64_t")) if OTHER_INTEGER.fullmatch(kind) else None


@rule.on_call("to")
def conversion(code: NativeCode, call: Call) -> Answer:
    if call.args or not call.template or not is_tensor_value(code, call.receiver):
        return None
    kind = call.template.compact[1:-1]
    if OTHER_INTEGER.fullmatch(kind) and not HAS_ITEM.fullmatch(kind) and call.receiver:
        cast = f"static_cast{call.template.text}("
        return fixed(call.node, MESSAGE, code.edit.replace(call.node, cast, call.receiver, ".item<int64_t>())"))
    return fixed(call.name_node, MESSAGE, code.edit.replace(call.name_node, "item"))


@rule.on_call("static_cast", HAS_ITEM.pattern, OTHER_INTEGER.pattern)
def function_style_cast(code: NativeCode, call: Call) -> Answer:
    if len(call.args) != 1 or call.receiver:
        return None
    return _as_number(code, call.node, call.args[0], call.template.compact[1:-1] if call.template else call.name)


@rule.on_syntax("cast_expression")
def c_style_cast(code: NativeCode, node: Node) -> Answer:
    kind = node.field("type")
    return _as_number(code, node, node.field("value"), kind.compact) if kind else None


@rule.on_syntax("init_declarator")
def initialisation(code: NativeCode, node: Node) -> Answer:
    value = node.field("value")
    variable = code.names.holder(value) if value else None
    return _as_number(code, value, value, variable.type.compact) if value and variable and not variable.marks else None


@rule.on_syntax("condition_clause", "conditional_expression", "for_statement", "do_statement")
def condition(code: NativeCode, node: Node) -> Answer:
    return _as_truth(code, node.field("value" if node.type == "condition_clause" else "condition"))


@rule.on_syntax("binary_expression", "unary_expression")
def logic(code: NativeCode, node: Node) -> Answer:
    answers = [_as_truth(code, part) for part in node.parts] if node.operator in ("&&", "||", "!") else []
    return [proposal for answer in answers for proposal in answer]


def _as_truth(code: NativeCode, test: Node | None) -> list[Proposal]:
    """A test of a whole argument may have meant `defined()`."""
    variable = code.names.lookup(test)
    if test is None or not is_tensor_value(code, test) or (variable and not variable.initial):
        return []
    return [fixed(test, MESSAGE, _item(code, test.bare, test.bare, "bool"))]
