import ast
import re

from codemods.registered import follow_registry
from codemods.stand_ins import holds, is_reference, stand_in, torchvision_name, was_seen
from migrate.differences import StandIn, entries
from migrate.differences.libraries.torchvision import FILL, FLOAT_MAPS, LONE_IMAGES, SAVED, SCALED_ARRAYS
from migrate.facts import DType, Kind, Value
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, undecided
from migrate.rewrite.usage import definition

rule = Rule(
    "torchvision-images",
    "Keep the pixels that torchvision's transforms and save_image gave",
    why="""In 0.2.0, `ToTensor` divided every array by 255, and `make_grid` did not normalise a single image.
    `ToPILImage` kept float values, `save_image` rounded down, and `Pad` with one number filled only the red channel.
    `affine`, `adjust_gamma` and `LinearTransformation` have changed too. Small helpers give the old results.""",
    before="""
        from torchvision import utils
        def show(batch): utils.save_image(batch, 'batch.png', 4)
    """,
    after="""
        from torchvision import utils
        def show(batch): old_save_image(batch, 'batch.png', 4)
    """,
    language="torchvision",
)

follow_registry(rule)

STAND_INS = entries(StandIn, rule.name)
NAMES = {name for entry in STAND_INS for name in entry.helpers}


@rule.on(ast.Attribute, ast.Name, only=lambda known: (known.name or "").rpartition(".")[2] in NAMES)
def reference(code: Code, node: ast.Attribute | ast.Name) -> Answer:
    name = torchvision_name(code, node)
    entry = next((entry for entry in STAND_INS if name in entry.helpers and holds(code, entry)), None)
    if entry is None or not is_reference(code, node):
        return None
    call = code.call(code.parent(node))
    if call is None or call.node.func is not node:
        return stand_in(code, node, entry, name) if entry in SAVED else None
    if was_seen(code, call.node, entry) or is_called_for(code, entry, call):
        return stand_in(code, node, entry, name)
    return undecided(call.node, entry.name) if entry in (SCALED_ARRAYS, LONE_IMAGES) else None


def is_called_for(code: Code, entry: StandIn, call: CallSite) -> bool:
    is_class = call.name[0].isupper()
    if entry in SAVED:
        return call.keyword("format") is None
    if entry is FILL:
        fill = call.arg(1 if is_class else 2, "fill")
        return fill is not None and not code.of(fill).all(lambda value: value.const == 0 or value.kind is Kind.TUPLE)
    if entry is LONE_IMAGES:
        is_normalised = call.arg(3, "normalize") is not None
        return code.of(call.arg(0, "tensor")).any(lambda value: is_lone(value, is_normalised))
    if entry in (SCALED_ARRAYS, FLOAT_MAPS):
        return code.project.survey(transforms_arrays) if is_class else code.of(call.arg(0, "pic")).any(is_wide_array)
    return False


def is_lone(value: Value, is_normalised: bool) -> bool:
    shape = value.shape or ()
    return shape[0] == 1 if len(shape) == 4 else bool(shape) and is_normalised


def is_wide_array(value: Value) -> bool:
    """Unless it is known to hold bytes."""
    return value.kind is Kind.ARRAY and value.dtype is not DType.BYTE


def transforms_arrays(project: Project) -> bool:
    return any(
        node.args and is_array(code, node.args[0]) and is_transform(code, node.func)
        for code in project.files.values()
        for node in code.calls
    )


def is_array(code: Code, node: ast.expr) -> bool:
    if cast := code.call(definition(code, node), "astype"):
        return "uint8" not in ast.unparse(cast.arg(0, "dtype") or node)
    return code.of(node).any(is_wide_array)


def is_transform(code: Code, callee: ast.expr) -> bool:
    made = definition(code, callee)
    if isinstance(made, ast.Call) and torchvision_name(code, made.func):
        return True
    return not code.facts.name(callee) and bool(re.search("transform|to_?tensor", ast.unparse(callee), re.IGNORECASE))
