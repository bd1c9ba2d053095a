import ast

from codemods.defaults import FUNCTIONAL
from codemods.losses.calls import reduction
from migrate.facts import Kind, Value
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Release, Rule, fixed, review
from migrate.rewrite.usage import assigned_value

rule = Rule(
    "loss-reduction",
    "Write size_average and reduce as reduction",
    why="""`size_average` and `reduce` are deprecated as arguments. As attributes they are gone: setting one on a loss
    changed it until 0.4.1, and today does nothing.""",
    before="criterion = nn.MSELoss(size_average=False)",
    after="criterion = nn.MSELoss(reduction='sum')",
    releases=ALWAYS,
)


KEYWORDS = ("size_average", "reduce", "reduction")


@rule.on(ast.keyword, named=KEYWORDS)
def arguments(code: Code, first: ast.keyword) -> Answer:
    if not (call := code.call(code.parent(first))):
        return None
    node = call.node
    old = [keyword for keyword in node.keywords if keyword.arg in KEYWORDS]
    if first is not old[0] or not call.is_from(FUNCTIONAL, "torch.nn"):
        return None
    if len(call.args) > (2 if call.is_from(FUNCTIONAL) else 0) + ("weight" in call.name or has_weight(call.name)):
        return None  # one of the two may be among the positional arguments
    if not all(isinstance(keyword.value, ast.Constant) for keyword in old):
        return chosen_at_run_time(code, call, first) if len(old) == 1 else None
    mode = reduction(code, call)
    if mode is None or [(each.arg, getattr(each.value, "value", None)) for each in old] == [("reduction", mode)]:
        return None
    edits = [code.edit.rename_keyword(old[0], "reduction"), code.edit.replace(old[0].value, f"'{mode}'")]
    edits += [code.edit.remove_argument(node, keyword) for keyword in old[1:]]
    return fixed(old[0], f"{old[0].arg}={code.text(old[0].value)} is deprecated", *edits).optional()


def chosen_at_run_time(code: Code, call: CallSite, setting: ast.keyword) -> Answer:
    """None stands for the default, which is to average."""
    known = code.project.unobserved.of(setting.value)
    if setting.arg == "reduction" or call.is_opaque:
        return None
    off = "sum" if setting.arg == "size_average" else "none"
    test = "{it}" if all(value.is_number for value in known) else "{it} in (True, None)"
    edits = (
        code.edit.rename_keyword(setting, "reduction"),
        code.edit.wrap(setting.value, f"'mean' if {test} else '{off}'"),
    )
    return fixed(setting, f"{setting.arg} is deprecated", *edits).optional()


def has_weight(name: str) -> bool:
    return any(word in name.lower().replace("_", "") for word in ("nll", "crossentropy", "bce"))


def is_loss_layer(value: Value) -> bool:
    return value.kind is Kind.OBJECT and value.const.startswith("torch.nn.") and "Loss" in value.const


@rule.on(ast.Attribute, named=["size_average", "reduce"])
def attribute(code: Code, node: ast.Attribute) -> Answer:
    if code.release is None:
        return None
    owner, value = code.of(node.value), assigned_value(code, node)
    if value is None:
        is_heir = owner.all(
            lambda v: (
                v.kind is Kind.INSTANCE
                and "Loss" in (v.ref.library_base("torch.nn.") or "")
                and not v.ref.assigns(node.attr)
            )
        )
        if not (owner.all(is_loss_layer) or is_heir) or not isinstance(node.ctx, ast.Load):
            return None
        test = "{loss}.reduction != 'sum'" if node.attr == "size_average" else "{loss}.reduction != 'none'"
        edit = code.edit.replace(node, test, loss=node.value)
        return fixed(node, f"losses no longer have {node.attr}", edit).tied_to(*owner.origins)
    if code.release is Release.V0_4_1 or not owner.any(lambda v: is_loss_layer(v) or v.is_unknown):
        return None
    off = "sum" if node.attr == "size_average" else "none"
    if isinstance(value, ast.Constant):
        new_value = code.edit.replace(value, "'mean'" if value.value else f"'{off}'")
    else:
        new_value = code.edit.wrap(value, f"'mean' if {{it}} else '{off}'")
    message, edits = (
        f"setting {node.attr} on a loss has no effect today",
        (code.edit.rename(node, "reduction"), new_value),
    )
    keeps_other_setting = node.attr == "reduce" and getattr(value, "value", True) is not False
    if owner.all(is_loss_layer) and not keeps_other_setting:
        return fixed(node, message, *edits).tied_to(*owner.origins)
    return review(code.statement(node), f"{message}, if this is one of torch's losses", *edits)


@rule.on(ast.Attribute, named=["reduction"])
def name_of_the_mean(code: Code, node: ast.Attribute) -> Answer:
    """A project's own loss reads the setting that its base class keeps."""
    test = code.parent(node)
    match test:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [ast.Constant("elementwise_mean")]) if (
            left is node
        ):
            bases = (
                value.kind is Kind.INSTANCE and value.ref.library_base("torch.nn.") for value in code.of(node.value)
            )
            if all("Loss" in (base or "") for base in bases):
                names = f"{'not ' * isinstance(operator, ast.NotEq)}in ('mean', 'elementwise_mean')"
                edit = code.edit.replace(test, f"{{setting}} {names}", setting=node)
                return fixed(test, "the default reduction was 'elementwise_mean', and is 'mean' today", edit)
    return None
