"""What a file that `torch.load` reads may hold beside tensors, going by the project's saves and by its use."""

import ast
import re
from dataclasses import dataclass, field

from codemods.searching import is_named_in, passed_as
from migrate.facts import Fact, Kind, Value
from migrate.rewrite import CallSite, Code, Project
from migrate.rewrite.usage import definition, uses

DIFFERENCE = "torch-load"
NUMPY, OPTIONS, CONVERTED = "numpy", "argparse:Namespace", "converted"  # as a trace names them
WHOLE_MODEL = "it seems to hold a whole model"
MODEL_ATTRIBUTES = ("eval", "train", "parameters", "named_parameters", "state_dict", "modules", "children", "module")
LOOKS_LIKE_OPTIONS = re.compile(r"(^|_)(args?|opts?|options?|settings|config|params|flags)$", re.IGNORECASE)
DEEPEST = 4


@dataclass
class Needs:
    classes: set[str] = field(default_factory=set)  # as `module:name`
    doubts: set[str] = field(default_factory=set)  # why no list of classes is sure to be enough

    def add(self, other: "Needs") -> None:
        self.classes |= other.classes
        self.doubts |= other.doubts


def seen_in_run(code: Code, node: ast.AST) -> Needs:
    details = set(code.facts.details(node, DIFFERENCE))
    if not details and code.relied(node, DIFFERENCE):
        details = {"the safe loader refused the file that the run read here"}
    return Needs({text for text in details if " " not in text}, {text for text in details if " " in text})


def goes_into_a_model(code: Code, load: CallSite) -> bool:
    """Whether the file is itself a state dict."""
    users = [code.call(code.parent(use), "load_state_dict") for use in uses(code, load.node)]
    return bool(users) and all(users)


def suggested(code: Code, load: CallSite) -> tuple[Needs, Needs]:
    """By the source, and by what a run saved."""
    by_source, by_run = Needs(), Needs()
    if goes_into_a_model(code, load):
        return by_source, by_run
    used = uses(code, load.node)
    subscripts = (entry for use in used if isinstance(entry := code.parent(use), ast.Subscript))
    entries = {key: entry for entry in subscripts if isinstance(key := code.of(entry.slice).const, str)}
    is_model = any(_is_used_as_model(code, use) for use in used)
    for saver, save in code.project.survey(_saves):
        is_dict = saver.of(save.receiver).all(lambda value: value.kind is Kind.DICT)
        is_other = saver.of(save.receiver).all(lambda value: value.kind not in (Kind.DICT, Kind.UNKNOWN))
        if not (is_other and entries) and not (is_dict and is_model):
            by_source.add(_held_by(saver, save))
            by_run.add(seen_in_run(saver, save.node))
    if is_model or any(_is_used_as_model(code, use) for entry in entries.values() for use in uses(code, entry)):
        by_source.doubts.add(WHOLE_MODEL)
    options = (entry for key, entry in entries.items() if LOOKS_LIKE_OPTIONS.search(key))
    if any(_has_fields_read(code, entry) for entry in options) and is_named_in(code.project, "argparse"):
        by_source.classes.add(OPTIONS)
    return by_source, by_run


def _saves(project: Project) -> list[tuple[Code, CallSite]]:
    return [(code, call) for code, call in project.calls("save") if call.library == "torch.save" and call.receiver]


def _is_used_as_model(code: Code, use: ast.AST) -> bool:
    while isinstance(use, ast.expr) and (moved := code.call_on(use, "cuda", "cpu", "to")):
        use = moved.node
    parent = code.parent(use)
    is_called = isinstance(parent, ast.Call) and parent.func is use
    return is_called or (isinstance(parent, ast.Attribute) and parent.attr in MODEL_ATTRIBUTES)


def _has_fields_read(code: Code, entry: ast.expr) -> bool:
    return any(isinstance(code.parent(use), ast.Attribute) and not code.call_on(use) for use in uses(code, entry))


def _held_by(code: Code, save: CallSite) -> Needs:
    assert save.receiver
    needs = Needs()
    for home, content in [(code, save.receiver), *passed_as(code, save.receiver)]:
        for part in _parts(home, content):
            _collect(home, home.of(part), needs, DEEPEST)
            if (call := home.call(part)) and _gives_numpy(home, call):
                needs.classes.add(NUMPY)
    return needs


def _gives_numpy(code: Code, call: CallSite) -> bool:
    """Facts do not tell NumPy's numbers from Python's."""
    is_of_array = call.is_method and code.of(call.receiver).any(lambda value: value.kind is Kind.ARRAY)
    return call.is_from("numpy") or (is_of_array and call.name not in ("item", "tolist"))


def _parts(code: Code, node: ast.expr) -> list[ast.expr]:
    """A literal's own parts, since the fact of a container keeps only a few kinds of element apart."""
    match made := definition(code, node):
        case ast.Dict(_, parts) | ast.List(parts) | ast.Tuple(parts):
            return [definition(code, part) for part in parts]
        case ast.Subscript(whole, ast.Constant(key)) if isinstance(table := definition(code, whole), ast.Dict):
            entries = zip(table.keys, table.values, strict=True)
            return [made, *(definition(code, part) for at, part in entries if code.of(at).const == key)]
        case ast.Call(ast.Name("dict"), [], keywords):
            return [definition(code, keyword.value) for keyword in keywords]
    return [made]


def _collect(code: Code, known: Fact, needs: Needs, depth: int) -> None:
    for value in known:
        if value.kind is Kind.ARRAY:
            needs.classes.add(NUMPY)
        elif value.kind is Kind.OBJECT and value.const == "argparse.Namespace":
            needs.classes.add(OPTIONS)
        elif is_model(value):
            needs.doubts.add(WHOLE_MODEL)
        elif value.kind is Kind.INSTANCE:
            needs.doubts.add(f"the project saves an object of its class {value.ref.node.name}")
        elif value.kind is Kind.OBJECT and value.const.startswith("torch.optim."):
            needs.doubts.add("the project saves a whole optimiser or scheduler")
        elif depth and (value.is_sequence or value.kind is Kind.DICT):
            _collect(code, code.facts.values(value.fact), needs, depth - 1)


def is_model(value: Value) -> bool:
    if value.kind is Kind.INSTANCE:
        return bool(value.ref.library_base("torch.nn."))
    return value.kind is Kind.OBJECT and value.const.startswith("torch.nn.")
