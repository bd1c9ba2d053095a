import ast
import re

from codemods.dtypes.variable_branches import (
    VARIABLE,
    KindTest,
    branches,
    calls_itself_unwrapped,
    differ_only_in_wrapping,
    kind_test,
)
from codemods.scalars.consumers import is_formatted
from migrate.facts import DType, Fact, Kind, Mark, Value
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review, undecided
from migrate.rewrite.usage import is_only_used, same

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
        is_leaf = isinstance(hidden, torch.Tensor)
    """,
)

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
    template = "not " * negated + (
        "isinstance({x}, {torch}.Tensor)" if wanted == VARIABLE else "isinstance({x}, {type})"
    )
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


@rule.on_call("type", "typename")
def class_as_value(code: Code, call: CallSite) -> Answer:
    """What the handlers above leave: the class is kept, or compared in another way."""
    if call.library not in ("builtins.type", "torch.typename") or len(call.node.args) != 1:
        return None
    subject, parent = call.node.args[0], code.parent(call.node)
    known = code.of(subject)
    if code.facts.ran(call.node) or goes_the_same_way(code, call.node):
        return None
    if code.call(subject, "max", "min", "sort", "topk", "median") and known.all(lambda value: value.is_sequence):
        return review(call.node, "this result was a plain tuple, and is of a class of its own today")
    if not code.is_0_3 or not known.has_tensor:
        return None
    if call.name == "typename" and known.all(lambda value: value.has(Mark.PLAIN)):
        return None
    is_rewritten = getattr(parent, "func", None) is call.node or code.call(parent, "type")
    if is_rewritten or (isinstance(parent, ast.Compare) and is_old_class(code, parent.comparators[0])):
        return None
    return undecided(call.node, "the class of a tensor told its dtype, or that it was a Variable; today it is Tensor")


def is_old_class(code: Code, node: ast.expr) -> bool:
    name = code.facts.name(node) or ""
    return name == VARIABLE or TYPED.fullmatch(name) is not None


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
    if call.name == "isinstance" and wanted == "torch.Tensor" and known.any(lambda value: value.is_integer_tensor):
        return review(call.node, "torch.Tensor meant FloatTensor, so this was false for other dtypes")
    return None


@rule.on_call("isinstance", "is_tensor", "hasattr")
def variable_or_tensor(code: Code, call: CallSite) -> Answer:
    test = kind_test(code, call)
    if not code.is_0_3 or test is None or goes_the_same_way(code, call.node):
        return None
    failed = Mark.PLAIN if test.is_for_variables else Mark.VARIABLE
    found = branches(code, call)
    if test.is_for_variables and found and calls_itself_unwrapped(code, test.subject, found):
        edit = code.edit.wrap(call.node, "{it} and {x}.requires_grad", x=test.subject)
        return fixed(call.node, "this is true of .data too today, so the function would call itself for ever", edit)
    if not code.of(test.subject).any(lambda value: value.has(failed)) and not code.relied(call.node, rule.name):
        return None
    if test.is_for_variables:
        return review(call.node, "this was false for a bare Tensor, and is true for every tensor today")
    if found and differ_only_in_wrapping(test.subject, found):
        edit = code.edit.wrap(call.node, "{it} and not {x}.requires_grad", x=test.subject)
        return fixed(call.node, "this was false for a Variable, and is true today", edit)
    if found and isinstance(next(iter(found.variables), None), ast.Raise) and not code.relied(call.node, rule.name):
        return None  # no Variable came here, or the old code would have stopped
    return review(call.node, "this was false for a Variable, and is true today; wrapping one again detaches it")


@rule.harmless_if
def goes_the_same_way(code: Code, node: ast.AST) -> bool:
    call = code.call(node)
    test = kind_test(code, call)
    if call is not None and call.library == "builtins.isinstance" and takes_either_kind(code, call):
        return True
    if call is None or test is None:
        return isinstance(node, ast.expr) and is_only_used(
            code, node, lambda place: tells_no_tensors_apart(code, place)
        )
    parent = code.parent(node)
    if isinstance(code.parent(parent) if isinstance(parent, ast.BoolOp) else parent, ast.Assert):
        return True  # it held, and holds all the more today
    if isinstance(parent, ast.BoolOp):
        others = [kind_test(code, code.call(part)) for part in parent.values]
        if isinstance(parent.op, ast.Or) and any(
            each and each.is_for_variables != test.is_for_variables for each in others
        ):
            return True  # either kind passed
        return f"{ast.unparse(test.subject)}.requires_grad" in ast.unparse(parent)
    if is_second_of_two(code, call, test):
        return True
    found = branches(code, call)
    if found is None or not differ_only_in_wrapping(test.subject, found):
        return False
    # Today all take the branch of the test's own kind, and only that for Variables minds a gradient.
    return test.is_for_variables or list(map(ast.dump, found.variables)) == list(map(ast.dump, found.tensors))


def takes_either_kind(code: Code, call: CallSite) -> bool:
    """`torch.Tensor` meant FloatTensor."""
    wanted = {code.facts.name(kind) for kind in getattr(call.arg(1), "elts", ())}
    is_integer = code.of(call.arg(0)).any(lambda value: value.is_integer_tensor and value.has(Mark.PLAIN))
    return {VARIABLE, "torch.Tensor"} <= wanted and not is_integer


def is_second_of_two(code: Code, call: CallSite, test: KindTest) -> bool:
    """Every tensor now takes the earlier branch, which is looked at by itself."""
    branch = code.statement(call.node)
    earlier = code.parent(branch)
    first = (
        kind_test(code, code.call(earlier.test)) if isinstance(earlier, ast.If) and earlier.orelse == [branch] else None
    )
    return first is not None and same(first.subject, test.subject)


def tells_no_tensors_apart(code: Code, kind: ast.expr) -> bool:
    """Whether the class of a tensor is only shown, or compared with what is not torch's."""
    parent = code.parent(kind)
    if isinstance(parent, ast.Attribute) and parent.attr in ("__name__", "__module__"):
        kind, parent = parent, code.parent(parent)
    if not isinstance(parent, ast.Compare):
        is_message = isinstance(code.statement(kind), ast.Raise) or is_formatted(code, kind)
        return is_message or code.call(parent, "print") is not None
    others = [side for side in (parent.left, *parent.comparators) if side is not kind]
    classes = [code.of(each) for side in others for each in getattr(side, "elts", [side])]
    is_variable = any(code.of(each).all(lambda v: v.has(Mark.VARIABLE)) for each in code.facts.operands(kind))
    if is_variable and all(TYPED.fullmatch(known.name or "") for known in classes):
        return True  # false then, and false today
    return all(known.all(is_foreign) for known in classes) and not is_result_tuple(code, kind, classes)


def is_foreign(value: Value) -> bool:
    is_named = value.kind in (Kind.NAME, Kind.STR) and value.const is not None
    return value.kind is Kind.CLASS or (is_named and not re.search("torch|Tensor|Variable", value.const))


def is_result_tuple(code: Code, kind: ast.expr, classes: list[Fact]) -> bool:
    """What `max` and `sort` return is of a subclass of tuple today."""
    asks_for_tuple = any(known.name == "builtins.tuple" for known in classes)
    return asks_for_tuple and any("tuple" in detail for detail in code.facts.details(kind, rule.name))
