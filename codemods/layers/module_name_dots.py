import ast
import re
from typing import NamedTuple

from codemods.searching import is_named_in
from codemods.stand_ins import with_helper
from migrate.facts import Kind
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Edit, Project, Proposal, Rule, fixed, review
from migrate.rewrite.usage import definition, is_pure, same

rule = Rule(
    "module-name-dots",
    "Take the dots out of module names, and of the keys of old checkpoints",
    why="""0.3 allowed names such as `norm.1`, and torchvision's DenseNet had them. Today they raise. The names lose
    their dots, and where a state is loaded, its keys are mapped to those that the module has now.""",
    before="nn.Sequential().add_module('norm.1', nn.ReLU())",
    after="nn.Sequential().add_module('norm1', nn.ReLU())",
    releases=ONLY_0_3,
)

NAMING = ("add_module", "register_parameter", "register_buffer", "Sequential")
FIELD = r"\{[^{}]*\}|%[-\d.]*[a-z]"
CHANGED_KEYS = "names such as norm.1 lose their dots, and the keys of an old checkpoint still have them"


class Lookup(NamedTuple):
    key: ast.expr
    table: ast.expr
    is_test: bool  # `key in table`, as opposed to `table[key]`


@rule.on_call(*NAMING)
def named(code: Code, call: CallSite) -> Answer:
    return [_renamed(code, literal) for literal in dotted(code, call)]


@rule.on_call("list", "sorted")
def listed_keys(code: Code, call: CallSite) -> Answer:
    if not call.is_from("builtins") or not call.args or code.call(call.args[0], "items"):
        return None
    if not _is_todays(code, _without_view(code, call.args[0])) or not code.project.survey(dotted_names):
        return None
    return review(call.node, "names such as norm.1 lose their dots, so this lists other keys")


@rule.on_call("getattr", "hasattr", "setattr")
def looked_up(code: Code, call: CallSite) -> Answer:
    literals = _dotted_literals(code, call.args[1:2]) if call.is_from("builtins") else []
    return [_renamed(code, each) for each in literals if each.value in code.project.survey(dotted_names)]


def _renamed(code: Code, literal: ast.Constant) -> Proposal:
    def without(dot: re.Match[str]) -> str:
        """`1.11` and `11.1` must stay two names."""
        before, after = text[: dot.start()], text[dot.end() :]
        is_between_numbers = re.search(rf"(\d|{FIELD}|['\"])$", before) and re.match(rf"\d|{FIELD}|['\"]", after)
        return dot[0] if dot[0] != "." else "_" if is_between_numbers else ""

    text = code.source.read_span(code.source.span(literal))
    edit = code.edit.replace(literal, "{text}", text=re.sub(rf"{FIELD}|\.", without, text))
    return fixed(literal, "a module's name cannot hold a dot today", edit)


def dotted_names(project: Project) -> set[object]:
    return {literal.value for code, call in project.calls(*NAMING) for literal in dotted(code, call)}


def dotted(code: Code, call: CallSite) -> list[ast.Constant]:
    names = call.args[:1]
    if call.name == "Sequential":
        entries = getattr(names[0], "args", [])[:1] if names and code.call(names[0], "OrderedDict") else []
        names = [
            pair.elts[0] for listed in entries for pair in getattr(listed, "elts", []) if isinstance(pair, ast.Tuple)
        ]
    return _dotted_literals(code, names)


def _dotted_literals(code: Code, names: list[ast.expr]) -> list[ast.Constant]:
    literals = (part for name in names for part in ast.walk(name) if isinstance(part, ast.Constant))
    return [
        literal
        for literal in literals
        if isinstance(literal.value, str)
        and "." in re.sub(FIELD, "", literal.value)
        and (literal in names or isinstance(code.parent(literal), ast.BinOp | ast.Attribute))
    ]


def do_keys_change(project: Project) -> bool:
    if project.survey(dotted_names) or (is_named_in(project, "torchvision") and _uses_their_densenet(project)):
        return True
    files = project.files.values() if project.facts.has_trace else ()
    return any(code.relied(node, rule.name) for code in files for node in code.calls)


def _uses_their_densenet(project: Project) -> bool:
    nodes = (node for source in project.files for kind in (ast.Name, ast.Attribute) for node in source.all(kind))
    return any(
        re.match(r"torchvision\.models\..*dense", project.facts.name(node) or "", re.IGNORECASE) for node in nodes
    )


def _mapped(code: Code, state: ast.expr, template: str, own: ast.expr) -> Edit:
    edit = code.edit.wrap(state, f"with_todays_keys({template}, {{it}})", own=own)
    return with_helper(edit, "checkpoints.with_todays_keys")


def _is_todays(code: Code, state: ast.expr) -> bool:
    return code.call(definition(code, state), "state_dict") is not None


def _is_optimiser(code: Code, node: ast.expr) -> bool:
    is_known = code.of(node).any(lambda value: str(value.const).startswith("torch.optim."))
    return is_known or bool(re.search(r"(optim|sched)[^.]*$|opt$", ast.unparse(node), re.IGNORECASE))


@rule.on_call("load_state_dict")
def load(code: Code, call: CallSite) -> Answer:
    state, module = call.arg(0, "state_dict"), call.receiver
    if state is None or module is None or call.is_ours or not code.project.survey(do_keys_change):
        return None
    if code.call(state, "with_todays_keys") or _is_todays(code, state) or _is_optimiser(code, module):
        return None
    if not is_pure(module) and not code.call(module, "super"):
        return review(call.node, f"{CHANGED_KEYS}; rename them before they are loaded")
    return fixed(call.node, CHANGED_KEYS, _mapped(code, state, "{own}.state_dict()", module)).either_way()


@rule.on(ast.For, ast.DictComp, ast.ListComp, ast.GeneratorExp)
def matching_by_key(code: Code, node: ast.For | ast.DictComp | ast.ListComp | ast.GeneratorExp) -> Answer:
    """Keeping only the keys that a model has would now drop the renamed ones without a word."""
    if "state_dict" not in code.source.text or not code.project.survey(do_keys_change):
        return None
    loop = node if isinstance(node, ast.For) else node.generators[0]
    key = loop.target.elts[0] if isinstance(loop.target, ast.Tuple) else loop.target
    source = _without_view(code, loop.iter)
    if not isinstance(key, ast.Name) or code.call(source, "with_todays_keys"):
        return None
    lookups = _lookups(code, node, key.id)
    if _is_todays(code, source):
        others = (each.table for each in lookups if each.is_test and not _is_todays(code, each.table))
        is_matched = any(_may_be_state(code, table) for table in others)
        return review(loop.iter, f"{CHANGED_KEYS}, so they do not match these") if is_matched else None
    in_model = [each for each in lookups if _is_todays(code, each.table)]
    if not in_model or not _may_be_state(code, source):
        return None
    own = in_model[0].table
    is_plain = code.call(loop.iter, "items") and all(_is_unchanged(each.key, key, node) for each in in_model)
    is_read_again = any(same(each.table, source) for each in lookups)
    is_made_inside = isinstance(own, ast.Name) and node in code.ancestors(definition(code, own))
    if not is_plain or is_read_again or is_made_inside:
        return review(loop.iter, f"{CHANGED_KEYS}, so they do not match the model's here")
    return fixed(loop.iter, CHANGED_KEYS, _mapped(code, source, "{own}", own)).either_way()


def _is_unchanged(used: ast.expr, key: ast.Name, loop: ast.AST) -> bool:
    stores = (each for each in ast.walk(loop) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
    return getattr(used, "id", None) == key.id and [each for each in stores if each.id == key.id] == [key]


def _may_be_state(code: Code, node: ast.expr) -> bool:
    return code.of(node).any(lambda value: value.is_unknown or value.kind is Kind.DICT)


def _without_view(code: Code, node: ast.expr) -> ast.expr:
    view = code.call(node, "items", "keys")
    return view.receiver if view and view.receiver else node


def _lookups(code: Code, loop: ast.AST, variable: str) -> list[Lookup]:
    """Of the loop's variable, or of what is made from it."""
    names = {variable}

    def is_derived(node: ast.AST) -> bool:
        return any(isinstance(part, ast.Name) and part.id in names for part in ast.walk(node))

    found = []
    for node in ast.walk(loop):
        match node:
            case ast.Assign([ast.Name(name)], value) if is_derived(value):
                names.add(name)
            case ast.Compare(key, [ast.In() | ast.NotIn()], [table]):
                found.append(Lookup(key, _without_view(code, table), is_test=True))
            case ast.Subscript(table, key):
                found.append(Lookup(key, table, is_test=False))
    return [each for each in found if is_derived(each.key)]


@rule.harmless_if
def is_mapped_where_it_is_loaded(code: Code, node: ast.AST) -> bool:
    """Every use of an old state has been looked at, and one that was made today has today's keys."""
    return code.call(node, "load", "load_state_dict") is not None
