import ast

from migrate.facts import DType, Kind
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, fixed_if
from migrate.rewrite.usage import assigned_value, definition

rule = Rule(
    "data-loader",
    "Pass what DataLoader and its samplers accept today",
    why="""A loader's `dataset`, `sampler` and `batch_size` could be set after it was built, and its sampler kept the
    old length. Today that raises, as do a batch size that is no `int` and a `drop_last` that is no `bool`.""",
    before="""
        loader = torch.utils.data.DataLoader([1, 2])
        loader.dataset = [3, 4]
    """,
    after="""
        loader = torch.utils.data.DataLoader([1, 2])
        object.__setattr__(loader, 'dataset', [3, 4])
    """,
)

FROZEN = ("batch_size", "batch_sampler", "sampler", "drop_last", "dataset")


@rule.on(ast.Attribute, named=FROZEN)
def frozen_attribute(code: Code, node: ast.Attribute) -> Answer:
    value = assigned_value(code, node)
    is_loader = code.of(node.value).all(lambda it: it.kind is Kind.OBJECT and it.const == "torch.utils.data.DataLoader")
    if value is None or not (is_loader or code.relied(node, rule.name)):
        return None
    template = f"object.__setattr__({{loader}}, '{node.attr}', {{value}})"
    if not is_loader and code.of(node.value).any(lambda it: it.kind is Kind.INSTANCE and it.ref.member("__setattr__")):
        return None
    edit = code.edit.replace(code.parent(node), template, loader=node.value, value=value)
    return fixed(node, f"a DataLoader refuses a new {node.attr} today; this sets it as before", edit)


@rule.on_call("setattr")
def frozen_by_name(code: Code, call: CallSite) -> Answer:
    if call.library != "builtins.setattr" or code.of(call.arg(1)).const not in FROZEN:
        return None
    if not code.of(call.arg(0)).all(lambda it: it.kind is Kind.OBJECT and it.const == "torch.utils.data.DataLoader"):
        return None
    edit = code.edit.replace(call.node.func, "object.__setattr__")
    return fixed(call.node, "a DataLoader refuses this attribute today; this sets it as before", edit)


@rule.on_call("DataLoader")
def batch_size(code: Code, call: CallSite) -> Answer:
    size = call.arg(1, "batch_size")
    if size is None or not call.is_from("torch.utils.data") or code.relied(call.node, rule.name):
        return None
    made = code.call(definition(code, size))
    if not (made and made.is_from("numpy")) and not code.of(size).all(lambda value: value.dtype is DType.FLOAT):
        return None
    # A batch was full when its length equalled this, so one that was not whole never was.
    is_whole = not code.of(size).any(lambda v: v.dtype is DType.FLOAT and (v.const is None or v.const % 1))
    return fixed_if(is_whole, call.node, "the batch size must be an int today", code.edit.wrap(size, "int({it})"))


@rule.on_relied(ast.Call)
def arguments(code: Code, node: ast.Call) -> Answer:
    call, seen = code.calls[node], " ".join(code.facts.details(node, rule.name))
    if call.name not in ("DataLoader", "BatchSampler", "SubsetRandomSampler"):
        return None
    wanted = {
        "batch_size": (call.arg(1, "batch_size"), "int({it})"),
        "drop_last": (call.arg(2 if call.name == "BatchSampler" else 8, "drop_last"), "bool({it})"),
        "indices": (call.arg(0, "indices"), "{it}.tolist()"),
    }
    mended = {name: how for name, how in wanted.items() if name in seen}
    edits = [code.edit.wrap(argument, template) for argument, template in mended.values() if argument]
    return fixed(node, seen, *edits) if edits and len(edits) == len(mended) else None
