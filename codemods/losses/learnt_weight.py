import ast

from codemods.callees import Reached, Way, on_reaching
from codemods.defaults import FUNCTIONAL
from codemods.losses.calls import is_applied, settings
from migrate.facts import Mark
from migrate.rewrite import Answer, Code, Rule, fixed, review

rule = Rule(
    "loss-weight-grad",
    "Keep the gradient that reached the weight of a loss",
    why="""`binary_cross_entropy_with_logits` was written out in Python, so its `weight` could require a gradient, as
    in a focal loss, and got one. Today that raises, and detaching the weight would train another model.""",
    before="""
        logits = Variable(torch.rand(3), requires_grad=True)
        loss = F.binary_cross_entropy_with_logits(logits, Variable(torch.ones(3)), logits.sigmoid())
    """,
    after="""
        logits = Variable(torch.rand(3), requires_grad=True)
        loss = weighted_bce_with_logits(logits, Variable(torch.ones(3)), logits.sigmoid())
    """,
)

HELPER = '''
def weighted_bce_with_logits(input, target, weight=None, size_average=None, reduce=None, reduction="mean", pos_weight=None):
    """binary_cross_entropy_with_logits as in PyTorch 0.4, where the weights could require gradients."""
    log_sigmoid = {torch}.nn.functional.logsigmoid
    positive = target if pos_weight is None else target * pos_weight
    loss = -(positive * log_sigmoid(input) + (1 - target) * log_sigmoid(-input))
    loss = loss if weight is None else loss * weight
    if size_average is not None or reduce is not None:
        reduction = "none" if reduce in (False, 0) else "sum" if size_average in (False, 0) else "mean"
    return loss if reduction == "none" else loss.sum() if reduction == "sum" else loss.mean()
'''
MESSAGE = "a gradient reached the weight of this loss, which raises today"


@on_reaching(rule, "binary_cross_entropy_with_logits", "BCEWithLogitsLoss")
def weighted(code: Code, call: Reached) -> Answer:
    weights = [call.arg(2), *(each.value for each in settings(code, call) if each.arg in ("weight", "pos_weight"))]
    learns = any(code.of(weight).any(lambda value: value.has(Mark.GRAD)) for weight in weights)
    if not is_applied(call) or not (learns or code.relied(call.node, rule.name)):
        return None
    if call.is_from(FUNCTIONAL) and call.way is Way.CALLED:
        return fixed(call.node, MESSAGE, code.edit.replace(call.node.func, "weighted_bce_with_logits", HELPER))
    built = code.call(call.node.func)
    if built and built.library and not built.is_opaque and len(call.node.args) == 2 and not call.node.keywords:
        given = ", ".join(ast.unparse(argument) for argument in code.edit.arguments(built.node))
        edits = code.edit.replace(built.node, "weighted_bce_with_logits", HELPER)
        return fixed(call.node, MESSAGE, edits, code.edit.add_argument(call.node, "{given}", given=given))
    return review(call.node, f"{MESSAGE}; build the loss with reduction='none', and multiply by the weight yourself")
