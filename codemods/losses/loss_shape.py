import ast

from codemods.callees import Reached, Way, on_reaching
from codemods.defaults import FUNCTIONAL
from codemods.fitting import is_asserted_alike, is_fitted, known_shapes, reshaped, shape_rests_on_a_run
from codemods.losses.calls import is_applied, reduction
from migrate.facts import Mark, Shape, shapes
from migrate.rewrite import Answer, CallSite, Code, Edit, Project, Proposal, Rule, fixed, review, undecided
from migrate.rewrite.usage import is_pure

rule = Rule(
    "loss-shape",
    "Give a loss's target the shape of its input",
    why="""0.3's elementwise losses, and 0.4's binary cross entropy, paired elements in order, so [N, 1] matched [N].
    Today the first kind broadcasts that to [N, N], with only a warning, and the second raises. The edit is right for
    any shapes that the old release took, so it is also made where they are unknown. Where an option chooses the
    loss, a helper asks which one it is.""",
    before="loss = F.mse_loss(Variable(torch.rand(4, 1)), Variable(torch.rand(4)))",
    after="loss = F.mse_loss(Variable(torch.rand(4, 1)), Variable(torch.rand(4)).unsqueeze(1))",
    also_cured_by=("bce-range",),
)

BCE = ("binary_cross_entropy", "BCELoss")
BROADCAST_A_LEARNT_TARGET = ("mse_loss", "MSELoss", "l1_loss", "L1Loss")
ELEMENTWISE = ("smooth_l1_loss", "SmoothL1Loss", "kl_div", "KLDivLoss", "soft_margin_loss", "SoftMarginLoss")
ALL = (*BCE, *BROADCAST_A_LEARNT_TARGET, *ELEMENTWISE)

PAIRED = '''
def paired(input, target):
    """Pair their elements in order, as old losses did whatever the shapes."""
    return input, target.reshape_as(input)
'''
CALL_LOSS = '''
def call_loss(loss, input, target):
    """These losses paired the elements of input and target in order, whatever their shapes."""
    nn, F = {torch}.nn, {torch}.nn.functional
    elementwise = (
        %s
    )
    if getattr(type(loss), "forward", loss) in elementwise:
        target = target.reshape_as(input)
    return loss(input, target)
'''
ANY_SHAPES = "input and target were paired element by element, whatever their shapes; today the shapes must match"


@on_reaching(rule, *ALL, either_way=True)
def elementwise(code: Code, call: Reached) -> Answer:
    names, changed = {call.name, *call.others}, set(ALL if code.is_0_3 else BCE)
    given, target = call.arg(0, "input"), call.arg(1, "target")
    if not is_applied(call) or call.way is not Way.CALLED or not names & changed:
        return None
    if given is None or target is None:
        return undecided(call.node, ANY_SHAPES)
    if is_fitted(code, target) or is_fitted(code, given) or is_asserted_alike(code, given, target):
        return None
    inputs, targets = code.of(given), code.of(target)
    if call.name in BROADCAST_A_LEARNT_TARGET and targets.any(lambda value: value.has(Mark.GRAD)):
        return None
    misfit = first_misfit(code, given, target)
    if misfit is None:
        all_known = all(known.all(lambda value: value.shape is not None) for known in (inputs, targets))
        if all_known and inputs.one.is_zero_dim == targets.one.is_zero_dim:
            return None
        is_image = any(len(shape) > 2 and 1 not in shape for shape in known_shapes(inputs) + known_shapes(targets))
        if is_image or code.call(target, "unsqueeze", "squeeze", "reshape"):
            return undecided(call.node, ANY_SHAPES)  # another shape with as many elements is unlikely
    message = spell(misfit)
    if not names <= changed:
        return whichever_loss(code, call, message)
    if edit := same_shape(code, call, given, target):
        return fixed(call.node, message, edit)
    return review(call.node, f"{message}. Give them the same shape") if misfit else undecided(call.node, message)


def first_misfit(code: Code, given: ast.expr, target: ast.expr) -> tuple[Shape, Shape] | None:
    pairs = ((a, b) for a in known_shapes(code.of(given)) for b in known_shapes(code.of(target)))
    return next(
        (
            (a, b)
            for a, b in pairs
            if len(a) != len(b) or shapes.clash(a, b) or (a != b and 1 in a + b and None not in a + b)
        ),
        None,
    )


def spell(misfit: tuple[Shape, Shape] | None) -> str:
    if misfit is None:
        return ANY_SHAPES
    return "an input {} meets a target {}; they were paired element by element".format(*map(shapes.spell, misfit))


def same_shape(code: Code, call: CallSite, given: ast.expr, target: ast.expr) -> Edit | None:
    can_be_plain = is_pure(given) or not shape_rests_on_a_run(code, given, target)
    if can_be_plain and (edit := reshaped(code, target, given, code.of(given))):
        return edit
    if is_pure(target) and reduction(code, call) in ("mean", "sum"):
        return code.edit.append(given, ".reshape_as({target})", target=shape_giver(code, target))
    if call.args != [given, target] or call.node.keywords:
        return None
    return code.edit.replace(call.node, "{loss}(*paired({x}, {y}))", PAIRED, loss=call.node.func, x=given, y=target)


def whichever_loss(code: Code, call: CallSite, message: str) -> Proposal:
    if len(call.args) != 2 or call.node.keywords or call.is_opaque:
        return review(call.node, f"{message}, by one of the losses that can be called here")
    names = ALL if code.is_0_3 else BCE
    rows = (f"nn.{layer}.forward, F.{function}," for function, layer in zip(names[::2], names[1::2], strict=True))
    helper = CALL_LOSS % "\n        ".join(rows)
    x, y = call.args
    return fixed(
        call.node, message, code.edit.replace(call.node, "call_loss({f}, {x}, {y})", helper, f=call.node.func, x=x, y=y)
    )


@rule.on(ast.Module)
def chosen_by_name(code: Code, _: ast.Module) -> Answer:
    """`getattr(nn, options.loss)()` can be any loss, so the shapes that it is given are the only evidence."""
    proposals = []
    for node, call in code.calls.items() if code.project.survey(picks_by_name) else ():
        if len(call.args) == 2 and not call.is_ours and code.of(node.func).all(lambda value: value.is_unknown):
            misfit = first_misfit(code, *call.args)
            is_column = misfit and sorted(map(len, misfit)) == [1, 2] and max(misfit, key=len)[1] == 1
            if is_column and code.tensor(call) is None:
                proposals.append(whichever_loss(code, call, spell(misfit)))
    return proposals


def picks_by_name(project: Project) -> bool:
    packages = (code.of(call.arg(0)).name for code, call in project.calls("getattr"))
    return any(package in ("torch.nn", FUNCTIONAL) for package in packages)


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
        return undecided(call.node, "the inputs and the target of this loss must have one rank today")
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
