import operator
import re
from collections.abc import Callable

from migrate.native import Call, Declaration, NativeCode, NativeRule, Node
from migrate.rewrite import ALWAYS, Answer, review

rule = NativeRule(
    "cpp-zero-channels",
    "Report a convolution whose number of channels is zero",
    why="""The constructor now throws "in_channels, groups and out_channels must be a positive integer". The usual
        cause is an integer division, or a variable that is read before it is set.""",
    before="""
        const int planes = 8, reduction = 16;
        torch::nn::Conv2d squeeze(torch::nn::Conv2dOptions(planes, planes / reduction, 1));
    """,
    releases=ALWAYS,
)

CONVOLUTION = re.compile(r"Conv(Transpose)?[123]d(Options|Impl)?")
INTEGER = re.compile(r"(std::)?(u?int\d+_t|size_t)|(unsigned|int|long|short)+")
OPERATORS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
}  # fmt: skip
LOOPS = ("for_statement", "for_range_loop", "while_statement", "do_statement", "lambda_expression")
DEEPEST = 12

Arguments = dict[Declaration, float | None]


def constant(code: NativeCode, node: Node | None, given: Arguments, depth: int = 0) -> float | None:
    """The value that C++ computes, as an int or a float; None if it is not the same on every run."""
    if node is None or depth > DEEPEST:
        return None
    node, depth = node.bare, depth + 1
    if node.type == "number_literal":
        if re.fullmatch(r"-?(0|[1-9]\d*)[uUlL]*", node.text):
            return int(node.text.rstrip("uUlL"))
        return float(node.text.rstrip("fF")) if re.fullmatch(r"-?(\d+\.\d*|\.\d+)[fF]?", node.text) else None
    if node.type == "initializer_list" and len(node.parts) == 1:
        return constant(code, node.parts[0], given, depth)
    if node.type == "binary_expression":
        left, right = (constant(code, node.field(side), given, depth) for side in ("left", "right"))
        return arithmetic(node.operator, left, right)
    if node.type == "cast_expression" and (kind := node.field("type")):
        return converted(constant(code, node.field("value"), given, depth), kind.compact)
    if (call := code.call(node, "static_cast")) and call.template:
        return converted(constant(code, call.operand(0), given, depth), call.template.compact[1:-1])
    if node.type == "identifier" and node.text in code.macros:
        statement = next((n for n in code.macros[node.text].body.walk() if n.type == "expression_statement"), None)
        is_whole = statement and statement.parts and statement.parts[0].type != "binary_expression"
        return constant(code, statement.parts[0], given, depth) if statement and is_whole else None
    found = code.names.lookup(node)
    if found is None or found.marks or may_have_changed(code, found, node):
        return None
    value = given.get(found) if found.is_parameter else constant(code, found.initial, given, depth)
    return converted(value, found.type.compact)


def arithmetic(symbol: str, left: float | None, right: float | None) -> float | None:
    if symbol == "*" and 0 in (left, right):
        return 0
    if left is None or right is None:
        return None
    are_integers = isinstance(left, int) and isinstance(right, int)
    if symbol == ">>" and are_integers and right >= 0:
        return int(left) >> int(right)
    if symbol not in OPERATORS or (symbol == "/" and right == 0):
        return None
    return int(OPERATORS[symbol](left, right)) if are_integers else OPERATORS[symbol](left, right)


def converted(value: float | None, kind: str) -> float | None:
    if value is None or kind == "auto":
        return value
    return int(value) if INTEGER.fullmatch(kind) else float(value) if kind in ("float", "double") else None


def may_have_changed(code: NativeCode, variable: Declaration, read: Node) -> bool:
    if any(part.text in ("const", "constexpr") for part in variable.node.parts):
        return False
    uses = code.names.uses(variable)
    if variable.is_local:
        loops = [loop for loop in read.ancestors() if loop.type in LOOPS and variable.scope.contains(loop)]
        uses = [use for use in uses if use.start < read.start or any(loop.contains(use) for loop in loops)]
    elif len(uses) + 1 < sum(len(f.source.mentions.get(read.text, ())) for f in code.project.files.values()):
        return True  # a member or a global is also named in ways that are not followed
    return any(is_written(code, use) for use in uses)


def is_written(code: NativeCode, use: Node) -> bool:
    parent, call = use.parent, code.call_with(use)
    if call:  # it may be taken by reference
        return not CONVOLUTION.fullmatch(call.name)
    return parent is not None and (
        parent.type in ("update_expression", "pointer_expression", "init_declarator")
        or (parent.type == "assignment_expression" and use.role == "left")
        or (parent.operator == ">>" and use.role == "right")
    )


def callers(code: NativeCode, node: Node) -> list[Arguments]:
    """What each call in this file passes to the function or constructor around `node`."""
    function = node.enclosing("function_definition")
    declarator = function.field("declarator") if function else None
    name, parameters = (declarator.field(role) if declarator else None for role in ("declarator", "parameters"))
    if name is None or parameters is None:
        return []
    own = name.compact.rpartition("::")[2]
    names = (own, own.removesuffix("Impl"))  # TORCH_MODULE(Block) passes its arguments to BlockImpl
    lists = [call.args for call in code.calls.values() if call.name in names]
    variables = (found for group in code.names.in_statement.values() for found in group)
    lists += [found.value.parts for found in variables if found.type_name in names and found.value]
    declared = [code.names.in_statement.get(parameter, []) for parameter in parameters.parts]
    bindings = []
    for arguments in (arguments for arguments in lists if len(arguments) <= len(declared)):
        padded = [*arguments, *[None] * len(declared)]
        pairs = ((found, argument) for group, argument in zip(declared, padded, strict=False) for found in group)
        bindings.append({found: constant(code, argument or found.value, {}) for found, argument in pairs})
    return bindings


def is_convolution(code: NativeCode, name: str) -> bool:
    return bool(CONVOLUTION.fullmatch(name)) and not code.defines_class(name)


def check(code: NativeCode, node: Node, arguments: list[Node]) -> Answer:
    for given in [{}, *callers(code, node)] if len(arguments) >= 3 else ():
        for role, argument in zip(("input", "output"), arguments, strict=False):
            value = constant(code, argument, given)
            if value is not None and int(value) == 0:
                why = "" if argument.text == "0" else f" ({code.text(argument)} is 0{' for one caller' * bool(given)})"
                return review(argument, f"this convolution has no {role} channels{why}, and its constructor throws")
    return None


@rule.on_call(CONVOLUTION.pattern)
def constructed(code: NativeCode, call: Call) -> Answer:
    return check(code, call.node, call.args) if is_convolution(code, call.name) else None


@rule.on_syntax("declaration", "field_declaration")
def declared(code: NativeCode, node: Node) -> Answer:
    for found in code.names.in_statement.get(node, ()):
        arguments = found.value.parts if found.value and found.value.type.endswith("_list") else []
        if is_convolution(code, found.type_name) and (answer := check(code, node, arguments)):
            return answer
    return None


@rule.on_syntax("field_initializer")
def member(code: NativeCode, node: Node) -> Answer:
    members = code.visible(node.parts[0].text)
    if any(is_convolution(code, found.type_name) for found in members):
        return check(code, node, node.parts[-1].parts)
    return None
