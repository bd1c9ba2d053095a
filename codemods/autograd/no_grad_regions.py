"""Widen `no_grad` from single statements to their function or loop, where nothing else there needs a graph."""

import ast
from collections.abc import Collection, Iterator, Sequence

from codemods.autograd.graphs import runs_backward, runs_forward
from codemods.searching import call_sites
from migrate.facts import Mark
from migrate.rewrite import Code
from migrate.rewrite.usage import feeds_backward

Region = list[ast.stmt]  # statements that follow each other


class Regions:
    """`quiet` are the statements of a file that recorded no graph."""

    def __init__(self, code: Code, quiet: Collection[ast.stmt]) -> None:
        self._code, self._quiet = code, quiet
        self._known: dict[ast.stmt, bool] = {}

    def function_around(self, statement: ast.stmt) -> ast.FunctionDef | None:
        """If all of it can run without a graph. A `forward` may be shared with training that is not seen here."""
        code, function = self._code, self._code.scope(statement)
        if not isinstance(function, ast.FunctionDef) or function.name == "forward" or function.name.startswith("__"):
            return None
        if function.decorator_list or not all(map(self._needs_no_graph, function.body)):
            return None
        sites = call_sites(code.project, function)
        is_trained_on = any(feeds_backward(home, home.statement(call.node)) for home, call in sites)
        return None if is_trained_on and self._has_other_results(function) else function

    def around(self, statement: ast.stmt) -> ast.stmt:
        """The outermost loop that can, or else the statement itself."""
        code, widest = self._code, statement
        for parent in code.ancestors(statement):
            if parent is code.scope(statement) or not isinstance(parent, ast.stmt) or not self._needs_no_graph(parent):
                break
            if isinstance(parent, ast.For | ast.While):
                widest = parent
        return widest

    def joined(self, statements: Sequence[ast.stmt]) -> Iterator[Region]:
        """With the few simple statements that lie between them."""
        region: Region = []
        for statement in statements:
            block = self._code.edit.block_of(statement)
            if region and region[-1] in block:
                between = block[block.index(region[-1]) + 1 : block.index(statement)]
                if (
                    all(self._needs_no_graph(each) and not hasattr(each, "body") for each in between)
                    and len(between) < 6
                ):
                    region += [*between, statement]
                    continue
            if region:
                yield region
            region = [statement]
        if region:
            yield region

    def _has_other_results(self, function: ast.FunctionDef) -> bool:
        returns = (node for node in ast.walk(function) if isinstance(node, ast.Return) and node.value)
        return any(self._code.of(node.value).any(lambda value: not value.is_number) for node in returns)

    def _needs_no_graph(self, statement: ast.stmt) -> bool:
        if statement not in self._known:
            self._known[statement] = statement in self._quiet or all(
                map(self._is_harmless, ast.iter_child_nodes(statement))
            )
        return self._known[statement]

    def _is_harmless(self, node: ast.AST) -> bool:
        code = self._code
        if isinstance(node, ast.stmt):
            return not isinstance(node, ast.FunctionDef | ast.ClassDef) and self._needs_no_graph(node)
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Await):
            return False  # the mode would leak to the caller
        if (call := code.call(node)) and (
            runs_backward(code, call) or (call.name in ("step", "enable_grad") and self._may_train(node))
        ):
            return False
        if (
            call
            and runs_forward(code, call)
            and not self._is_given_a_volatile(call.node)
            and self._may_record(call.node)
        ):
            return False
        is_operation = isinstance(node, ast.Call | ast.BinOp | ast.UnaryOp | ast.Subscript)
        if is_operation and code.of(node).any(
            lambda value: value.has(Mark.GRAD) and not value.has(Mark.VOLATILE | Mark.VOLATILE_IF)
        ):
            return False
        return all(map(self._is_harmless, ast.iter_child_nodes(node)))

    def _may_train(self, node: ast.AST) -> bool:
        """A closure that is handed to an optimiser can."""
        call = self._code.call(node)
        return call is not None and (
            call.name == "enable_grad" or any(self._code.of(each).is_ours for each in call.args)
        )

    def _is_given_a_volatile(self, call: ast.Call) -> bool:
        return any(self._code.of(each).all(lambda value: value.has(Mark.VOLATILE)) for each in call.args)

    def _may_record(self, node: ast.Call) -> bool:
        """In 0.3 a graph took a Variable, so a call that gets only bare Tensors and numbers is taken to make none."""
        call, code = self._code.calls[node], self._code
        is_bare = all(
            code.of(each).all(lambda value: value.has(Mark.PLAIN) or not (value.is_tensor or value.is_unknown))
            for each in node.args
        )
        is_dropped = isinstance(code.parent(node), ast.Expr) and not call.is_ours
        return call.is_ours or bool(call.layers) or not (is_bare or is_dropped)
