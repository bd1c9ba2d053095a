import ast

from codemods.stand_ins import calling, torchvision_name, with_helper
from migrate.differences.libraries.torchvision import CHILDREN, MODELS, POOLING
from migrate.facts import Kind
from migrate.rewrite import Answer, CallSite, Code, Project, Proposal, Rule, fixed, note, review
from migrate.rewrite.usage import definition, same

rule = Rule(
    "torchvision-models",
    "Keep the children and the pooling of torchvision's models",
    why="""VGG and AlexNet have gained a child and Inception four, which shifts what `children()` gives. The last
    pooling is adaptive today, so features have another shape unless the images have the size of ImageNet's. The names of
    the weights stay the same.""",
    before="""
        from torchvision import models
        def features(): return list(models.AlexNet().children())[:-1]
    """,
    after="""
        from torchvision import models
        def features(): return list(with_old_layers(models.AlexNet()).children())[:-1]
    """,
    part_of=("torchvision-behaviour",),
    language="torchvision",
)

HELPER = CHILDREN.helpers["model"]
# What builds a model that has gained children, with the width that its classifier takes today.
GROWN = {
    **dict.fromkeys((*MODELS["vgg"], "VGG"), 512 * 7 * 7),
    **dict.fromkeys((*MODELS["alexnet"], "AlexNet"), 256 * 6 * 6),
    **dict.fromkeys((*MODELS["inception"], "Inception3"), None),
}
PARTS = ("features", "classifier", "fc")
BLOCK_ARGUMENTS = 8  # that ResNet passes today


def with_old_layers(code: Code, call: ast.Call, message: str) -> Proposal:
    if getattr(call.func, "attr", "") != "__init__":
        return fixed(call, message, calling(code, call, HELPER, "({it})", it=call)).either_way()
    edit = code.edit.insert_after(code.statement(call), "with_old_layers(self)")
    return fixed(call, message, with_helper(edit, HELPER)).either_way()


def is_picked_by_name(code: Code, callee: ast.expr) -> bool:
    match definition(code, callee):
        case ast.Subscript(ast.Attribute(module, "__dict__")) | ast.Call(ast.Name("getattr"), [module, *_]):
            return code.facts.name(module) == "torchvision.models"
    return False


def builders(project: Project) -> dict[ast.Call, str]:
    """The calls that build a model with more children today, and need it as it was; each with the reason."""
    found: dict[ast.Call, str] = {}
    if not any("torchvision" in code.source.text for code in project.files.values()):
        return found
    listed = [
        (code, call.receiver) for code, call in project.calls("children", "named_children") if call.receiver is not None
    ]
    for code in project.files.values():
        listed += [(code, node.value) for node in code.source.named(ast.Attribute, "_modules") if is_walked(code, node)]
    origins = {origin(code, receiver) for code, receiver in listed}
    for code in project.files.values():
        for node in code.calls:
            name = torchvision_name(code, node.func)
            if name in GROWN or is_picked_by_name(code, node.func):
                if node in origins or (None in origins and getattr(code.parent(node), "attr", "") not in PARTS):
                    found[node] = CHILDREN.name
                elif gets_another_classifier(code, node, GROWN.get(name)):
                    found[node] = POOLING.name
    return found


def is_walked(code: Code, modules: ast.AST) -> bool:
    """As opposed to asked for one child by name."""
    parent = code.parent(modules)
    return not isinstance(parent, ast.Subscript) and getattr(parent, "attr", "") != "get"


def origin(code: Code, model: ast.expr) -> ast.expr | None:
    """The expression that made it. None if it may be any of torchvision's models."""
    made = definition(code, model)
    while (call := code.call(made, "cuda", "cpu", "to", "eval", "train")) and call.receiver:
        made = definition(code, call.receiver)
    if getattr(made, "attr", "") in PARTS or code.of(made).all(lambda value: value.kind is Kind.INSTANCE):
        return made
    if isinstance(made, ast.Call) and (code.facts.name(made.func) or is_picked_by_name(code, made.func)):
        return made
    return None


def gets_another_classifier(code: Code, built: ast.Call, width: int | None) -> bool:
    """One that begins with another width, and so is meant for images of another size."""
    assignment = code.parent(built)
    holders = assignment.targets if isinstance(assignment, ast.Assign) and width else []
    for node in code.source.named(ast.Attribute, "classifier"):
        change = code.parent(node)
        if (
            isinstance(change, ast.Assign)
            and node in change.targets
            and any(same(node.value, each) for each in holders)
        ):
            head = definition(code, change.value)
            linear = next(filter(None, (code.call(each, "Linear") for each in ast.walk(head))), None)
            if linear and code.of(linear.arg(0, "in_features")).const != width:
                return True
    return False


@rule.on(ast.Module)
def seen_in_the_source(code: Code, node: ast.Module) -> Answer:
    reasons = code.project.survey(builders)
    calls = (call for call in reasons if call in code.calls and not code.relied(call, rule.name))
    return [with_old_layers(code, call, reasons[call]) for call in calls]


@rule.on_relied(ast.Call)
def seen_in_a_run(code: Code, node: ast.Call) -> Answer:
    return with_old_layers(code, node, "; ".join(code.facts.details(node, rule.name)))


@rule.on_call("children", "named_children")
def resnet_pooling(code: Code, call: CallSite) -> Answer:
    made = code.call(definition(code, call.receiver)) if call.receiver else None
    if made is None or torchvision_name(code, made.node.func) not in MODELS["resnet"] or code.facts.ran(call.node):
        return None
    return note(call.node, "ResNet's avgpool was AvgPool2d(7, 1) and is adaptive today; they agree on 224 x 224 images")


@rule.on_call("ResNet")
def own_block(code: Code, call: CallSite) -> Answer:
    block = code.of(call.arg(0, "block")).one
    if not torchvision_name(code, call.node.func) or block.kind is not Kind.CLASS:
        return None
    for method in block.ref.node.body:
        if isinstance(method, ast.FunctionDef) and method.name == "__init__":
            if not method.args.vararg and len(method.args.args) <= BLOCK_ARGUMENTS:
                return review(call.node, "ResNet also passes groups, base_width, dilation and norm_layer to its blocks")
    return None
