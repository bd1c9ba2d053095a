import ast

from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed

rule = Rule(
    "module-name-dots",
    "Take the dots out of module names",
    why="""0.3 allowed names such as `norm.1`. Today they raise. The keys of an old checkpoint need the same change,
    which `load_state_dict` will point out.""",
    before="nn.Sequential().add_module('norm.1', nn.ReLU())",
    after="nn.Sequential().add_module('norm1', nn.ReLU())",
    releases=ONLY_0_3,
)


@rule.on_call("add_module", "register_parameter", "register_buffer", "Sequential")
def named(code: Code, call: CallSite) -> Answer:
    names = call.args[:1]
    if call.name == "Sequential":
        entries = getattr(names[0], "args", [])[:1] if names and code.call(names[0], "OrderedDict") else []
        names = [
            pair.elts[0] for listed in entries for pair in getattr(listed, "elts", []) if isinstance(pair, ast.Tuple)
        ]
    proposals = []
    for literal in (part for name in names for part in ast.walk(name) if isinstance(part, ast.Constant)):
        if (
            isinstance(literal.value, str)
            and "." in literal.value
            and (literal in names or isinstance(code.parent(literal), ast.BinOp | ast.Attribute))
        ):
            text = code.source.read_span(code.source.span(literal)).replace(".", "")
            message = "a module's name cannot hold a dot today; old checkpoints need their keys renamed too"
            proposals.append(fixed(literal, message, code.edit.replace(literal, "{text}", text=text)))
    return proposals
