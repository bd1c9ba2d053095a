"""Execute statements on facts: every branch is taken, and loops repeat until nothing new is learnt."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from migrate.facts import python2
from migrate.facts.expressions import Evaluator
from migrate.facts.heap import Class, Run
from migrate.facts.library import factories, indexing
from migrate.facts.narrowing import Variables, narrow
from migrate.facts.program import Program
from migrate.facts.state import Call
from migrate.facts.values import ANYTHING, NONE, NOTHING, Fact, Kind, Mark, Value, assumed, fact, join

MOST_LOOP_PASSES = 5  # of one loop, before it is widened
MOST_NEST_PASSES = 100  # of a loop and all those inside it


def interpret(program: Program, run: Run) -> None:
    executor = Executor(program, run)
    if run.function is None:
        executor.block(run.source.tree.body)
        return
    node = run.function.node
    run.variables = {
        parameter.arg: value for parameter, value in zip(run.function.parameters, run.arguments, strict=True)
    }
    if isinstance(node, ast.Lambda):
        program.write(run.result, executor.head(node.body))
        return
    executor.block(node.body)
    result = join(executor.returned, NONE if run.reachable else NOTHING)
    if executor.yielded is not None:
        result = fact(program.collection(node, executor.yielded))
    # A function that only raises stands for whatever overrides it.
    program.write(run.result, ANYTHING if isinstance(node.body[-1], ast.Raise) and not result else result)


def _merged(paths: list[Variables]) -> Variables:
    merged = paths[0]
    for path in paths[1:]:
        if path != merged:
            for name, known in path.items():
                if (seen := merged.setdefault(name, known)) is not known:
                    merged[name] = join(seen, known)
    return merged


def _widened(variables: Variables, loop: ast.stmt) -> Variables:
    """For a loop that has not settled: whatever it assigns can also be anything."""
    assigned = (node.id for node in ast.walk(loop) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return variables | {name: join(variables.get(name, NOTHING), ANYTHING) for name in assigned}


def _overwritten(tensor: Value, written: Fact) -> Value:
    """`tensor` after `written` went into it in place."""
    if not written.all(lambda value: value.has(Mark.NON_NEGATIVE)):
        tensor = tensor.marked(drop=Mark.NON_NEGATIVE)
    if tensor.is_tensor and written.any(lambda value: value.has(Mark.GRAD)):
        return tensor.marked(Mark.VARIABLE | Mark.GRAD, drop=Mark.PLAIN | Mark.FRESH)
    return tensor


def _iterate(evaluator: Evaluator, iterable: ast.expr) -> None:
    evaluator.elements(iterable, evaluator.evaluate(iterable))


class Executor(Evaluator):
    def __init__(self, program: Program, run: Run) -> None:
        super().__init__(program, run)
        self.returned = NOTHING
        self._owner: Class | None = None
        self._own_names = run.source.scopes.bound[run.function.node] if run.function else None
        self._loops: list[tuple[list[Variables], list[Variables]]] = []  # what reaches `break` and `continue`
        self._nest_passes = 0

    def block(self, statements: list[ast.stmt]) -> None:
        depth = len(self.program.stack)
        for statement in statements:
            try:
                if simple := SIMPLE.get(type(statement)):
                    self.step(statement, simple)
                else:
                    HANDLERS.get(type(statement), Executor._plain)(self, statement)
            except MemoryError:
                raise
            except Exception as error:  # one odd statement must not cost the user the whole run
                del self.program.stack[depth:]
                self.program.faults.setdefault(statement, repr(error))

    def _plain(self, node: ast.stmt) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.head(child)
        self.run.reachable &= not isinstance(node, ast.Raise)

    def _expression(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _bind(self, name: str, value: Fact) -> None:
        self.set_variable(name, value)
        if self._own_names is not None and name not in self._own_names and not self._owner:
            self.program.write(self.program.home(self.run, name).shared[name], value)

    def assign(self, target: ast.expr, value: Fact) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, value)
            self.run.step.note(target, value)
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target, value)
        elif isinstance(target, ast.Attribute):
            self._store_attribute(target, value)
        elif isinstance(target, ast.Subscript):
            self.evaluate(target)  # its fact is what stands there before
            index = self.run.step.seen[target.slice]
            for container in self.run.step.seen[target.value]:
                if container.kind is Kind.DICT:
                    self.store_entry(container, index, value)
                elif container.kind is Kind.LIST:
                    whole = indexing.is_slice(index.one)
                    self.program.add(container, value.map(self.program.contents) if whole else value)
            if self.run.step.seen[target.value].has_tensor:
                self._update(target.value, lambda tensor: _overwritten(tensor, value))

    def _store_attribute(self, target: ast.Attribute, value: Fact) -> None:
        for owner in self.evaluate(target.value):
            self.program.set_attribute(owner, target.attr, value)
        self.run.step.note(target, value)
        if target.attr == "volatile":
            call = Call(self.program, target, [])
            self._update(target.value, lambda variable: factories.with_volatility(call, variable, value.one))
        elif target.attr == "requires_grad" and value.const is not False:
            self._update(target.value, lambda variable: variable.marked(Mark.GRAD) if variable.is_tensor else variable)
        elif target.attr == "data":
            new = value.one
            self._update(target.value, lambda old: old.marked(new.marks & Mark.GPU, drop=Mark.CPU))
            self._update(target.value, lambda old: old.but(shape=new.shape, dtype=new.dtype) if old.is_tensor else old)

    def _unpack(self, target: ast.Tuple | ast.List, value: Fact) -> None:
        count = len(target.elts)
        star = next((at for at, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
        columns = [NOTHING] * count
        for whole in value:
            items = self.program.items(whole) if whole.is_sequence else None
            if items is None:
                items = (fact(indexing.element(self.program, whole)),) * count
            elif star is not None and len(items) >= count - 1:
                end = len(items) - (count - star - 1)
                items = (*items[:star], join(*items[star:end]), *items[end:])
            if len(items) == count:
                columns = list(map(join, columns, items))
        self.run.step.note(target, value)
        columns = list(map(assumed, columns)) if value.is_assumed else columns
        for part, column in zip(target.elts, columns, strict=True):
            if isinstance(part, ast.Starred):
                self.assign(part.value, fact(self.program.collection(part, column)))
            else:
                self.assign(part, column)

    def _assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        if type(node.targets[0]) is ast.Tuple:
            self._learn_rank(node)
        for target in node.targets:
            self.assign(target, value)

    def _learn_rank(self, node: ast.Assign) -> None:
        match node:
            case ast.Assign(
                [ast.Tuple(parts)],
                ast.Call(ast.Attribute(ast.Name() as sized, "size"), []) | ast.Attribute(ast.Name() as sized, "shape"),
            ) if not any(isinstance(part, ast.Starred) for part in parts):
                shape = (None,) * len(parts)
                self._update(
                    sized, lambda known: known.but(shape=shape) if known.is_tensor and not known.shape else known
                )

    def _annotated(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _augmented(self, node: ast.AugAssign) -> None:
        before, operand = self.evaluate(node.target), self.evaluate(node.value)
        self.run.step.note((node, "target"), before)

        def after(old: Value) -> Value | Fact:
            if old.kind is Kind.LIST:
                self.program.add(old, self.elements(node.value, operand))
                return old
            if old.is_tensor and not old.is_zero_dim and not old.is_mask:
                return _overwritten(old, operand).marked(drop=Mark.NON_NEGATIVE | Mark.SPLIT)
            name = python2.operator_name(self.run.source, node.op, fact(old), operand)
            return self.operate(node, name, old.fact, operand)

        result = before.map(after)
        self.assign(node.target, assumed(result) if before.is_assumed or operand.is_assumed else result)

    def _return(self, node: ast.Return) -> None:
        value = self.head(node.value) if node.value else NONE.fact
        if self.run.reachable:
            self.returned = join(self.returned, value)
        self.run.reachable = False

    def _leave(self, node: ast.Break | ast.Continue) -> None:
        if self.run.reachable and self._loops:
            self._loops[-1][isinstance(node, ast.Continue)].append(dict(self.run.variables))
        self.run.reachable = False

    def _path(self, start: Variables, reachable: bool, body: list[ast.stmt], ends: list[Variables]) -> None:
        self.run.variables, self.run.reachable = start, reachable
        self.block(body)
        if self.run.reachable:
            ends.append(self.run.variables)

    def _continue_from(self, ends: list[Variables]) -> None:
        self.run.reachable = bool(ends)
        if ends:
            self.run.variables = _merged(ends)

    def _if(self, node: ast.If) -> None:
        ends: list[Variables] = []
        otherwise, reachable = self.run.variables, self.run.reachable
        while True:  # not recursion, for long `elif` chains
            self.run.variables, self.run.reachable = otherwise, reachable
            self.head(node.test)
            taken = dict(otherwise)
            can_hold = narrow(self.program, node.test, True, taken)
            can_fail = narrow(self.program, node.test, False, otherwise)
            self._path(taken, can_hold and reachable, node.body, ends)
            reachable &= can_fail
            if len(node.orelse) != 1 or not isinstance(node.orelse[0], ast.If):
                break
            node = node.orelse[0]
        self._path(otherwise, reachable, node.orelse, ends)
        self._continue_from(ends)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        element = NOTHING if isinstance(node, ast.While) else self.step(node.iter, _iterate).seen[node.iter, "element"]
        head, reachable, met_unset = self.run.variables, self.run.reachable, self.met_unset_variable
        breaks: list[Variables] = []
        self._nest_passes *= bool(self._loops)
        for number in range(MOST_LOOP_PASSES + 1):
            self._nest_passes += 1
            if is_last := number == MOST_LOOP_PASSES or self._nest_passes > MOST_NEST_PASSES:
                head = _widened(head, node)
            self.run.variables, self.run.reachable, self.met_unset_variable = dict(head), reachable, False
            if isinstance(node, ast.While):
                self.head(node.test)
            else:
                self.begin_step()
                self.assign(node.target, element)
            ends: list[Variables] = []
            self._loops.append((breaks, ends))
            self._path(self.run.variables, reachable, node.body, ends)
            self._loops.pop()
            before, head = head, _merged([dict(head), *ends])
            met_unset |= self.met_unset_variable
            grew = self.met_unset_variable and len(head) > len(before)
            if is_last or (not grew and before.items() <= head.items()):
                break
        self.met_unset_variable = met_unset
        self._forget_zero_starts(head)
        self._path(head, reachable, node.orelse, breaks)
        self._continue_from(breaks)

    def _forget_zero_starts(self, variables: Variables) -> None:
        """After a loop, a total that began as `0` holds the tensors that were added to it."""
        for name, known in variables.items():
            if known.has_tensor and len(known) > 1:
                variables[name] = known.where(lambda value: not (value.is_number and value.const == 0))

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        before, reachable = dict(self.run.variables), self.run.reachable
        ends: list[Variables] = []
        self._path(self.run.variables, reachable, node.body + node.orelse, ends)
        interrupted = _merged([before, self.run.variables])
        for handler in node.handlers:
            if handler.type:
                self.head(handler.type)
            start = interrupted | ({handler.name: ANYTHING} if handler.name else {})
            self._path(start, reachable, handler.body, ends)
        self._continue_from(ends)
        self.block(node.finalbody)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        step = self.begin_step()
        for item in node.items:
            self.evaluate(item.context_expr)
            if item.optional_vars:
                self.assign(item.optional_vars, ANYTHING)
        before = dict(self.run.variables)
        self.block(node.body)
        managers = (getattr(item.context_expr, "func", None) for item in node.items)
        if any(step.seen.get(manager, NOTHING).name == "torch.no_grad" for manager in managers):
            for name, known in self.run.variables.items():
                if known is not before.get(name):
                    self.run.variables[name] = known.map(lambda value: value.marked(drop=Mark.GRAD))

    def _match(self, node: ast.Match) -> None:
        self.head(node.subject)
        before, reachable = self.run.variables, self.run.reachable
        ends = [dict(before)] if reachable else []
        for case in node.cases:
            captured = {name: ANYTHING for part in ast.walk(case.pattern) if (name := getattr(part, "name", None))}
            self.run.variables = before | captured
            if case.guard:
                self.head(case.guard)
            self._path(self.run.variables, reachable, case.body, ends)
        self._continue_from(ends)

    def _import(self, node: ast.Import) -> None:
        self.begin_step()
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            module = self.program.imported(self.run, name)
            self._bind(alias.asname or name, module)
            self.run.step.note(alias, module)

    def _import_from(self, node: ast.ImportFrom) -> None:
        self.begin_step()
        module = self.program.imported(self.run, node.module or "", node.level)
        for alias in node.names:
            if alias.name != "*":
                value = module.map(lambda owner: self.program.attribute(owner, alias.name))  # noqa: B023
                self._bind(alias.asname or alias.name, value)
                self.run.step.note(alias, value)
                continue
            self.run.step.note(alias, module)
            if module.one not in self.run.star_imports:
                self.run.star_imports.append(module.one)

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.begin_step()
        for decorator in node.decorator_list:
            self.evaluate(decorator)
        self._bind(node.name, self.function(node, self._owner))

    def _class(self, node: ast.ClassDef) -> None:
        step, made = self.begin_step(), self.run.made.get(node)
        earlier = (made.bases, made.library_bases, made.members) if isinstance(made, Class) else None
        if not isinstance(made, Class):
            made = self.run.made[node] = Class(node, self.run.source)
        bases = [base for known in map(self.evaluate, node.bases) for base in known]  # a join would reorder them
        made.bases = [base.ref for base in bases if base.kind is Kind.CLASS]
        for base in made.bases:
            base.subclasses[made] = None
        made.library_bases = [base.const for base in bases if base.kind is Kind.NAME]
        outer, outer_owner = self.run.variables, self._owner
        self.run.variables, self._owner = dict(outer), made
        self.block(node.body)
        made.members = {name: known for name, known in self.run.variables.items() if outer.get(name) is not known}
        self.run.variables, self._owner = outer, outer_owner
        if earlier and earlier != (made.bases, made.library_bases, made.members):
            self.forget_steps()
        self.run.step = step
        self._bind(node.name, fact(Value(Kind.CLASS, ref=made)))
        step.note(node, self.run.variables[node.name])


SIMPLE: dict[type[ast.stmt], Callable[[Executor, Any], None]] = {
    ast.Expr: Executor._expression,
    ast.Assign: Executor._assign,
    ast.AnnAssign: Executor._annotated,
    ast.AugAssign: Executor._augmented,
}
HANDLERS: dict[type[ast.stmt], Callable[[Executor, Any], None]] = {
    ast.Return: Executor._return,
    ast.If: Executor._if,
    ast.Match: Executor._match,
    ast.Import: Executor._import,
    ast.ImportFrom: Executor._import_from,
    ast.ClassDef: Executor._class,
    **dict.fromkeys((ast.Break, ast.Continue), Executor._leave),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), Executor._loop),
    **dict.fromkeys((ast.Try, ast.TryStar), Executor._try),
    **dict.fromkeys((ast.With, ast.AsyncWith), Executor._with),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), Executor._define),
}
