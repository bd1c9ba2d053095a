"""Write to a weight with `nn.init` or under `no_grad`, where no graph that holds it can be waiting."""

import ast
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from codemods.autograd.graphs import may_come_between_passes, runs_backward, runs_forward, surely_records_nothing
from codemods.autograd.history import has_no_history, is_new, is_plain_gradient, source_of
from codemods.autograd.tensor_evidence import is_data_of_a_tensor
from migrate.facts import DType, Kind, Mark
from migrate.rewrite import CallSite, Code, Edit, Project, Span
from migrate.rewrite.usage import assigned_value, is_written, same

INITS = {"normal_": "normal_", "uniform_": "uniform_", "fill_": "constant_", "zero_": "zeros_"}
# They change values, and not the shape or the memory.
WRITES = (*INITS, "copy_", "add_", "sub_", "mul_", "div_", "clamp_", "lerp_", "addcmul_", "addcdiv_", "masked_fill_")
Write = tuple[ast.stmt, ast.Attribute]


class Writes(NamedTuple):
    edits: dict[ast.AST, list[Edit]]
    whole: set[ast.stmt]  # where those edits also take the `.data` off what is read


def writes(project: Project) -> dict[Code, Writes]:
    found = {}
    for code in project.files.values():
        whole: set[ast.stmt] = set()
        found[code] = Writes(dict(_writes_in(code, whole)), whole)
    return found


def is_consumed(code: Code, node: ast.expr) -> bool:
    """Whether an operation takes it at once, so that nothing keeps it."""
    parent = code.parent(node)
    if call := code.call(parent):
        return call.is_from("torch") or (call.is_method and call.name in WRITES)
    return isinstance(parent, ast.Attribute | ast.BinOp | ast.Compare | ast.UnaryOp | ast.AugAssign)


def _writes_in(code: Code, whole: set[ast.stmt]) -> Iterator[tuple[ast.AST, list[Edit]]]:
    blocked: list[Write] = []
    for node in sorted(code.source.named(ast.Attribute, "data"), key=lambda node: node.lineno):
        statement = code.statement(node)
        if source := _moved_in_place(code, node, statement):
            whole.add(statement)
            yield node, [code.edit.remove_attribute(node), code.edit.remove_attribute(source)]
        is_given_to_init = _is_given_to_init(code, node)
        if not (is_given_to_init or _is_written_by(code, node, statement)) or not is_data_of_a_tensor(code, node):
            continue
        if is_plain_gradient(code, node.value):
            if is_given_to_init or _takes_no_history(code, statement, node):
                yield node, [code.edit.remove_attribute(node)]
        elif _is_integer(code, node.value) and _takes_no_history(code, statement, node):
            if not may_come_between_passes(code, statement):
                yield node, [code.edit.remove_attribute(node)]
        elif not _is_a_weight(code, node.value) or may_come_between_passes(code, statement):
            continue
        elif is_given_to_init or surely_records_nothing(code, statement):
            yield node, [code.edit.remove_attribute(node)]
        elif (call := code.call_on(node, *INITS)) and (edits := _as_init(code, call, node)):
            yield node, edits
        elif not any(_may_record(code, each) for each in ast.walk(statement) if isinstance(each, ast.Call)):
            blocked.append((statement, node))
    for _, numbered in groupby(enumerate(blocked), lambda pair: _run_of(code, *pair)):
        run = [write for _, write in numbered]
        statements = [statement for statement, _ in run]
        if edits := code.edit.nest(statements, "with {torch}.no_grad():"):
            whole.update(statements)
            others = (node for node in code.source.named(ast.Attribute, "data") if code.statement(node) in statements)
            others = (node for node in others if isinstance(node.ctx, ast.Load))
            read = [
                node
                for node in others
                if is_consumed(code, node) and is_data_of_a_tensor(code, node) and not is_written(code, node)
            ]
            yield run[0][1], [*edits, *map(code.edit.remove_attribute, [*(node for _, node in run), *read])]


def _run_of(code: Code, number: int, write: Write) -> object:
    block = code.edit.block_of(write[0])
    return id(block), block.index(write[0]) - number


def _moved_in_place(code: Code, node: ast.Attribute, statement: ast.stmt) -> ast.Attribute | None:
    """The second `.data` of `x.data = x.data.cuda()`, where `x` has just been made and has no other name."""
    value, name = assigned_value(code, node), node.value
    source = value and source_of(code, value)
    if not (isinstance(name, ast.Name) and isinstance(source, ast.Attribute) and same(source, node)):
        return None
    mentions = code.source.scopes.mentions(name)
    earlier = [each for each in mentions if each.lineno < statement.lineno]
    made = assigned_value(code, earlier[0]) if len(earlier) == 1 else None
    if (wrapper := code.call(made, "Variable")) and not wrapper.arg(1, "requires_grad"):
        made = wrapper.arg(0)
    is_straight = not any(isinstance(each, ast.For | ast.While) for each in code.ancestors(statement))
    return source if made and is_new(code, made) and is_straight and code.scope(made) is code.scope(node) else None


def _is_integer(code: Code, node: ast.expr) -> bool:
    return (
        isinstance(node, ast.Name)
        and has_no_history(code, node)
        and code.of(node).all(lambda value: value.is_integer_tensor)
    )


def _is_given_to_init(code: Code, node: ast.Attribute) -> bool:
    call = code.call(code.parent(node))
    is_statement = isinstance(code.parent(code.parent(node)), ast.Expr)
    return bool(call and call.is_from("torch.nn.init") and call.node.args[:1] == [node] and is_statement)


def _is_written_by(code: Code, node: ast.Attribute, statement: ast.stmt) -> bool:
    """Whether the statement is nothing but writes to it."""
    if isinstance(statement, ast.AugAssign):
        return statement.target is node and _can_be_assigned(code, node.value)
    if isinstance(statement, ast.Assign):
        return (
            len(statement.targets) == 1
            and isinstance(part := statement.targets[0], ast.Subscript)
            and part.value is node
        )
    last: ast.AST = node
    while call := code.call_on(last, *WRITES):
        last = call.node
    return last is not node and isinstance(statement, ast.Expr) and statement.value is last


def _can_be_assigned(code: Code, tensor: ast.expr) -> bool:
    """As `+=` does. It would make a variable local."""
    if isinstance(tensor, ast.Name):
        return code.source.scopes.owner(tensor.id, tensor) is code.scope(tensor)
    return getattr(tensor, "attr", "") in ("weight", "bias")


def _is_a_weight(code: Code, tensor: ast.expr) -> bool:
    """A part of a graph, such as a view, can refuse a write even under `no_grad`."""
    if isinstance(tensor, ast.Attribute):
        return not any(_may_get_a_result(*pair) for pair in _stores_to(code, tensor))
    if not isinstance(tensor, ast.Name):
        return False
    stores = [each for each in code.source.scopes.mentions(tensor) if isinstance(each.ctx, ast.Store)]
    return bool(stores) and all(_gets_a_leaf(code, each) for each in stores)


def _stores_to(code: Code, attribute: ast.Attribute) -> Iterator[tuple[Code, ast.Attribute]]:
    classes = {value.ref for value in code.of(attribute.value) if value.kind is Kind.INSTANCE}
    for source, home in code.project.files.items():
        for each in source.named(ast.Attribute, attribute.attr):
            if isinstance(each.ctx, ast.Store) and (
                (home is code and same(each, attribute)) or any(value.ref in classes for value in home.of(each.value))
            ):
                yield home, each


def _may_get_a_result(code: Code, store: ast.Attribute) -> bool:
    value = assigned_value(code, store)
    is_named = isinstance(value, ast.Attribute | ast.Constant)  # as when weights are tied
    if isinstance(value, ast.Name):
        return not _is_a_weight(code, value) and code.of(value).any(lambda each: each.has(Mark.GRAD))
    return not value or not (is_named or code.call(value, "Variable", "Parameter") or is_new(code, value))


def _gets_a_leaf(code: Code, store: ast.Name) -> bool:
    if isinstance(loop := code.statement(store), ast.For):
        return "param" in ast.unparse(loop.iter)
    return code.call(assigned_value(code, store), "Variable", "Parameter") is not None


def _takes_no_history(code: Code, statement: ast.stmt, target: ast.Attribute) -> bool:
    if not isinstance(statement, ast.Expr) or not (call := code.call_on(target)) or call.node is not statement.value:
        return False
    given = [*call.args, *(keyword.value for keyword in call.node.keywords)]
    if call.name == "clamp_":  # its bounds were numbers, which are often options of unknown type
        return not any(code.of(each).has_tensor for each in given)
    return all(_is_number(code, each) or has_no_history(code, each) for each in given)


def _is_number(code: Code, node: ast.expr) -> bool:
    return code.of(node).all(lambda value: value.is_number and (not value.was_number or value.dtype is DType.LONG))


def _may_record(code: Code, node: ast.Call) -> bool:
    call = code.calls[node]
    if call.is_ours:
        return runs_forward(code, call) or runs_backward(code, call)
    is_unknown = not (call.library or call.is_method)
    return bool(call.layers) or is_unknown or call.name in ("backward", "grad", "forward")


def _as_init(code: Code, call: CallSite, node: ast.Attribute) -> list[Edit] | None:
    """The arguments stay where they are, with whatever other edits they have."""
    keywords = {keyword.arg for keyword in call.node.keywords}
    if not isinstance(code.parent(call.node), ast.Expr) or call.is_opaque or not keywords <= {"mean", "std"}:
        return None
    whole, tensor = code.source.span(call.node), code.source.span(node.value)
    opening = re.compile(rb"\.data\.\w+\(").match(code.source.data, tensor.end)
    if not opening or whole.start != tensor.start:
        return None
    comma = "" if not code.edit.arguments(call.node) else "," if code.source.data[opening.end()] in b"\r\n" else ", "
    package, needs = _init_package(code)
    head = Span(whole.start, opening.end())
    return [Edit(code.source, head, (f"{package}.{INITS[call.name]}(", tensor, comma), needs)]


def _init_package(code: Code) -> tuple[str, tuple[str, ...]]:
    """As the file can spell it, and the import that this needs."""
    imports = (line for line in code.source.tree.body if isinstance(line, ast.Import | ast.ImportFrom))
    names = {
        code.facts.name(alias): alias.asname or alias.name
        for line in imports
        for alias in line.names
        if alias.asname or "." not in alias.name
    }
    for package, rest in (("torch.nn.init", ""), ("torch.nn", ".init")):
        if package in names and not code.edit.style.is_variable(names[package]):
            return names[package] + rest, ()
    torch = code.edit.style.torch
    return f"{torch or 'torch'}.nn.init", ("import torch",) * (torch is None)
