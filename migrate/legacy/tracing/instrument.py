"""Wrap a module's sites in calls to the recorder. Each operation still runs in the project's own frame.

`a + b` becomes `end(begin(7), operand(7, "left", a) + operand(7, "right", b))`.
"""

import ast
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...trace import FileTrace, Position
from ..rewriting import hook_call, is_redirected
from . import recorder

HOOKS = "__torch_migrate_trace__"  # the recorder, as a builtin
_FRAMES_PER_LEVEL = 8


def instrument(tree: ast.Module, file: FileTrace) -> None:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit * _FRAMES_PER_LEVEL)
    try:
        _Instrumenter(file).visit(tree)
    finally:
        sys.setrecursionlimit(limit)


def _index_roles(index: ast.expr, role: str) -> Iterator[str]:
    if isinstance(index, ast.Tuple):
        for number, part in enumerate(index.elts):
            yield from _index_roles(part, f"{role}.elts.{number}")
    elif isinstance(index, ast.Slice):
        yield from (f"{role}.{bound}" for bound in ("lower", "upper", "step") if getattr(index, bound))
    else:
        yield f"{role}.value" if isinstance(index, ast.Starred) else role


def _access_roles(node: ast.expr, prefix: str = "") -> list[str]:
    if isinstance(node, ast.Subscript):
        return [f"{prefix}value", *_index_roles(node.slice, f"{prefix}slice")]
    return [f"{prefix}value"] if isinstance(node, ast.Attribute) else []


def _replace(node: Any, role: str, change: Callable[[Any], ast.AST]) -> None:
    *steps, last = role.split(".")
    for step in steps:
        node = node[int(step)] if step.isdigit() else getattr(node, step)
    if last.isdigit():
        node[int(last)] = change(node[int(last)])
    else:
        setattr(node, last, change(getattr(node, last)))


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, file: FileTrace) -> None:
        self.file = file
        self.enclosing: tuple[int, ...] = ()

    def register(self, node: ast.expr | ast.stmt, **details: Any) -> int:
        return recorder.register(recorder.Place(self.file, Position.of(node), frozenset(self.enclosing), **details))

    @contextmanager
    def inside(self, site: int) -> Iterator[None]:
        self.enclosing += (site,)
        yield
        self.enclosing = self.enclosing[:-1]

    def wrap_operands(self, node: ast.AST, site: int, roles: list[str]) -> None:
        with self.inside(site):
            for role in roles:
                _replace(node, role, lambda e, role=role: hook_call(HOOKS, "operand", site, role, self.visit(e), at=e))  # type: ignore[misc]

    def expression(self, node: ast.expr, roles: list[str], **details: Any) -> ast.expr:
        site = self.register(node, **details)
        self.wrap_operands(node, site, roles)
        return hook_call(HOOKS, "end", hook_call(HOOKS, "begin", site, at=node), node, at=node)

    def statement(self, node: ast.stmt, site: int, result: ast.expr | None = None) -> list[ast.stmt]:
        begin = hook_call(HOOKS, "begin", site, at=node)
        end = hook_call(HOOKS, "end", site, *([result] if result else []), at=node)
        return [ast.copy_location(ast.Expr(begin), node), node, ast.copy_location(ast.Expr(end), node)]

    def uses(self, node: ast.expr | ast.stmt, hooks: dict[str, str]) -> Any:
        """Record children that `node` iterates over or tests, each through the hook that its role maps to."""
        site = self.register(node)
        self.generic_visit(node)
        for role, hook in hooks.items():

            def wrap(child: ast.expr, role: str = role, hook: str = hook) -> ast.expr:
                # The parts of `a and b` are recorded already, and a wrapper would test one of them twice.
                if isinstance(child, ast.BoolOp) and hook == "tested":
                    return child
                return hook_call(HOOKS, hook, site, role, child, at=child)

            _replace(node, role, wrap)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return self.expression(node, ["left", "right"])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        return node if isinstance(node.operand, ast.Constant) else self.expression(node, ["operand"])

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        return self.expression(node, ["left", *(f"comparators.{i}" for i in range(len(node.comparators)))])

    def visit_Call(self, node: ast.Call) -> ast.expr:
        roles = ["func.value"] if isinstance(node.func, ast.Attribute) else [] if is_redirected(node) else ["func"]
        roles += [f"args.{i}.value" if isinstance(a, ast.Starred) else f"args.{i}" for i, a in enumerate(node.args)]
        roles += [f"keywords.{i}.value" for i in range(len(node.keywords))]
        return self.expression(node, roles, callee=getattr(node.func, "attr", getattr(node.func, "id", "")))

    def visit_Subscript(self, node: ast.Subscript | ast.Attribute) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return self.expression(node, _access_roles(node))
        self.generic_visit(node)  # deleted, or the target of a `for` or a `with`
        return node

    visit_Attribute = visit_Subscript

    def visit_Assign(self, node: ast.Assign) -> Any:
        if all(isinstance(target, ast.Name) for target in node.targets):
            return self.generic_visit(node)
        site = self.register(node)
        self.wrap_operands(node, site, ["value"])
        with self.inside(site):
            for target in node.targets:
                self.store(target, ())
        return self.statement(node, site)

    def store(self, target: ast.expr, part: tuple[int, ...] | None) -> None:
        """`part` leads from the assigned value to the piece that `target` receives."""
        if isinstance(target, ast.Tuple | ast.List):
            known = part is not None and not any(isinstance(element, ast.Starred) for element in target.elts)
            for number, element in enumerate(target.elts):
                self.store(element, (*part, number) if known and part is not None else None)
        elif isinstance(target, ast.Subscript | ast.Attribute):
            site = self.register(target, is_store=True, part=part)
            self.wrap_operands(target, site, _access_roles(target))
            assert isinstance(target.value, ast.Call)
            target.value.args[0] = hook_call(HOOKS, "begin", site, at=target)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        site = self.register(node)
        self.wrap_operands(node, site, [*_access_roles(node.target, "target."), "value"])
        if not isinstance(node.target, ast.Name):
            return self.statement(node, site)
        name = ast.copy_location(ast.Name(node.target.id, ast.Load()), node.target)
        begin, *rest = self.statement(node, site, result=name)
        before = ast.Expr(hook_call(HOOKS, "operand", site, "target", name, at=node.target))
        return [begin, ast.copy_location(before, node), *rest]

    def visit_For(self, node: ast.For) -> Any:
        return self.uses(node, {"iter": "iterated"})

    def visit_Starred(self, node: ast.Starred) -> Any:
        return self.uses(node, {"value": "iterated"}) if isinstance(node.ctx, ast.Load) else node

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Any:
        hooks = {}
        for number, generator in enumerate(node.generators):
            hooks[f"generators.{number}.iter"] = "iterated"
            hooks |= {f"generators.{number}.ifs.{i}": "tested" for i in range(len(generator.ifs))}
        return self.uses(node, hooks)

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_If(self, node: ast.If | ast.While | ast.IfExp | ast.Assert) -> Any:
        return self.uses(node, {"test": "tested"})

    visit_While = visit_IfExp = visit_Assert = visit_If

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        return self.uses(node, {f"values.{i}": "tested" for i in range(len(node.values))})

    def visit_match_case(self, node: ast.match_case) -> Any:
        pattern, node.pattern = node.pattern, ast.MatchAs()  # a pattern may not hold calls
        self.generic_visit(node)
        node.pattern = pattern
        return node
