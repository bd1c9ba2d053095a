"""Calls of the project's own functions, classes and modules."""

import ast
from collections.abc import Callable

from migrate.facts import guesses
from migrate.facts.heap import Class, Function, Run
from migrate.facts.library import data, indexing, layers, objects, python
from migrate.facts.library.derive import HISTORY, VOLATILE, as_tensor, combined, zero_dim
from migrate.facts.program import Program, instance
from migrate.facts.state import Call
from migrate.facts.values import (
    ANYTHING,
    COUNT,
    NONE,
    NOTHING,
    SUPER,
    UNKNOWN,
    UNKNOWN_ON_GPU,
    DType,
    Fact,
    Kind,
    Mark,
    Value,
    assumed,
    fact,
    join,
    tuple_of,
)

MOST_RUNS = 6  # of one function, before further calls share a run
DEEPEST_WRAPPING = 5  # of modules that pass a call on with no function in between
AUTOGRAD_FUNCTION = ("torch.autograd.Function", "torch.autograd.function.")


def call_value(program: Program, callee: Value, call: Call) -> Value | Fact:
    if callee.kind is Kind.NAME:
        if callee.const == "builtins.setattr" and len(call.args) == 3:
            return _set_named_attribute(program, *call.args)
        if callee.const == "builtins.vars" and len(call.args) == 1:
            return call.args[0].map(lambda owner: program.attribute(owner, "__dict__"))
        if callee.const == data.LOADER:
            return data.loader(call, _samples(program, call))
        return objects.call_name(callee.const, call)
    if callee.kind is Kind.FUNCTION:
        return invoke(program, callee.ref, call.with_args([*(callee.items or ()), *call.args]))
    if callee.kind is Kind.CLASS:
        call_member(program, instance(callee.ref), "__init__", call)
        return instance(callee.ref)
    if callee.kind is Kind.INSTANCE:
        return _unless_circular(_call_instance, program, callee, call)
    if callee.kind is Kind.OBJECT and callee.const.startswith("torch.nn."):
        return _unless_circular(_call_layer, program, callee, call)
    if callee.kind is Kind.OBJECT and callee.const == python.NAMED_TUPLE:
        return python.named_tuple(callee.ref, call)
    if callee.kind is Kind.OBJECT and callee.const == "torch.dtype":
        made = objects.call_name(f"torch.{callee.dtype or 'unknown'}Tensor", call)
        return fact(made).map(lambda new: new.marked(drop=Mark.CPU))
    return NOTHING if callee.kind is Kind.NONE else _call_unknown(program, call)


def _set_named_attribute(program: Program, owners: Fact, name: Fact, value: Fact) -> Value:
    program.touches += 1
    for owner in owners:
        if isinstance(name.const, str):
            program.set_attribute(owner, name.const, value)
        elif guesses.looks_like_a_setting(value):
            program.add(program.namespace(owner), UNKNOWN)
    return NONE


def _unless_circular(
    how: Callable[[Program, Value, Call], Value | Fact], program: Program, callee: Value, call: Call
) -> Value | Fact:
    """All instances of a class are one here, so a wrapper of a wrapper seems to call itself."""
    under_way = program.stack[-1].calling
    if callee in under_way or len(under_way) >= DEEPEST_WRAPPING:
        program.forbid_reuse()
        return objects.unknown_result(call)
    under_way.append(callee)
    try:
        return how(program, callee, call)
    finally:
        under_way.pop()


def _samples(program: Program, loader: Call) -> Fact:
    """What the dataset that is given to a DataLoader holds."""

    def sample(dataset: Value) -> Value | Fact:
        if dataset.kind is Kind.INSTANCE:
            return call_member(program, dataset, "__getitem__", Call(program, loader.node, [fact(COUNT)])) or UNKNOWN
        if dataset.const == data.TENSOR_DATASET and dataset.items:
            return tuple_of(column.map(lambda whole: indexing.element(program, whole)) for column in dataset.items)
        return program.contents(dataset) if dataset.is_sequence else UNKNOWN

    return loader.arg(0, "dataset").map(sample)


def _call_unknown(program: Program, call: Call) -> Value | Fact:
    result = objects.unknown_result(call)
    if len(call.args) >= 2 and guesses.looks_like_a_criterion(getattr(call.node, "func", None)):
        # Evidence that it is a loss, though no proof.
        loss = zero_dim(program, as_tensor(result), DType.FLOAT, Mark.VARIABLE | Mark.GRAD)
        return join(loss, result)
    return result


def call_method(program: Program, receiver: Value, name: str, call: Call) -> Value | Fact:
    if receiver.kind is Kind.INSTANCE:
        return _call_instance_method(program, receiver, name, call)
    if receiver.kind is Kind.CLASS and name == "apply" and receiver.ref.library_base(*AUTOGRAD_FUNCTION):
        return _call_autograd_function(program, instance(receiver.ref), call)
    if receiver.kind in (Kind.NAME, Kind.MODULE, Kind.CLASS) or receiver.const == SUPER:
        return _call_attribute(program, receiver, name, call)
    if receiver.kind is Kind.OBJECT and receiver.const.startswith("torch.nn."):
        if name == "forward":
            return _call_layer(program, receiver, call)
        if name == "register_forward_hook":
            output = _call_layer(program, receiver, call.with_args([ANYTHING]))
            hook_call = call.with_args([fact(receiver), ANYTHING, output])
            call.arg(0).map(lambda hook: call_value(program, hook, hook_call))
    if receiver.is_unknown:
        # In this order: reading the owners is what keeps the result from being remembered for other projects.
        if guesses.looks_like_our_method(name, program.owners_of) and program.may_guess:
            return _call_namesakes(program, name, call)
        if guesses.CRITERION.search(name):
            return _call_unknown(program, call)
    return objects.call_method(name, receiver, call)


def _call_namesakes(program: Program, name: str, call: Call) -> Fact:
    """What goes into a method that is matched by name, and what comes out, is only assumed."""
    program.has_guessed = True
    call = call.with_args(list(map(assumed, call.args)))
    call.keywords = {keyword: assumed(known) for keyword, known in call.keywords.items()}
    return assumed(join(*(call_member(program, owner, name, call) or ANYTHING for owner in program.owners_of(name))))


def _call_attribute(program: Program, owner: Value, name: str, call: Call) -> Fact:
    return fact(program.attribute(owner, name)).map(lambda callee: call_value(program, callee, call))


def call_member(program: Program, receiver: Value, name: str, call: Call) -> Fact | None:
    """Call a method that the instance's class defines; None if it defines none."""
    return _call_attribute(program, receiver, name, call) if receiver.ref.member(name) else None


def _call_instance_method(program: Program, receiver: Value, name: str, call: Call) -> Value | Fact:
    of: Class = receiver.ref
    if of.member(name) is None and not of.assigns(name):
        if name == "save_for_backward":
            saved = tuple_of(call.args) if not call.rest else UNKNOWN
            program.write(of.attributes["saved_tensors"], saved)
            return NONE
        if of.library_base("torch.nn.") and (result := layers.module_method(receiver, name, call)):
            return result
    return _call_attribute(program, receiver, name, call)


def _call_instance(program: Program, callee: Value, call: Call) -> Value | Fact:
    of: Class = callee.ref
    if of.member("__call__"):
        return _call_attribute(program, callee, "__call__", call)
    if of.library_base(*AUTOGRAD_FUNCTION):
        return _call_autograd_function(program, callee, call)
    if of.member("forward"):
        return _call_attribute(program, callee, "forward", call)
    base = of.library_base("torch.nn.")
    return layers.apply(base.rpartition(".")[2], (ANYTHING, ANYTHING), call) if base else _call_unknown(program, call)


def _call_autograd_function(program: Program, context: Value, call: Call) -> Fact:
    """`forward` saw bare Tensors, and its results were wrapped again."""
    forward = (context.ref.member("forward") or ANYTHING).one
    if forward.kind is not Kind.FUNCTION:
        return ANYTHING
    bare = [arg.map(lambda value: _deeply(value, Mark.PLAIN, HISTORY)) for arg in call.args]
    result = invoke(program, forward.ref, call.with_args([fact(context), *bare]))
    wrapped = result.map(lambda value: _deeply(value, Mark.VARIABLE | Mark.GRAD, Mark.PLAIN))
    cause = objects.unknown_result(call)
    return wrapped.map(lambda value: _deeply(value, cause.marks, Mark.GRAD, cause.origins)) if cause.marks else wrapped


def _deeply(value: Value, add: int, drop: int, origins: frozenset[ast.AST] = frozenset()) -> Value:
    if value.kind is Kind.TUPLE and value.items is not None:
        return tuple_of(item.map(lambda part: _deeply(part, add, drop, origins)) for item in value.items)
    if not (value.is_tensor or value.is_unknown) or (add & VOLATILE and value.has(Mark.PLAIN)):
        return value
    return value.marked(add, drop).but(origins=value.origins | origins)


def _call_layer(program: Program, layer: Value, call: Call) -> Fact:
    if layer.const != "torch.nn.Sequential":
        return layers.apply(layer.const.rpartition(".")[2], layer.items or (ANYTHING, ANYTHING), call)
    children, flowing = program.items(layer), call.arg(0)
    if children is None:
        # In an unknown order any child can come last, and get any input.
        unshaped = flowing.map(lambda value: combined(UNKNOWN, value))
        children, flowing = (join(program.contents(layer), UNKNOWN),), unshaped
    for child in children:
        step = Call(program, call.node, [flowing])
        for origin in child.origins:
            program.stack[-1].step.note((origin, "input"), flowing)
        flowing = join(*(call_value(program, option, step) for option in child or ANYTHING))
    return flowing.map(lambda value: value.marked(Mark.VARIABLE, Mark.PLAIN) if value.is_unknown else value)


def invoke(program: Program, function: Function, call: Call) -> Fact:
    run = run_for(program, function, _bind(program, function, call))
    caller = program.stack[-1]
    caller.step.callees.append((run, call.node))
    caller.reshapes = caller.reshapes or run.reshapes
    result = program.read(run.result)
    if (UNKNOWN in result or UNKNOWN_ON_GPU in result) and (cause := objects.unknown_result(call)).marks:
        return result.map(lambda value: cause.marked(value.marks) if value in (UNKNOWN, UNKNOWN_ON_GPU) else value)
    return result


def run_for(program: Program, function: Function, arguments: tuple[Fact, ...]) -> Run:
    if run := function.runs.get(arguments):
        return run
    if len(function.runs) < MOST_RUNS:
        run = function.runs[arguments] = Run(function.parent.source, function, arguments)
    elif run := function.shared_runs.get(mode := _mode(arguments)):
        widened = tuple(map(join, run.arguments, arguments))
        if widened == run.arguments:
            return run
        run.arguments = widened
    else:
        run = function.shared_runs[mode] = Run(function.parent.source, function, arguments)
    program.execute(run)
    return run


def _mode(arguments: tuple[Fact, ...]) -> tuple[bool, ...]:
    """Training and evaluation never share a run, or volatility would leak from one into the other."""
    flags = [argument.const is True for argument in arguments if argument.one.dtype is DType.MASK][:2]
    return any(value.has(VOLATILE) for argument in arguments for value in argument), *flags


def _bind(program: Program, function: Function, call: Call) -> tuple[Fact, ...]:
    """The value of each of `function.parameters`."""
    signature = function.node.args
    named = len(signature.posonlyargs) + len(signature.args)
    bound = []
    for position, parameter in enumerate(function.parameters):
        if parameter is signature.vararg:
            extra = call.args[named:]
            rest = program.collection((call.node, function), join(*extra, call.rest), Kind.TUPLE) if call.rest else None
            bound.append(fact(rest or tuple_of(extra)))
        elif parameter is signature.kwarg:
            bound.append(ANYTHING)
        elif position < min(named, len(call.args)):
            bound.append(call.args[position])
        elif parameter.arg in call.keywords:
            bound.append(call.keywords[parameter.arg])
        else:
            unseen = join(call.rest if position < named else NOTHING, ANYTHING if call.more_keywords else NOTHING)
            bound.append(join(function.defaults.get(parameter.arg, NOTHING), unseen) or ANYTHING)
    return tuple(bound)


def unseen_arguments(program: Program, function: Function) -> tuple[Fact, ...]:
    """What to assume for a function that nothing in the project is seen to call."""
    owner, name = function.owner, getattr(function.node, "name", "")
    anything = UNKNOWN
    autograd = owner is not None and name in ("forward", "backward") and owner.library_base(*AUTOGRAD_FUNCTION)
    static = "staticmethod" in function.decorators
    if autograd:
        wrapped = static and name == "backward" and "once_differentiable" not in function.decorators
        wrapped = wrapped and not function.mentions("saved_tensors")  # bare Tensors did not mix with Variables
        kind = Kind.UNKNOWN if static and name == "forward" else Kind.TENSOR
        anything = Value(kind, marks=Mark.VARIABLE if wrapped else Mark.PLAIN)
    elif owner is not None and name == "forward" and owner.library_base("torch.nn."):
        anything = Value(Kind.UNKNOWN, marks=Mark.VARIABLE)
    arguments = [join(function.defaults.get(parameter.arg, NOTHING), anything) for parameter in function.parameters]
    if owner is not None and arguments and (autograd or not static):
        heirs = [known for known in owner.descendants() if known.member(name) is owner.members.get(name)]
        kind = Kind.CLASS if "classmethod" in function.decorators else Kind.INSTANCE
        arguments[0] = join(*(Value(kind, ref=known) for known in heirs or [owner]))
    return tuple(arguments)
