"""Evaluate expressions to facts, and record the fact of each."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from migrate.facts import calls, python2
from migrate.facts.heap import Cell, Class, Definition, Run
from migrate.facts.library import indexing, objects, operators, tensors
from migrate.facts.library.derive import as_tensor
from migrate.facts.memo import Memo
from migrate.facts.narrowing import narrow
from migrate.facts.program import Program
from migrate.facts.state import Call
from migrate.facts.steps import Stepping
from migrate.facts.values import (
    ANYTHING,
    BOOL,
    NONE,
    NOTHING,
    STR,
    SUPER,
    Fact,
    Kind,
    Value,
    assumed,
    constant,
    fact,
    join,
    tuple_of,
)
from migrate.release import Release

TELLING_METHODS = tensors.RESHAPES_IN_PLACE | tensors.TORCH_ONLY - {"float", "double", "half"}
# Results of operations on what is not the project's own, by release, operation and operands.
_results: dict[Release, Memo[object, Any]] = {release: Memo() for release in Release}


class Evaluator(Stepping):
    def __init__(self, program: Program, run: Run) -> None:
        super().__init__(program, run)
        self.yielded: Fact | None = None
        self.met_unset_variable = False
        self._assumptions = 0  # counts the assumed facts that were evaluated
        self._observed, self._results = program.observed.values, _results[program.release]

    def assign(self, target: ast.expr, value: Fact) -> None:
        raise NotImplementedError

    def head(self, node: ast.expr) -> Fact:
        """Evaluate an expression as a step."""
        return self.step(node, Evaluator.evaluate).seen[node]

    def evaluate(self, node: ast.expr) -> Fact:
        step = self.run.step
        if type(node) is ast.Name:  # half of all nodes, so it does without a call
            known = self.run.variables.get(node.id)
            if known is None:
                known = self._outer_name(node.id)
            elif node.id not in step.inputs:
                step.inputs[node.id] = known
        else:
            assumptions = self._assumptions
            known = HANDLERS.get(type(node), Evaluator._other)(self, node)
            if self._assumptions != assumptions:
                known = assumed(known)
        if node in self._observed:
            known = self.program.observed.refine(self.program, node, known)
        if known.is_assumed:
            self._assumptions += 1
        step.seen[node] = known
        return known

    def _other(self, node: ast.expr) -> Fact:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.evaluate(child)
        return STR.fact if isinstance(node, ast.JoinedStr) else ANYTHING

    def _constant(self, node: ast.Constant) -> Fact:
        return (indexing.ELLIPSIS if node.value is Ellipsis else constant(node.value)).fact

    def _outer_name(self, name: str) -> Fact:
        known = self.program.lookup(self.run, name)
        self.run.step.outer.append(name)
        if not known:
            self.met_unset_variable = True
            self.program.forbid_reuse()
        return known

    def _remember(self, key: object, result: Any, touches: int, *involved: Fact) -> None:
        """Keep a result for the same operands anywhere, if nothing else went into it since `touches`."""
        if self.program.touches == touches and not involved[0].is_ours:
            self._results.keep(key, result, any([known.is_local for known in involved]))  # noqa: C419

    def _attribute(self, node: ast.Attribute) -> Fact:
        owners = self.evaluate(node.value)
        found = self._attribute_of(owners, node.attr)
        return found.map(lambda value: self._through_property(node, value)) if found.is_ours else found

    def _attribute_of(self, owners: Fact, name: str) -> Fact:
        if owners.is_ours and len(owners) == 1:
            return self.program.attribute(owners[0], name).fact
        found: Fact | None = self._results.get(key := (owners, name))
        if found is None:
            touches = self.program.touches
            found = owners.map(lambda owner: self.program.attribute(owner, name))
            self._remember(key, found, touches, owners, found)
        return found

    def _through_property(self, node: ast.Attribute, value: Value) -> Value | Fact:
        if value.items and value.kind is Kind.FUNCTION and "property" in value.ref.decorators:
            return calls.call_value(self.program, value, Call(self.program, node, []))
        return value

    def _subscript(self, node: ast.Subscript) -> Fact:
        key = base, index = self.evaluate(node.value), self.evaluate(node.slice)
        found: Fact | None = self._results.get(key)
        if found is None:
            touches = self.program.touches
            found = base.map(lambda container: self.item(node, container, index))
            self._remember(key, found, touches, base, index, found)
        return found

    def item(self, node: ast.AST, container: Value, index: Fact) -> Value | Fact:
        if container.kind is Kind.INSTANCE:
            call = Call(self.program, node, [index])
            return calls.call_member(self.program, container, "__getitem__", call) or ANYTHING
        if container.kind is Kind.NAME and container.const in objects.NAMESPACES:
            package = container.but(const=container.const.removesuffix(".__dict__"))
            return index.map(lambda name: self._named_attribute([package.fact], name))
        return indexing.subscript(self.program, node, container, index)

    def elements(self, node: ast.expr, iterable: Fact) -> Fact:
        found = iterable.map(lambda value: indexing.element(self.program, value))
        found = assumed(found) if iterable.is_assumed else found
        self.run.step.note((node, "element"), found)
        return found

    def _slice(self, node: ast.Slice) -> Fact:
        lower = self.evaluate(node.lower) if node.lower else NONE.fact
        upper = self.evaluate(node.upper) if node.upper else NONE.fact
        step = self.evaluate(node.step) if node.step else NONE.fact
        return Value(Kind.OBJECT, const=indexing.SLICE, items=(lower, upper, step)).fact

    def _binary(self, node: ast.BinOp) -> Fact:
        left, right = self.evaluate(node.left), self.evaluate(node.right)
        return self.operate(node, python2.operator_name(self.run.source, node.op, left, right), left, right)

    def operate(self, node: ast.AST, name: str, left: Fact, right: Fact) -> Fact:
        found: Fact | None = self._results.get(key := (name, left, right))
        if found is None:
            touches = self.program.touches
            found = operators.binary(self.program, node, name, left, right)
            if node not in found.origins:
                self._remember(key, found, touches, left, right, found)
        return found

    def _unary(self, node: ast.UnaryOp) -> Fact:
        return self.evaluate(node.operand).map(lambda operand: operators.unary(node.op, operand))

    def _compare(self, node: ast.Compare) -> Fact:
        left, rest = self.evaluate(node.left), list(map(self.evaluate, node.comparators))
        name = operators.NAMES.get(type(node.ops[0]))
        return self.operate(node, name, left, rest[0]) if name and len(rest) == 1 else BOOL.fact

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
            if not rest and type(node) is not ast.Starred:
                values.append(self.evaluate(node))
                continue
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

    def _sequence(self, node: ast.Tuple | ast.List | ast.Set) -> Fact:
        items, rest = self._spread(node.elts)
        if rest or isinstance(node, ast.Set):
            return self.program.collection(node, join(*items, rest)).fact
        return (tuple_of(items) if isinstance(node, ast.Tuple) else self.program.literal(node, items)).fact

    def _dict(self, node: ast.Dict) -> Fact:
        mapping = self.program.collection(node, NOTHING, Kind.DICT)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.program.add(mapping, self.evaluate(value).map(self.program.contents))
            else:
                self.store_entry(mapping, self.evaluate(key), self.evaluate(value))
        return mapping.fact

    def store_entry(self, mapping: Value, key: Fact, value: Fact) -> None:
        if mapping.ref is None:
            return
        self.program.write(mapping.ref.keys, key)
        if key.const is None:
            self.program.add(mapping, value)
        else:
            self.program.write(mapping.ref.slots.setdefault(key.const, Cell()), value)
            self.program.write(mapping.ref.elements, value)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Fact:
        outer, self.run.variables = self.run.variables, dict(self.run.variables)
        inputs, length = self.run.step.inputs, None
        read_before = set(inputs)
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
        for name in inputs.keys() - read_before:  # its own variables are no input
            if name in outer:
                inputs[name] = outer[name]
            else:
                del inputs[name]
        return result.fact

    def function(self, node: Definition, owner: Class | None = None) -> Fact:
        function, signature = self.program.define(self.run, node, owner), node.args
        positional = signature.posonlyargs + signature.args
        pairs = [
            *zip(reversed(positional), reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        defaults = {parameter.arg: self.evaluate(default) for parameter, default in pairs if default}
        if defaults != function.defaults and function.runs:
            self.forget_steps()
        function.defaults = defaults
        return Value(Kind.FUNCTION, ref=function).fact

    def _named(self, node: ast.NamedExpr) -> Fact:
        value = self.evaluate(node.value)
        self.assign(node.target, value)
        return value

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Fact:
        value = self.evaluate(node.value) if node.value else fact(NONE)
        if isinstance(node, ast.YieldFrom):
            value = self.elements(node.value, value)
        self.program.forbid_reuse()
        self.yielded = join(self.yielded or NOTHING, value)
        return ANYTHING

    def _call(self, node: ast.Call) -> Fact:
        method = node.func if type(node.func) is ast.Attribute else None
        target = self.evaluate(method.value if method else node.func)
        args, rest = self._spread(node.args) if node.args else ([], NOTHING)
        keywords = [(keyword.arg, self.evaluate(keyword.value)) for keyword in node.keywords] if node.keywords else []
        key = target, method and method.attr, rest, *args, *keywords
        remembered: tuple[Fact, Fact] | None = self._results.get(key)
        if remembered:
            callee, result = remembered
        else:
            touches = self.program.touches
            callee, result = self._make_call(node, target, args, rest, keywords)
            self._remember(key, (callee, result), touches, target, rest, *args, *dict(keywords).values(), result)
        if callee.origins:
            for layer in callee:
                for constructor in layer.origins if layer.kind is Kind.OBJECT else ():
                    self.run.step.note((constructor, "input"), (args and args[0]) or ANYTHING)
        if keywords and any(name == "out" for name, _ in keywords):
            self._forget_shapes(keyword.value for keyword in node.keywords)
        if method:
            self.run.step.note(method, callee)
            if method.attr in TELLING_METHODS:
                self._learn_from_method(method, result)
        return result

    def _make_call(
        self, node: ast.Call, target: Fact, args: list[Fact], rest: Fact, keywords: list[tuple[str | None, Fact]]
    ) -> tuple[Fact, Fact]:
        """What is called, and what that gives."""
        program, func = self.program, node.func
        named = {name: value for name, value in keywords if name} if keywords else {}
        call = Call(program, node, args, named, rest, more_keywords=len(named) < len(keywords))
        reshaped_before, self.run.reshapes = self.run.reshapes, False
        if isinstance(func, ast.Attribute):
            callee = self._attribute_of(target, func.attr)
            result = target.map(lambda receiver: calls.call_method(program, receiver, func.attr, call))
        elif target.name == "builtins.getattr" and len(args) > 1:
            callee, result = target, args[1].map(lambda name: self._named_attribute(args, name))
        elif target.name == "builtins.globals":
            callee, result = target, program.attribute(Value(Kind.MODULE, ref=program.source.path), "__dict__").fact
        elif target.name == SUPER:
            callee, result = target, self._super()
        else:
            callee, result = target, target.map(lambda one: calls.call_value(program, one, call))
        if self.run.reshapes:
            program.forbid_reuse()
            self._forget_shapes([*node.args, *(keyword.value for keyword in node.keywords)])
        self.run.reshapes |= reshaped_before
        return callee, result

    def _forget_shapes(self, arguments: Iterable[ast.expr]) -> None:
        for changed in arguments:
            self._update(changed, lambda value: value.but(shape=None) if value.is_tensor else value)

    def _named_attribute(self, args: list[Fact], name: Value) -> Fact:
        if name.kind is not Kind.STR or not name.const:
            for owner in args[0]:
                self.program.open_to_any_name(owner)
            return args[0].map(objects.any_member)
        self.program.touches += 1
        return join(args[0].map(lambda owner: self.program.attribute(owner, name.const)), *args[2:])

    def _super(self) -> Fact:
        function = self.program.pin_to_context().function
        if not function or not function.owner or not self.run.arguments:
            return ANYTHING
        return fact(Value(Kind.OBJECT, const=SUPER, ref=function.owner, items=self.run.arguments[:1]))

    def _learn_from_method(self, method: ast.Attribute, result: Fact) -> None:
        receiver = method.value
        if method.attr in tensors.RESHAPES_IN_PLACE:
            if isinstance(receiver, ast.Attribute) and receiver.attr == "data":
                receiver = receiver.value
            shape = result.one.shape
            self._update(receiver, lambda value: value.but(shape=shape) if value.is_tensor else value)
            self.program.forbid_reuse()
            parameters = self.run.function.parameters if self.run.function else []
            self.run.reshapes |= any(parameter.arg == getattr(receiver, "id", None) for parameter in parameters)
        elif isinstance(receiver, ast.Name):
            self._update(receiver, as_tensor)

    def _update(self, node: ast.expr, change: Callable[[Value], Value]) -> None:
        """Change what is known of the variable or attribute that `node` reads."""
        if isinstance(node, ast.Name) and node.id in self.run.variables:
            known = self.run.variables[node.id]
            if (changed := known.map(change)) is not known:
                self.set_variable(node.id, changed)
        elif isinstance(node, ast.Attribute):
            for owner in self.run.step.seen.get(node.value, NOTHING).where(lambda value: value.kind is Kind.INSTANCE):
                self.program.set_attribute(owner, node.attr, self.run.step.seen[node].map(change))


HANDLERS: dict[type[ast.expr], Callable[[Evaluator, Any], Fact]] = {
    ast.Constant: Evaluator._constant,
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
