import ast

from codemods.fitting import is_fitted, known_shapes, reshaped
from codemods.losses.calls import is_applied, reduction
from migrate.facts import Mark, shapes
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.usage import is_pure

rule = Rule(
    "loss-shape",
    "Give a loss's target the shape of its input",
    why="""0.3's elementwise losses, and 0.4's binary cross entropy, paired elements in order, so [N, 1] matched [N].
    Today the first kind broadcasts that to [N, N], with only a warning, and the second raises. The edit is right for
    any shapes that the old release took, so it is also made where they are unknown.""",
    before="loss = F.mse_loss(Variable(torch.rand(4, 1)), Variable(torch.rand(4)))",
    after="loss = F.mse_loss(Variable(torch.rand(4, 1)), Variable(torch.rand(4)).unsqueeze(1))",
    also_cured_by=("bce-range",),
)

BCE = ("binary_cross_entropy", "BCELoss")
BROADCAST_A_LEARNT_TARGET = ("mse_loss", "MSELoss", "l1_loss", "L1Loss")
ELEMENTWISE = ("smooth_l1_loss", "SmoothL1Loss", "kl_div", "KLDivLoss", "soft_margin_loss", "SoftMarginLoss")


@rule.on_call(*BCE, *BROADCAST_A_LEARNT_TARGET, *ELEMENTWISE)
def elementwise(code: Code, call: CallSite) -> Answer:
    given, target = call.arg(0, "input"), call.arg(1, "target")
    if not is_applied(call) or given is None or target is None or is_fitted(code, target) or is_fitted(code, given):
        return None
    if not all(layer.const.endswith((*BCE, *BROADCAST_A_LEARNT_TARGET, *ELEMENTWISE)) for layer in call.layers):
        return None
    inputs, targets = code.of(given), code.of(target)
    if not (code.is_0_3 or call.name in BCE):
        return None
    if call.name in BROADCAST_A_LEARNT_TARGET and targets.any(lambda value: value.has(Mark.GRAD)):
        return None
    pairs = [(a, b) for a in known_shapes(inputs) for b in known_shapes(targets)]
    misfits = [
        (a, b)
        for a, b in pairs
        if len(a) != len(b) or shapes.clash(a, b) or (a != b and 1 in a + b and None not in a + b)
    ]
    all_known = all(known.all(lambda value: value.shape is not None) for known in (inputs, targets))
    if not misfits and all_known and inputs.one.is_zero_dim == targets.one.is_zero_dim:
        return None
    if not misfits and code.call(target, "unsqueeze", "squeeze", "reshape"):
        return None
    if not misfits and any(len(shape) > 2 and 1 not in shape for shape in known_shapes(inputs) + known_shapes(targets)):
        return None  # an image or a sequence, which nothing of another shape is likely to match
    if misfits:
        message = "an input {} meets a target {}; they were paired element by element".format(
            *map(shapes.spell, misfits[0])
        )
    else:
        message = "input and target were paired element by element, whatever their shapes; today the shapes must match"
    if edit := reshaped(code, target, given, inputs):
        return fixed(call.node, message, edit)
    if is_pure(target) and reduction(code, call) in ("mean", "sum"):
        return fixed(
            call.node, message, code.edit.append(given, ".reshape_as({target})", target=shape_giver(code, target))
        )
    is_column = any(shape[1:] == (1,) for shape in known_shapes(inputs) + known_shapes(targets))
    has_scalar = call.name in BCE and inputs.one.is_zero_dim != targets.one.is_zero_dim
    return review(call.node, f"{message}. Give them the same shape") if misfits or is_column or has_scalar else None


@rule.on_unanswered
def unknown_loss(code: Code, node: ast.AST) -> Answer:
    call = code.call(node)
    if call is None or len(call.args) != 2 or not all(code.of(side).all(lambda v: v.is_tensor) for side in call.args):
        return None
    edit = reshaped(code, call.args[1], call.args[0], code.of(call.args[0]))
    message = "in the run, this loss paired input and target element by element; today their shapes must match"
    return review(node, message, edit) if edit else None


def shape_giver(code: Code, node: ast.expr) -> ast.expr:
    """Without the wrappers and casts that keep its shape."""
    while (call := code.call(node, "Variable", "float", "double", "detach")) and (
        inner := call.receiver or call.arg(0)
    ):
        node = inner
    return node


@rule.on_call("margin_ranking_loss", "MarginRankingLoss")
def ranking(code: Code, call: CallSite) -> Answer:
    target = call.arg(2, "target")
    if not is_applied(call) or target is None:
        return None
    given, signs = code.of(call.args[0]).one, code.of(target).one
    if given.shape is None or signs.shape is None or not signs.is_tensor:
        return None
    if code.is_0_3 and signs.shape == (1,) and given.shape[0] != 1:
        return review(
            call.node, "0.3 divided this loss by the length of the target, 1, so it was a sum; today it is a mean"
        )
    missing = len(given.shape) - len(signs.shape)
    if missing == 0 or is_fitted(code, target):
        return None
    message = f"inputs {shapes.spell(given.shape)} and a target {shapes.spell(signs.shape)} must have one rank today"
    if not code.is_0_3 and missing > 0:
        return fixed(
            call.node, f"{message}; they are broadcast as before", code.edit.append(target, ".unsqueeze(0)" * missing)
        )
    edit = reshaped(code, target, call.args[0], code.of(call.args[0])) if code.is_0_3 else None
    return fixed(call.node, message, edit) if edit else review(call.node, message)
