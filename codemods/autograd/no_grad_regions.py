"""Widen `no_grad` from single statements to their function or loop, where nothing else there needs a graph."""

import ast
from collections.abc import Collection, Iterator, Sequence

from codemods.autograd.graphs import learns, may_keep_a_graph, runs_backward, runs_forward, training_functions
from codemods.searching import call_sites
from migrate.facts import Fact, Mark
from migrate.rewrite import CallSite, Code, Project
from migrate.rewrite.usage import feeds_backward, reads

LONGEST_LOOP = 16  # lines
MOST_BETWEEN = 5  # statements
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
        """The outermost loop that can, or else the statement itself. A long loop is not indented for one statement."""
        code, widest = self._code, statement
        for parent in code.ancestors(statement):
            if parent is code.scope(statement) or not isinstance(parent, ast.stmt) or not self._needs_no_graph(parent):
                break
            is_short = (parent.end_lineno or 0) - parent.lineno < LONGEST_LOOP
            has_several = sum(each in self._quiet for each in ast.walk(parent)) > 1
            if isinstance(parent, ast.For | ast.While) and (is_short or has_several):
                widest = parent
        return widest

    def joined(self, statements: Sequence[ast.stmt]) -> Iterator[Region]:
        """With the few simple statements that lie between them."""
        region: Region = []
        for statement in statements:
            block = self._code.edit.block_of(statement)
            if region and region[-1] in block:
                between = block[block.index(region[-1]) + 1 : block.index(statement)]
                are_simple = len(between) <= MOST_BETWEEN and not any(hasattr(each, "body") for each in between)
                if are_simple and all(map(self._needs_no_graph, between)):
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
            parts = ast.iter_child_nodes(statement)
            self._known[statement] = statement in self._quiet or all(map(self._is_harmless, parts))
        return self._known[statement]

    def _is_harmless(self, node: ast.AST) -> bool:
        if isinstance(node, ast.stmt):
            return not isinstance(node, ast.FunctionDef | ast.ClassDef) and self._needs_no_graph(node)
        if isinstance(node, ast.expr) and self._may_resume_training(node):
            return False
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Await):
            return False  # the mode would leak to the caller
        if (call := self._code.call(node)) and (self._may_train(call) or self._may_record(call)):
            return False
        is_only_named = isinstance(node, ast.Name | ast.Attribute) and isinstance(
            self._code.parent(node), ast.Attribute
        )
        if isinstance(node, ast.expr) and not is_only_named and self._code.of(node).any(learns):
            return False
        return all(map(self._is_harmless, ast.iter_child_nodes(node)))

    def _may_resume_training(self, node: ast.expr) -> bool:
        is_iterated = getattr(self._code.parent(node), "iter", None) is node
        return is_iterated and self._code.project.survey(_trains_in_a_generator)

    def _may_train(self, call: CallSite) -> bool:
        """A callback can, and so can a closure that is handed to an optimiser."""
        code = self._code
        is_callback = not call.name and not call.is_ours and not any(code.of(each).has_tensor for each in call.args)
        has_closure = call.name == "step" and any(code.of(each).is_ours for each in call.args)
        return runs_backward(code, call) or is_callback or has_closure

    def _may_record(self, call: CallSite) -> bool:
        """In 0.3 a graph took a Variable, so a call of something unknown with only bare Tensors made none."""
        code, given = self._code, [self._code.of(each) for each in call.node.args]
        if any(known.all(lambda value: value.has(Mark.VOLATILE)) for known in given):
            return False
        if may_keep_a_graph(code, call):
            return True
        if call.is_ours or call.layers or call.library:
            return runs_forward(code, call)
        result, inputs = code.of(call.node), [*given, *([code.of(call.receiver)] if call.receiver else [])]
        if (
            isinstance(code.parent(call.node), ast.Expr)
            or not _may_be_a_variable(result)
            or not any(map(_may_be_a_variable, inputs))
        ):
            return False
        if any(known.all(lambda value: value.has(Mark.VOLATILE)) for known in inputs):
            return False
        return (
            any(known.has_tensor for known in given) and not code.of(call.receiver).has_tensor
        ) or self._may_be_kept(call)

    def _may_be_kept(self, call: CallSite) -> bool:
        """Whether its result can reach a backward pass."""
        code, scope = self._code, self._code.scope(call.node)
        if not code.project.survey(training_functions):
            return False
        stores = (each for each in ast.walk(scope) if isinstance(getattr(each, "ctx", None), ast.Store))
        keeps_state = any(isinstance(each, ast.Attribute) and _may_be_a_variable(code.of(each)) for each in stores)
        return keeps_state or feeds_backward(code, code.statement(call.node)) or self._is_handed_on(call.node, set())

    def _is_handed_on(self, node: ast.expr, seen: set[ast.AST]) -> bool:
        """Whether it can be returned or put into a container, with its graph."""
        code = self._code
        for parent in code.ancestors(node):
            if (
                getattr(parent, "attr", "") in ("data", "item", "detach", "size")
                or parent in self._quiet
                or parent in seen
            ):
                return False
            if isinstance(parent, ast.Return) or code.call(parent, "append", "extend", "insert"):
                return True
            if isinstance(parent, ast.stmt):
                break
        targets = (
            part
            for each in getattr(parent, "targets", [getattr(parent, "target", None)])
            if each
            for part in ast.walk(each)
        )
        stores = [part for part in targets if isinstance(getattr(part, "ctx", None), ast.Store)]
        if isinstance(parent, ast.For) or not all(isinstance(each, ast.Name | ast.Tuple) for each in stores):
            return not isinstance(parent, ast.For)
        uses = (read for each in stores if isinstance(each, ast.Name) for read in reads(code, each))
        seen.add(parent)
        return any(self._is_handed_on(read, seen) for read in uses)


def _trains_in_a_generator(project: Project) -> bool:
    functions = (each for each in project.survey(training_functions) if isinstance(each, ast.FunctionDef))
    return any(isinstance(node, ast.Yield) for function in functions for node in ast.walk(function))


def _may_be_a_variable(known: Fact) -> bool:
    return known.any(lambda value: (value.is_tensor or value.is_unknown) and not value.has(Mark.PLAIN))
