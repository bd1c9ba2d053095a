"""Losses that give another value for the same arguments."""

from codemods.callees import Reached, Way, on_reaching
from codemods.defaults import FUNCTIONAL
from codemods.losses.calls import is_applied, reduction, settings
from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Release, Rule, fixed, note, review
from migrate.rewrite.usage import is_pure

loss_target_grad = Rule(
    "loss-target-grad",
    "Keep 0.4.1's sum where a loss's target requires gradients",
    why="""A bug in 0.4.1 made `mse_loss` and `l1_loss` return the sum in place of the mean whenever the target
    required gradients. The old result is kept, and the finding says so.""",
    before="""
        guess, target = torch.rand(3), torch.rand(3, requires_grad=True)
        loss = F.mse_loss(guess, target)
    """,
    after="""
        guess, target = torch.rand(3), torch.rand(3, requires_grad=True)
        loss = F.mse_loss(guess, target, reduction='sum' if target.requires_grad else 'mean')
    """,
    releases=(Release.V0_4_1,),
)

bce_range = Rule(
    "bce-range",
    "Keep binary cross entropy at and beyond the ends of [0, 1]",
    why="""Targets outside [0, 1], as in one-sided label smoothing, passed and now raise. A prediction of exactly 0 or
    1 on the wrong side cost 27.6 and now costs 100. Where the source or a run shows either, the loss is written
    out.""",
    before="loss = F.binary_cross_entropy(Variable(torch.rand(3)), Variable(torch.Tensor(3).uniform_(0.7, 1.2)))",
    after="loss = unbounded_bce(Variable(torch.rand(3)), Variable(torch.Tensor(3).uniform_(0.7, 1.2))).mean()",
)

ignored_targets = Rule(
    "ignored-targets",
    "Note that a batch of only ignored targets gives NaN",
    why="""The mean over no targets was 0, and is NaN today. It happens when a whole batch, or a whole time step, is
    padding. Where a run meets that, `nan_to_num` is added.""",
    before="criterion = nn.CrossEntropyLoss(ignore_index=0)",
)

multilabel_loss = Rule(
    "multilabel-loss",
    "Keep the multilabel loss from averaging over classes",
    why="""Summed or unreduced, `multilabel_soft_margin_loss` had one term for each class. Today it averages over the
    classes first. Binary cross entropy with logits is the old formula.""",
    before="criterion = nn.MultiLabelSoftMarginLoss(reduction='sum')",
    after="criterion = nn.BCEWithLogitsLoss(reduction='sum')",
    cures_elsewhere=True,
)


SATURATED = (
    "binary cross entropy of a saturated wrong prediction was 27.6, and is 100 today; a target outside [0, 1] raises"
)
BCE = '''
def unbounded_bce(x, target):
    """Binary cross entropy as in PyTorch 0.4: any target, and logarithms that stop at log(1e-12)."""
    target = target.reshape_as(x)
    return -(target * (x + 1e-12).log() + (1 - target) * (1 - x + 1e-12).log())
'''


@on_reaching(loss_target_grad, "mse_loss", "l1_loss", "MSELoss", "L1Loss")
def learnt_target(code: Code, call: CallSite) -> Answer:
    target = call.arg(1, "target")
    if not is_applied(call) or target is None or reduction(code, call) != "mean" or len(call.args) > 2:
        return None
    if not code.of(target).any(lambda value: value.has(Mark.GRAD)):
        return None
    message = "0.4.1 summed this loss if the target required gradients, which was a bug"
    if not is_pure(target) or any(keyword.arg != "target" for keyword in settings(code, call)):
        return review(call.node, f"{message}; today it is a mean")
    argument = "reduction='sum' if {target}.requires_grad else 'mean'"
    edits = [code.edit.add_argument(call.node, argument, target=target)]
    if call.layers:
        if len(code.of(call.node.func)) > 1:
            return review(call.node, f"{message}; today it is a mean")
        edits.append(code.edit.replace(call.node.func, f"{{torch}}.nn.functional.{call.name[:-4].lower()}_loss"))
    return fixed(call.node, f"{message}; it is kept", *edits)


@on_reaching(bce_range, "binary_cross_entropy", "BCELoss")
def bce(code: Code, call: Reached) -> Answer:
    if not is_applied(call) or call.way is not Way.CALLED:
        return None
    if code.relied(call.node, bce_range.name) or code.of(call.arg(1, "target")).any(lambda v: v.has(Mark.SATURATING)):
        message = "a target outside [0, 1] raises today, and a saturated wrong prediction costs 100 in place of 27.6"
        mode = reduction(code, call)
        has_weight = call.keyword("weight") or any(getattr(origin, "args", None) for origin in call.layers.origins)
        if (
            mode is None
            or has_weight
            or len(call.args) != 2
            or any(keyword.arg == "weight" for keyword in settings(code, call))
        ):
            return review(call.node, f"{message}; write the loss out with log()")
        template = "unbounded_bce({x}, {y})" + ("" if mode == "none" else f".{mode}()")
        return fixed(
            call.node, message, code.edit.replace(call.node, template, helper=BCE, x=call.args[0], y=call.args[1])
        )
    return note(call.node, SATURATED)


@bce_range.on_call("multilabel_soft_margin_loss", "MultiLabelSoftMarginLoss")
def saturated_multilabel(_: Code, call: CallSite) -> Answer:
    message = "the multilabel loss of a saturated wrong prediction stopped near 27.6, and grows without bound today"
    return note(call.node, message) if is_applied(call) else None


@ignored_targets.on_call("nll_loss", "cross_entropy", "NLLLoss", "NLLLoss2d", "CrossEntropyLoss")
def ignoring(code: Code, call: CallSite) -> Answer:
    if code.relied(call.node, ignored_targets.name):
        return fixed(
            call.node,
            "with every target ignored this loss was 0, and is NaN today",
            code.edit.append(call.node, ".nan_to_num()"),
        )
    if call.is_from(FUNCTIONAL, "torch.nn") and call.keyword("ignore_index") and reduction(code, call) == "mean":
        return note(
            call.node,
            "if every target of a batch is ignored, the loss was 0 and is NaN today; nan_to_num() restores that",
        )
    weight = call.arg(2 if call.is_from(FUNCTIONAL) else 0, "weight")
    if call.is_from(FUNCTIONAL, "torch.nn") and weight and reduction(code, call) == "mean":
        return note(call.node, "if every target of a batch has weight 0, the loss was 0 and is NaN today")
    return None


@on_reaching(multilabel_loss, "multilabel_soft_margin_loss", "MultiLabelSoftMarginLoss")
def multilabel(code: Code, call: Reached) -> Answer:
    is_function = call.is_from(FUNCTIONAL)
    by_position = len(call.args) > (3 if is_function else 1)
    if not (is_function or call.is_from("torch.nn")) or (reduction(code, call) == "mean" and not by_position):
        return None
    name = f"{FUNCTIONAL}.binary_cross_entropy_with_logits" if is_function else "torch.nn.BCEWithLogitsLoss"
    message = "this loss had one term for each class, and averages over the classes today"
    if code.facts.name(call.node.func) != call.library:
        return review(call.node, f"{message}; {name} is the old formula")
    return fixed(call.node, message, code.edit.rename_function(call.node.func, name))
