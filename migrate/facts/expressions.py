"""Evaluate expressions to facts, and record the fact of each."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from migrate.facts import calls, python2
from migrate.facts.heap import Cell, Class, Definition, Run
from migrate.facts.library import indexing, operators, tensors
from migrate.facts.library.derive import as_tensor
from migrate.facts.narrowing import narrow
from migrate.facts.program import SUPER, Program
from migrate.facts.state import Call
from migrate.facts.values import (
    ANYTHING,
    BOOL,
    NONE,
    NOTHING,
    STR,
    UNKNOWN,
    Fact,
    Kind,
    Value,
    constant,
    fact,
    join,
    tuple_of,
)


class Evaluator:
    def __init__(self, program: Program, run: Run) -> None:
        self.program, self.run = program, run
        self.yielded: Fact | None = None
        self.met_unset_variable = False

    def assign(self, target: ast.expr, value: Fact) -> None:
        raise NotImplementedError

    def evaluate(self, node: ast.expr) -> Fact:
        handler = HANDLERS.get(type(node))
        result = handler(self, node) if handler else self._other(node)
        known = result if isinstance(result, Fact) else Fact((result,))
        if node in self.program.observed.values:
            known = self.program.observed.refine(self.program, node, known)
        self.run.note(node, known)
        return known

    def _other(self, node: ast.expr) -> Value:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.evaluate(child)
        return STR if isinstance(node, ast.JoinedStr) else UNKNOWN

    def _constant(self, node: ast.Constant) -> Value:
        return indexing.ELLIPSIS if node.value is Ellipsis else constant(node.value)

    def _name(self, node: ast.Name) -> Fact:
        known = self.run.variables.get(node.id)
        if known is None:
            known = self.program.lookup(self.run, node.id)
            self.met_unset_variable |= not known
        return known

    def _attribute(self, node: ast.Attribute) -> Fact:
        found = self.evaluate(node.value).map(lambda owner: self.program.attribute(owner, node.attr))
        return found.map(lambda value: self._through_property(node, value))

    def _through_property(self, node: ast.Attribute, value: Value) -> Value | Fact:
        if value.kind is Kind.FUNCTION and value.items and value.ref.decorated("property"):
            return calls.call_value(self.program, value, Call(self.program, node, []))
        return value

    def _subscript(self, node: ast.Subscript) -> Fact:
        base, index = self.evaluate(node.value), self.evaluate(node.slice)
        return base.map(lambda container: self.item(node, container, index))

    def item(self, node: ast.AST, container: Value, index: Fact) -> Value | Fact:
        if container.kind is Kind.INSTANCE:
            call = Call(self.program, node, [index])
            return calls.call_member(self.program, container, "__getitem__", call) or ANYTHING
        return indexing.subscript(self.program, node, container, index)

    def elements(self, node: ast.expr, iterable: Fact) -> Fact:
        found = iterable.map(lambda value: indexing.element(self.program, value))
        self.run.note((node, "element"), found)
        return found

    def _slice(self, node: ast.Slice) -> Value:
        parts = tuple(self.evaluate(part) if part else fact(NONE) for part in (node.lower, node.upper, node.step))
        return Value(Kind.OBJECT, const=indexing.SLICE, items=parts)

    def _binary(self, node: ast.BinOp) -> Fact:
        left, right = self.evaluate(node.left), self.evaluate(node.right)
        name = python2.operator_name(self.run.source, node.op, left, right)
        return operators.binary(self.program, node, name, left, right)

    def _unary(self, node: ast.UnaryOp) -> Fact:
        return self.evaluate(node.operand).map(lambda operand: operators.unary(node.op, operand))

    def _compare(self, node: ast.Compare) -> Value | Fact:
        left, *rest = [self.evaluate(operand) for operand in (node.left, *node.comparators)]
        name = operators.NAMES.get(type(node.ops[0]))
        return operators.binary(self.program, node, name, left, rest[0]) if name and len(rest) == 1 else BOOL

    def _either(self, node: ast.BoolOp) -> Fact:
        outer, self.run.variables = self.run.variables, dict(self.run.variables)
        results = []
        for operand in node.values:
            results.append(self.evaluate(operand))
            narrow(self.program, operand, isinstance(node.op, ast.And), self.run.variables)
        self.run.variables = outer
        return join(*results)

    def _conditional(self, node: ast.IfExp) -> Fact:
        self.evaluate(node.test)
        outer, results = self.run.variables, []
        for holds, branch in ((True, node.body), (False, node.orelse)):
            self.run.variables = dict(outer)
            possible = narrow(self.program, node.test, holds, self.run.variables)
            result = self.evaluate(branch)
            results.append(result if possible else NOTHING)
        self.run.variables = outer
        return join(*results)

    def _spread(self, nodes: Sequence[ast.expr]) -> tuple[list[Fact], Fact]:
        """The values before the first `*x` of unknown length, and what all those from there on can be."""
        values: list[Fact] = []
        rest = NOTHING
        for node in nodes:
            if isinstance(node, ast.Starred):
                starred = self.evaluate(node.value)
                items = self.program.items(starred.one) if starred.one.is_sequence else None
                if items is None:
                    rest = join(rest, self.elements(node.value, starred) or ANYTHING)
            else:
                items = (self.evaluate(node),)
            if rest:
                rest = join(rest, *items or ())
            else:
                values += items or ()
        return values, rest

    def _sequence(self, node: ast.Tuple | ast.List | ast.Set) -> Value:
        items, rest = self._spread(node.elts)
        if rest or isinstance(node, ast.Set):
            return self.program.collection(node, join(*items, rest))
        return tuple_of(items) if isinstance(node, ast.Tuple) else self.program.literal(node, items)

    def _dict(self, node: ast.Dict) -> Value:
        mapping = self.program.collection(node, NOTHING, Kind.DICT)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.program.add(mapping, self.evaluate(value).map(self.program.contents))
            else:
                self.store_entry(mapping, self.evaluate(key), self.evaluate(value))
        return mapping

    def store_entry(self, mapping: Value, key: Fact, value: Fact) -> None:
        if mapping.ref is None:
            return
        self.program.write(mapping.ref.keys, key)
        if key.const is None:
            self.program.add(mapping, value)
        else:
            self.program.write(mapping.ref.slots.setdefault(key.const, Cell()), value)
            self.program.write(mapping.ref.elements, value)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Value:
        outer, self.run.variables = self.run.variables, dict(self.run.variables)
        length = None
        for loop in node.generators:
            iterable = self.evaluate(loop.iter)
            if len(node.generators) == 1 and not loop.ifs and iterable.one.is_sequence:
                length = self.program.length(iterable.one)
            self.assign(loop.target, self.elements(loop.iter, iterable))
            for condition in loop.ifs:
                self.evaluate(condition)
                narrow(self.program, condition, True, self.run.variables)
        if isinstance(node, ast.DictComp):
            result = self.program.collection(node, NOTHING, Kind.DICT)
            self.store_entry(result, self.evaluate(node.key), self.evaluate(node.value))
        else:
            result = self.program.collection(node, self.evaluate(node.elt), length=length)
        self.run.variables = outer
        return result

    def function(self, node: Definition, owner: Class | None = None) -> Value:
        function, signature = self.program.define(self.run, node, owner), node.args
        positional = signature.posonlyargs + signature.args
        pairs = [
            *zip(reversed(positional), reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        function.defaults = {parameter.arg: self.evaluate(default) for parameter, default in pairs if default}
        return Value(Kind.FUNCTION, ref=function)

    def _named(self, node: ast.NamedExpr) -> Fact:
        value = self.evaluate(node.value)
        self.assign(node.target, value)
        return value

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Value:
        value = self.evaluate(node.value) if node.value else fact(NONE)
        if isinstance(node, ast.YieldFrom):
            value = self.elements(node.value, value)
        self.yielded = join(self.yielded or NOTHING, value)
        return UNKNOWN

    def _call(self, node: ast.Call) -> Value | Fact:
        program, func = self.program, node.func
        target = self.evaluate(func.value if isinstance(func, ast.Attribute) else func)
        args, rest = self._spread(node.args)
        call = Call(program, node, args, rest=rest)
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            if keyword.arg is None:
                call.more_keywords = True
            else:
                call.keywords[keyword.arg] = value
        reshaped_before, self.run.reshapes = self.run.reshapes, False
        if isinstance(func, ast.Attribute):
            callee = target.map(lambda owner: program.attribute(owner, func.attr))
            self.run.note(func, callee)
            result = target.map(lambda receiver: calls.call_method(program, receiver, func.attr, call))
        elif target.name == "builtins.getattr" and len(args) > 1:
            callee, result = target, args[1].map(lambda name: self._named_attribute(args, name))
        elif target.name == SUPER:
            callee, result = target, self._super()
        else:
            callee, result = target, target.map(lambda one: calls.call_value(program, one, call))
        for layer in callee:
            for constructor in layer.origins if layer.kind is Kind.OBJECT else ():
                self.run.note((constructor, "input"), call.arg(0))
        if self.run.reshapes or "out" in call.keywords:
            for changed in (*(node.args if self.run.reshapes else ()), *(k.value for k in node.keywords)):
                self._update(changed, lambda value: value._replace(shape=None) if value.is_tensor else value)
        self.run.reshapes |= reshaped_before
        if isinstance(func, ast.Attribute):
            self._learn_from_method(func, result)
        return result

    def _named_attribute(self, args: list[Fact], name: Value) -> Fact:
        if name.kind is not Kind.STR or name.const is None:
            return ANYTHING
        return join(args[0].map(lambda owner: self.program.attribute(owner, name.const)), *args[2:])

    def _super(self) -> Fact:
        function = self.run.function
        if not function or not function.owner or not self.run.arguments:
            return ANYTHING
        return fact(Value(Kind.OBJECT, const=SUPER, ref=function.owner, items=self.run.arguments[:1]))

    def _learn_from_method(self, method: ast.Attribute, result: Fact) -> None:
        receiver = method.value
        if method.attr in tensors.RESHAPES_IN_PLACE:
            if isinstance(receiver, ast.Attribute) and receiver.attr == "data":
                receiver = receiver.value
            shape = result.one.shape
            self._update(receiver, lambda value: value._replace(shape=shape) if value.is_tensor else value)
            parameters = self.run.function.parameters if self.run.function else []
            self.run.reshapes |= any(parameter.arg == getattr(receiver, "id", None) for parameter in parameters)
        elif method.attr in tensors.TORCH_ONLY and method.attr not in ("float", "double", "half"):
            if isinstance(receiver, ast.Name):
                self._update(receiver, as_tensor)

    def _update(self, node: ast.expr, change: Callable[[Value], Value]) -> None:
        """Change what is known of the variable or attribute that `node` reads."""
        if isinstance(node, ast.Name) and node.id in self.run.variables:
            self.run.variables[node.id] = self.run.variables[node.id].map(change)
        elif isinstance(node, ast.Attribute):
            for owner in self.run.seen.get(node.value, NOTHING).where(lambda value: value.kind is Kind.INSTANCE):
                self.program.set_attribute(owner, node.attr, self.run.seen[node].map(change))


HANDLERS: dict[type[ast.expr], Callable[[Evaluator, Any], Value | Fact]] = {
    ast.Constant: Evaluator._constant,
    ast.Name: Evaluator._name,
    ast.Attribute: Evaluator._attribute,
    ast.Subscript: Evaluator._subscript,
    ast.Slice: Evaluator._slice,
    ast.BinOp: Evaluator._binary,
    ast.UnaryOp: Evaluator._unary,
    ast.Compare: Evaluator._compare,
    ast.BoolOp: Evaluator._either,
    ast.IfExp: Evaluator._conditional,
    ast.Dict: Evaluator._dict,
    ast.Lambda: Evaluator.function,
    ast.NamedExpr: Evaluator._named,
    ast.Call: Evaluator._call,
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), Evaluator._sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Evaluator._comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Evaluator._yield),
}
