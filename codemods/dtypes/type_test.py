import ast
import re

from migrate.facts import DType, Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review

rule = Rule(
    "type-test",
    "Keep tests of a tensor's class meaning what they did",
    why="""0.3 had one class for each dtype and another for Variables. Today all are `Tensor`: `type(x) == Variable`
    is never true, `isinstance(x, Variable)` and `is_tensor(x)` are true of both, and a mask is no `ByteTensor`.""",
    before="""
        hidden = Variable(torch.zeros(2))
        is_leaf = type(hidden) == Variable
    """,
    after="""
        hidden = Variable(torch.zeros(2))
        is_leaf = isinstance(hidden, Variable)
    """,
    judges_the_run=True,
)

VARIABLE = "torch.autograd.Variable"
TYPED = re.compile(r"torch\.(cuda\.)?[A-Z][a-z]+Tensor")


@rule.on(ast.Compare)
def exact_type(code: Code, node: ast.Compare) -> Answer:
    call = code.call(node.left, "type")
    if not code.is_0_3 or not call or call.library != "builtins.type" or len(node.ops) != 1 or len(call.args) != 1:
        return None
    wanted = code.facts.name(node.comparators[0]) or ""
    if not isinstance(node.ops[0], ast.Eq | ast.Is | ast.NotEq | ast.IsNot) or not (
        wanted == VARIABLE or TYPED.fullmatch(wanted)
    ):
        return None
    if wanted != VARIABLE and code.of(call.args[0]).all(lambda value: value.has(Mark.VARIABLE)):
        return None  # false then, and false today
    negated = isinstance(node.ops[0], ast.NotEq | ast.IsNot)
    template = "not " * negated + "isinstance({x}, {type})"
    edit = code.edit.replace(node, template, x=call.args[0], type=node.comparators[0])
    return fixed(node, f"type() of a tensor is never {wanted.rpartition('.')[2]} today", edit)


@rule.on_call("type")
def class_as_factory(code: Code, inner: CallSite) -> Answer:
    node = code.parent(inner.node)
    is_called = isinstance(node, ast.Call) and node.func is inner.node
    if not code.is_0_3 or not is_called or inner.library != "builtins.type" or len(inner.args) != 1:
        return None
    if not code.of(inner.args[0]).all(lambda value: value.has(Mark.PLAIN)):
        return None
    return fixed(
        node,
        "the class of a tensor no longer carries its dtype",
        code.edit.replace(inner.node, "{x}.new", x=inner.args[0]),
    )


@rule.on_call("type")
def class_as_dtype(code: Code, call: CallSite) -> Answer:
    inner = code.call(call.arg(0), "type")
    if not code.is_0_3 or not call.is_method or not inner or inner.library != "builtins.type" or len(inner.args) != 1:
        return None
    edits = code.edit.rename(call.node.func, "type_as"), code.edit.replace(inner.node, "{like}", like=inner.args[0])
    return fixed(call.node, "the class of a tensor no longer carries its dtype and device", *edits)


@rule.on_call("isinstance", "is_tensor")
def instance_test(code: Code, call: CallSite) -> Answer:
    if not call.node.args or call.library not in ("builtins.isinstance", "torch.is_tensor"):
        return None
    subject, types = call.node.args[0], call.node.args[-1]
    known, wanted = code.of(subject), "torch.Tensor" if call.name == "is_tensor" else code.facts.name(types)
    if code.is_0_3 and TYPED.fullmatch(wanted or "") and known.all(lambda value: value.has(Mark.VARIABLE)):
        return review(call.node, "this was false for a Variable, and tests its dtype today")
    if wanted in ("torch.ByteTensor", "torch.cuda.ByteTensor") and known.any(
        lambda value: value.dtype in (DType.MASK, None)
    ):
        edit = code.edit.wrap(types, f"({{it}}, {{torch}}{wanted.removeprefix('torch').replace('Byte', 'Bool')})")
        return fixed(call.node, "the result of a comparison is a BoolTensor today", edit)
    if not code.is_0_3:
        return None
    branch = next((node for node in code.ancestors(call.node) if isinstance(node, ast.If | ast.IfExp)), None)
    taken = ast.unparse(branch) if branch else ""
    earlier = code.parent(branch) if branch else None
    if isinstance(earlier, ast.If) and earlier.orelse == [branch] and "Variable" in ast.unparse(earlier.test):
        return None  # every tensor now takes the branch for Variables, which is looked at by itself
    name = re.escape(ast.unparse(subject))
    if wanted == VARIABLE and known.any(lambda value: value.has(Mark.PLAIN)):
        if not re.search(rf"{name}\.data\b|Variable\({name}[,)]", taken):  # unwrapping or wrapping is harmless
            return review(call.node, "this was false for a bare Tensor, and is true for every tensor today")
    elif wanted == "torch.Tensor" and known.any(lambda value: value.has(Mark.VARIABLE)) and "raise " not in taken:
        return review(call.node, "this was false for a Variable, and is true today; wrapping one again detaches it")
    elif call.name == "isinstance" and wanted == "torch.Tensor" and known.any(lambda value: value.is_integer_tensor):
        return review(call.node, "torch.Tensor meant FloatTensor, so this was false for other dtypes")
    return None
