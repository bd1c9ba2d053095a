"""Follow a tensor through the project, to learn whether anything can change it in place."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from codemods.searching import call_sites, handed_to_calls
from migrate.facts import Kind
from migrate.rewrite import CallSite, Code, Project
from migrate.rewrite.usage import reads

MOST_PLACES, DEEPEST = 400, 3
# Their result can share its memory with what they are given.
VIEWS = frozenset(
    """view view_as reshape reshape_as squeeze unsqueeze t transpose permute expand expand_as narrow select unfold
    split chunk unbind flatten diagonal as_strided contiguous detach cpu cuda to type type_as float double half long int byte
    Variable as_tensor dropout dropout2d""".split()  # noqa: SIM905
)
BY_IDENTITY = frozenset(
    {"register_hook", "retain_grad", "register_buffer", "register_parameter", "Parameter", "setattr"}
)
IN_PLACE_LAYERS = ("ReLU", "ELU", "Dropout", "Hardtanh", "Threshold")
PASS_ON = frozenset({"list", "tuple", "reversed", "sorted", "iter", "zip", "enumerate", "copy", "values", "items"})
TAKE_OUT = frozenset({"pop", "popleft", "get", "get_nowait"})
PUT_IN = frozenset({"append", "appendleft", "insert", "add", "put", "put_nowait", "setdefault", "extend", "update"})
ONLY_READ = frozenset({"print", "len", "float", "int", "bool", "str", "isinstance", "type", "range", "abs", "deepcopy"})


class Place(NamedTuple):
    code: Code
    node: ast.AST
    depth: int = 0  # of the containers around the tensor


class Changed(Exception):
    """It can be changed, or goes where it cannot be followed."""


def may_be_changed(code: Code, node: ast.expr) -> bool:
    """In place, by an attribute, or by a hook. Writes through `.data` do not count, since autograd sees none."""
    harmless = code.project.survey(_harmless_places)
    seen: set[Place] = set()
    waiting = [Place(code, node)]
    try:
        while waiting:
            if (place := waiting.pop()) not in seen and place not in harmless:
                if len(seen) > MOST_PLACES:
                    return True
                seen.add(place)
                waiting += (each._replace(depth=min(max(each.depth, 0), DEEPEST)) for each in _next_places(*place))
    except Changed:
        return True
    harmless |= seen
    return False


def _harmless_places(_: Project) -> set[Place]:
    return set()


def _next_places(code: Code, node: ast.AST, depth: int) -> Iterator[Place]:
    match parent := code.parent(node):
        case ast.Attribute():
            yield from _through_attribute(code, parent, depth)
        case ast.Subscript(whole, _, context) if whole is node:
            if isinstance(context, ast.Load) or isinstance(code.parent(parent), ast.AugAssign):
                yield Place(code, parent, depth - (not isinstance(parent.slice, ast.Slice)))
            elif not depth:
                raise Changed
        case ast.AugAssign(target):
            if target is node and not depth:
                raise Changed
            if target is not node and depth:
                yield from _holders(code, target, depth)
        case ast.Assign(targets):
            yield from (place for target in targets for place in _bound_to(code, target, depth))
        case ast.For(target) | ast.comprehension(target) if parent.iter is node:
            yield from _bound_to(code, target, depth - 1)
        case ast.Tuple() if own := _unpacked_into(code, parent, node):
            yield from _bound_to(code, own, depth)
        case ast.Tuple() | ast.List() | ast.Dict() | ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
            yield Place(code, parent, depth + 1)
        case ast.Starred():
            yield Place(code, parent, depth - 1)
        case ast.IfExp() | ast.BoolOp() | ast.keyword():
            yield Place(code, parent, depth)
        case ast.BinOp() if depth:
            yield Place(code, parent, depth)
        case ast.Return() | ast.Yield():
            function = code.scope(parent)
            if _is_called_unseen(function) or handed_to_calls(code.project, getattr(function, "name", "")):
                raise Changed
            sites = call_sites(code.project, function)
            yield from (Place(home, call.node, depth + isinstance(parent, ast.Yield)) for home, call in sites)
        case ast.Call() if node is not parent.func:
            yield from _as_argument(code, code.calls[parent], node, depth)
        case ast.Lambda() | ast.NamedExpr() | ast.AnnAssign() | ast.YieldFrom() | ast.arguments():
            raise Changed


def _is_called_unseen(function: ast.AST) -> bool:
    """As a property or `__getitem__` is."""
    decorators = {ast.unparse(each) for each in getattr(function, "decorator_list", ())}
    return getattr(function, "name", "").startswith("__") or any("property" in each for each in decorators)


def _unpacked_into(code: Code, values: ast.Tuple, item: ast.AST) -> ast.expr | None:
    match code.parent(values):
        case ast.Assign([ast.Tuple(targets)]) if len(targets) == len(values.elts):
            return next(target for target, value in zip(targets, values.elts, strict=True) if value is item)
    return None


def _through_attribute(code: Code, node: ast.Attribute, depth: int) -> Iterator[Place]:
    name = node.attr
    if name in BY_IDENTITY or (not depth and name.endswith("_") and not name.startswith("_")):
        raise Changed
    if not isinstance(node.ctx, ast.Load) and name != "volatile":
        raise Changed
    if (call := code.call(code.parent(node))) and call.node.func is node:
        if name in VIEWS | PASS_ON | TAKE_OUT:
            yield Place(code, call.node, depth - (name in TAKE_OUT))


def _bound_to(code: Code, target: ast.expr, depth: int) -> Iterator[Place]:
    match target:
        case ast.Name():
            yield from (Place(code, read, depth) for read in reads(code, target))
        case ast.Tuple(items) | ast.List(items):
            yield from (place for item in items for place in _bound_to(code, item, depth - 1))
        case ast.Starred(rest):
            yield from _bound_to(code, rest, depth + 1)
        case ast.Subscript(whole):
            if not code.of(whole).all(lambda value: value.kind in (Kind.TENSOR, Kind.ARRAY)):  # these copy
                yield from _holders(code, whole, depth + 1)
        case ast.Attribute(_, "data" | "grad"):
            raise Changed
        case _:
            yield from _holders(code, target, depth)


def _holders(code: Code, holder: ast.expr, depth: int) -> Iterator[Place]:
    """Every use of a variable, or of any attribute of that name."""
    if isinstance(holder, ast.Subscript):
        yield from _holders(code, holder.value, depth + 1)
        return
    if isinstance(holder, ast.Name):
        mentions: list[tuple[Code, ast.Name | ast.Attribute]] = [
            (code, each) for each in code.source.scopes.mentions(holder)
        ]
    elif isinstance(holder, ast.Attribute):
        files = code.project.files.values()
        mentions = [(home, each) for home in files for each in home.source.named(ast.Attribute, holder.attr)]
        by_name = (
            (home, call) for home, call in code.project.calls("getattr") if home.of(call.arg(1)).const == holder.attr
        )
        yield from (Place(home, call.node, depth) for home, call in by_name)
    else:
        raise Changed
    for home, each in mentions:
        if isinstance(each.ctx, ast.Load) or isinstance(home.parent(each), ast.AugAssign):
            yield Place(home, each, depth)


def _as_argument(code: Code, call: CallSite, node: ast.AST, depth: int) -> Iterator[Place]:
    is_first, library = call.node.args[:1] == [node], call.library or ""
    if call.name in BY_IDENTITY or getattr(node, "arg", "") == "out" or library.startswith("torch.optim"):
        raise Changed
    is_built = (call.name or getattr(call.node.func, "id", ""))[:1].isupper() and not (call.is_ours or call.layers)
    if is_built and not library.startswith("torch."):
        raise Changed  # a named tuple, or a library's container
    if library:
        writes = call.name.endswith("_") or library.startswith(("torch.nn.init", "torch.distributed"))
        if is_first and (writes or call.keyword("inplace")):
            raise Changed
        if call.name in ("map", "partial"):
            raise Changed
        is_pythons = library.partition(".")[0] in sys.stdlib_module_names and call.name not in ONLY_READ
        if call.name in VIEWS or is_pythons:  # such as `zip`, `max` and `random.choice`
            yield Place(code, call.node, depth - (call.name not in PASS_ON))
    elif call.layers and not call.is_ours:
        if any(_may_work_in_place(str(layer.const), layer.origins) for layer in call.layers):
            raise Changed
        if call.name in ("Sequential", "DataParallel"):
            yield from _into_callees(code, call, node, depth)
        if call.name.startswith(("Dropout", "Sequential")):  # idle dropout gives back what it gets
            yield Place(code, call.node, depth)
    elif call.receiver and call.name in PUT_IN and not call.is_ours and not code.of(call.receiver).has_tensor:
        yield from _holders(code, call.receiver, depth + (call.name not in ("extend", "update")))
    elif not code.of(call.receiver).all(lambda value: value.kind in (Kind.TENSOR, Kind.ARRAY, Kind.STR)):
        yield from _into_callees(code, call, node, depth)


def _into_callees(code: Code, call: CallSite, node: ast.AST, depth: int) -> Iterator[Place]:
    for home, function in _possible_callees(code, call):
        for place in _as_parameter(home, function, call, node, depth):
            yield place
            if not call.is_ours and _is_returned(place, set()):  # the project's own calls are found from the `return`
                yield Place(code, call.node, depth)


def _is_returned(place: Place, seen: set[ast.AST]) -> bool:
    code, node, _ = place
    if node in seen:
        return False
    seen.add(node)
    if isinstance(code.parent(node), ast.Return):
        return True
    if (call := code.call(code.parent(node))) and not call.library:
        return False  # that call is followed by itself
    nearby = (each for each in _next_places(*place) if each.code is code and code.scope(each.node) is code.scope(node))
    return any(_is_returned(each, seen) for each in nearby)


def _may_work_in_place(layer: str, built_at: frozenset[ast.AST]) -> bool:
    if layer.endswith("Sequential"):
        firsts = (node.args[0] for node in built_at if isinstance(node, ast.Call) and node.args)
        return any(
            _may_work_in_place(ast.unparse(each.func), frozenset([each]))
            for each in firsts
            if isinstance(each, ast.Call)
        )
    is_asked = not built_at or any("True" in (text := ast.unparse(node)) or "inplace" in text for node in built_at)
    return any(name in layer for name in IN_PLACE_LAYERS) and is_asked


def _possible_callees(code: Code, call: CallSite) -> list[tuple[Code, ast.FunctionDef]]:
    """What is not known may be any function of that name, or any module."""
    by_name = code.project.survey(_functions)
    known = {callee.node for callee in code.facts.callees(call.node)}
    if any(isinstance(node, ast.Lambda) for node in known):
        raise Changed
    names = {getattr(node, "name", "") for node in known}
    if known and not call.layers and not code.of(call.node.func).any(lambda value: value.is_unknown):
        return [pair for name in names for pair in by_name[name] if pair[1] in known]
    name = "forward" if call.layers else call.name or getattr(call.node.func, "id", "")
    return [pair for each in {*names, name if by_name[name] else "forward"} for pair in by_name[each]]


def _functions(project: Project) -> dict[str, list[tuple[Code, ast.FunctionDef]]]:
    found = defaultdict(list)
    for source, code in project.files.items():
        for function in source.all(ast.FunctionDef):
            found[function.name].append((code, function))
    return found


def _as_parameter(home: Code, function: ast.FunctionDef, call: CallSite, node: ast.AST, depth: int) -> Iterator[Place]:
    signature = function.args
    names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    names = names[bool(names) and names[0] in ("self", "ctx", "cls") :]
    if not call.is_opaque:
        position = call.node.args.index(node) if node in call.node.args else None
        names = [getattr(node, "arg", "")] if position is None else names[position : position + 1]
    levels = dict.fromkeys(names, depth) | {rest.arg: depth + 1 for rest in (signature.vararg, signature.kwarg) if rest}
    for name, level in levels.items():
        mentions = [
            each for each in home.source.named(ast.Name, name) if home.source.scopes.owner(name, each) is function
        ]
        stores = (home.statement(each) for each in mentions if isinstance(each.ctx, ast.Store))
        ends = (home.source.span(each).end for each in stores if isinstance(each, ast.Assign) and each in function.body)
        end = min(ends, default=len(home.source.data))  # from there on, the name holds something else
        for each in mentions:
            is_read = isinstance(each.ctx, ast.Load) or isinstance(home.parent(each), ast.AugAssign)
            if is_read and home.source.span(each).start < end:
                yield Place(home, each, level)
