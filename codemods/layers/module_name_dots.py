import ast

from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Project, Rule, fixed, review, undecided

rule = Rule(
    "module-name-dots",
    "Take the dots out of module names",
    why="""0.3 allowed names such as `norm.1`. Today they raise. The keys of an old checkpoint need the same change,
    which `load_state_dict` will point out.""",
    before="nn.Sequential().add_module('norm.1', nn.ReLU())",
    after="nn.Sequential().add_module('norm1', nn.ReLU())",
    releases=ONLY_0_3,
)

NAMING = ("add_module", "register_parameter", "register_buffer", "Sequential")


@rule.on_call(*NAMING)
def named(code: Code, call: CallSite) -> Answer:
    message = "a module's name cannot hold a dot today; old checkpoints need their keys renamed too"
    texts = {literal: code.source.read_span(code.source.span(literal)) for literal in dotted(code, call)}
    return [fixed(at, message, code.edit.replace(at, "{text}", text=texts[at].replace(".", ""))) for at in texts]


def has_dotted_names(project: Project) -> bool:
    return any(dotted(code, call) for code, call in project.calls(*NAMING))


def dotted(code: Code, call: CallSite) -> list[ast.Constant]:
    names = call.args[:1]
    if call.name == "Sequential":
        entries = getattr(names[0], "args", [])[:1] if names and code.call(names[0], "OrderedDict") else []
        names = [
            pair.elts[0] for listed in entries for pair in getattr(listed, "elts", []) if isinstance(pair, ast.Tuple)
        ]
    found = []
    for literal in (part for name in names for part in ast.walk(name) if isinstance(part, ast.Constant)):
        if (
            isinstance(literal.value, str)
            and "." in literal.value
            and (literal in names or isinstance(code.parent(literal), ast.BinOp | ast.Attribute))
        ):
            found.append(literal)
    return found


@rule.on_call("state_dict", "load_state_dict")
def keys(code: Code, call: CallSite) -> Answer:
    if call.node is not code.project.survey(first_use_of_keys):
        is_open = code.project.survey(has_dotted_names)
        return undecided(call.node, "these keys lose their dots, if the module has such names") if is_open else None
    return review(
        call.node, "the dots were taken out of names of modules, so the keys of old checkpoints must change too"
    )


def first_use_of_keys(project: Project) -> ast.AST | None:
    """In a project where a run met such a name."""
    files = project.files.values() if project.facts.has_trace else ()
    if not any(code.relied(node, rule.name) for code in files for node in code.calls):
        return None
    return next((call.node for _, call in project.calls("load_state_dict", "state_dict")), None)
