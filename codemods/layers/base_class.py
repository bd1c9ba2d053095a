import ast

from codemods.callees import Reached, Way, inherited, on_reaching
from codemods.registered import follow_registry
from codemods.searching import is_named_in
from migrate.rewrite import Answer, CallSite, Code, Edit, Rule, fixed, review
from migrate.rewrite.usage import is_pure

rule = Rule(
    "base-class",
    "Follow what torch's base classes now ask of a subclass",
    why="""`Sampler` no longer takes the data set, `_ConvNd` needs a padding mode, and `RNNCellBase` makes weights of its
    own. An instance norm is no longer a `_BatchNorm`, nor `StepLR` an `_LRScheduler`, so `isinstance` misses them.""",
    before="""
        class Backwards(torch.utils.data.sampler.Sampler):
            def __init__(self, rows):
                super().__init__(rows)
    """,
    after="""
        class Backwards(torch.utils.data.sampler.Sampler):
            def __init__(self, rows):
                super().__init__()
    """,
    part_of=("changed-arguments", "removed-api"),
)
follow_registry(rule)

BATCH_NORM = "torch.nn.modules.batchnorm._BatchNorm"
SCHEDULER = "torch.optim.lr_scheduler._LRScheduler"


@on_reaching(rule, "Sampler")
def sampler(code: Code, call: Reached) -> Answer:
    given: list[ast.expr | ast.keyword] = [*call.args, *call.node.keywords]
    if not (call.library or "").startswith("torch.utils.data.") or not given:
        return None
    message = "Sampler took the data set and ignored it, and takes no argument today"
    if len(given) > 1 or call.way is Way.PREPARED or not is_pure(given[0]):
        return review(call.node, message)
    return fixed(call.node, message, code.edit.remove_argument(call.node, given[0]))


@on_reaching(rule, "RNNCellBase")
def cell(code: Code, call: Reached) -> Answer:
    if not call.is_from("torch.nn") or call.args or call.node.keywords:
        return None
    message = "RNNCellBase made no weights, and takes sizes and makes them today"
    method = code.scope(call.node)
    if call.way is not Way.INITIALISED or not isinstance(method, ast.FunctionDef) or not method.args.args:
        return review(call.node, f"{message}; derive from nn.Module")
    return fixed(
        call.node, message, code.edit.replace(call.node, f"{{torch}}.nn.Module.__init__({method.args.args[0].arg})")
    )


def is_inherited(code: Code, call: CallSite, *words: str) -> bool:
    """Whether the method is that of a class of torch's which has one of `words` in its name."""
    owners = (inherited(value, call.name) or "" for value in code.of(call.receiver))
    return call.is_method and all(any(word in owner for word in words) for owner in owners)


@rule.on_call("check_forward_input", "check_forward_hidden")
def check_of_a_cell(code: Code, call: CallSite) -> Answer:
    statement, message = code.parent(call.node), f"{call.name} is gone; it only raised for a wrong size"
    if not is_inherited(code, call, "Cell"):
        return None
    if not isinstance(statement, ast.Expr) or not all(map(is_pure, code.edit.arguments(call.node))):
        return review(call.node, message)
    return fixed(call.node, message, code.edit.delete(statement))


@rule.on_call("_output_padding")
def output_padding(code: Code, call: CallSite) -> Answer:
    if not is_inherited(code, call, "ConvTranspose") or len(code.edit.arguments(call.node)) != 2 or not call.receiver:
        return None
    sizes = "stride={it}.stride, padding={it}.padding, kernel_size={it}.kernel_size, num_spatial_dims=len({it}.stride)"
    edit = code.edit.add_argument(call.node, sizes, it=call.receiver)
    return fixed(call.node, "_output_padding must be given the layer's sizes today", edit)


@rule.on_call("isinstance", "issubclass")
def membership(code: Code, call: CallSite) -> Answer:
    if not call.is_from("builtins") or len(call.args) != 2:
        return None
    named = {code.facts.name(node): node for node in getattr(call.args[1], "elts", call.args[1:])}
    if SCHEDULER in named:
        return any_schedule(
            code, call, named[SCHEDULER], len(named) == 1, "torch.optim.lr_scheduler.ReduceLROnPlateau" in named
        )
    if BATCH_NORM not in named or any("InstanceNorm" in (name or "") for name in named):
        return None
    if not is_named_in(code.project, "InstanceNorm"):
        return None
    both = "{it}, {torch}.nn.modules.instancenorm._InstanceNorm"
    edit = code.edit.wrap(named[BATCH_NORM], f"({both})")
    return fixed(call.node, "an instance norm was a _BatchNorm, and no longer is", edit)


def any_schedule(code: Code, call: CallSite, base: ast.expr, is_alone: bool, takes_plateau: bool) -> Answer:
    """Today's common base also covers `ReduceLROnPlateau`, which the old one did not."""
    message = "torch's schedules were instances of _LRScheduler, and no longer are"
    edits: list[Edit] = [code.edit.rename_function(base, "torch.optim.lr_scheduler.LRScheduler")]
    if not takes_plateau and is_named_in(code.project, "Plateau"):
        if not is_alone or not is_pure(call.args[0]):
            return review(call.node, f"{message}; LRScheduler covers them, and ReduceLROnPlateau too", *edits)
        plateau = f"{call.name}({{tested}}, {{torch}}.optim.lr_scheduler.ReduceLROnPlateau)"
        edits.append(code.edit.wrap(call.node, f"{{it}} and not {plateau}", tested=ast.unparse(call.args[0])))
    return fixed(call.node, message, *edits)
