import ast
import re
from collections.abc import Iterator

from codemods.searching import callers
from codemods.stand_ins import holds, is_reference, stand_in, torchvision_name, was_seen
from migrate.differences import StandIn
from migrate.differences.libraries.torchvision import (
    CROP_PADDING,
    CROP_SHAPES,
    JITTER,
    SEEDED,
    SEEDED_BY_NUMPY,
    USUAL_CROP,
)
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, note
from migrate.rewrite.usage import definition, same

rule = Rule(
    "torchvision-random",
    "Keep the draws of random transforms where they matter",
    why="""Transforms drew from Python's `random`, or in 0.2.0 some from NumPy's, and draw from torch today. Code that
    sets one seed for an image and again for its mask gets two different crops. `RandomResizedCrop` and `pad_if_needed`
    also have other distributions, and `ColorJitter.get_params` no longer gives a transform.""",
    before="""
        import random
        from torchvision import transforms
        def pair(image, mask, seed):
            flip = transforms.RandomHorizontalFlip()
            random.seed(seed)
            image = flip(image)
            random.seed(seed)
            return image, flip(mask)
    """,
    after="""
        import random
        from torchvision import transforms
        def pair(image, mask, seed):
            flip = OldRandomHorizontalFlip()
            random.seed(seed)
            image = flip(image)
            random.seed(seed)
            return image, flip(mask)
    """,
    language="torchvision",
)

GENERATORS = {"numpy.random": SEEDED_BY_NUMPY, "random": SEEDED}
FOR_ONE_ITEM = ("__getitem__", "__call__")
DEEPEST = 3


def class_name(dotted: str | None) -> str:
    return (dotted or "").rpartition(".")[2].replace("RandomSizedCrop", "RandomResizedCrop")


@rule.on(ast.Attribute, ast.Name, only=lambda known: class_name(known.name) in SEEDED.helpers)
def transform(code: Code, node: ast.Attribute | ast.Name) -> Answer:
    if not is_reference(code, node):
        return None
    name, parent = class_name(code.facts.name(node)), code.parent(node)
    is_asked = isinstance(parent, ast.Attribute) and parent.attr == "get_params"
    call = code.call(code.parent(parent) if is_asked else parent)
    call = call if call and call.node.func in (node, parent) else None
    for entry in (*GENERATORS.values(), CROP_SHAPES, CROP_PADDING, JITTER):
        if name in entry.helpers and holds(code, entry):
            if (call and was_seen(code, call.node, entry)) or is_called_for(code, entry, call):
                return stand_in(code, node, entry, name)
    if name in CROP_SHAPES.helpers:
        return note(node, "RandomResizedCrop spreads its aspect ratios slightly differently today, over the same range")
    return None


def is_called_for(code: Code, entry: StandIn, call: CallSite | None) -> bool:
    if entry in GENERATORS.values():
        return entry in code.project.survey(seeded_for_items)
    if entry is JITTER:
        return any(len(home.edit.arguments(each.node)) == 4 for home, each in code.project.calls("get_params"))
    if call is None:
        return False
    if entry is CROP_PADDING:
        wanted = call.arg(2, "pad_if_needed")
        return wanted is not None and code.of(wanted).const is not False
    given = {key: call.arg(position, key) for position, key in enumerate(USUAL_CROP, 1)}
    return any(value and not is_usual(code, value, USUAL_CROP[key]) for key, value in given.items())


def is_usual(code: Code, node: ast.expr, usual: tuple[float, float]) -> bool:
    return tuple(code.of(bound).const for bound in getattr(definition(code, node), "elts", ())) == usual


def seeded_for_items(project: Project) -> set[StandIn]:
    """The generators that are set for single items, as opposed to once for the whole program."""
    found = set()
    for code, call in project.calls("seed", "setstate", "set_state"):
        entry = GENERATORS.get((call.library or "").rpartition(".")[0])
        if entry and code.edit.arguments(call.node):
            if any(is_for_an_item(home, each) for home, each in leading_to(code, call, DEEPEST)):
                found.add(entry)
    return found


def leading_to(code: Code, call: CallSite, depth: int) -> Iterator[tuple[Code, CallSite]]:
    """The call, and those of the functions that make it."""
    yield code, call
    for home, caller in code.project.survey(callers).get(code.scope(call.node), []) if depth else ():
        yield from leading_to(home, caller, depth - 1)


def is_for_an_item(code: Code, seeding: CallSite) -> bool:
    scope = code.scope(seeding.node)
    if getattr(scope, "name", "") in FOR_ONE_ITEM:
        return True
    later = [node for node in code.calls if code.scope(node) is scope and node.lineno > seeding.node.lineno]
    is_repeated = bool(seeding.node.args) and any(same(node, seeding.node) for node in later)
    return is_repeated or any(applies_a_transform(code, node) for node in later)


def applies_a_transform(code: Code, call: ast.Call) -> bool:
    made = definition(code, call.func)
    if isinstance(made, ast.Call) and (code.facts.name(made.func) or "").startswith("torchvision.transforms"):
        return True
    if code.facts.name(call.func):
        return torchvision_name(code, call.func) == "get_params"
    is_unknown = not code.facts.is_ours(call) and bool(call.args)
    return is_unknown and bool(re.search("transform|tfm|aug|crop|flip", ast.unparse(call.func), re.IGNORECASE))
