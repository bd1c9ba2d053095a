import ast
import re

from codemods.callees import Reached, Way, on_reaching
from codemods.stand_ins import with_helper
from migrate.rewrite import Answer, Code, Project, Rule, fixed, note, undecided

rule = Rule(
    "initial-weights",
    "Start layers from their old distributions",
    why="""The scale of batch norm started uniform in [0, 1), and starts at 1 today. Grouped and transposed convolutions
    start within other bounds, so training from scratch takes another course. A layer is left alone where its file sets
    the weights of all such layers, or a function does that the file calls or that the project hands to `apply`. A run
    shows whether that reached the layer.""",
    before="norm = nn.BatchNorm2d(8)",
    after="norm = with_old_init(nn.BatchNorm2d(8))",
    is_only_noted=True,
)

LAYERS = [f"{kind}{rank}d" for kind in ("BatchNorm", "InstanceNorm", "Conv", "ConvTranspose") for rank in (1, 2, 3)]
HELPER = "initial_weights.with_old_init"
NORM = "this norm's scale started uniform in [0, 1), and starts at 1 today"
CONVOLUTION = "grouped and transposed convolutions start within other bounds today"


def starts_otherwise(code: Code, call: Reached) -> bool:
    if "Norm" in call.name:
        affine = call.arg(3, "affine")
        return code.of(affine).const is not False if affine else "Batch" in call.name or call.is_opaque
    if "Transpose" in call.name:
        inputs, outputs = call.arg(0, "in_channels"), call.arg(1, "out_channels")
        if inputs is None or outputs is None or ast.dump(inputs) != ast.dump(outputs):
            return True
    groups = call.arg(6, "groups")
    return groups is not None and code.of(groups).const != 1


def set_by_kind(code: Code, within: ast.AST) -> list[str]:
    """The words of each test of a layer's kind under which a weight is written."""
    found = []
    for branch in (node for node in ast.walk(within) if isinstance(node, ast.If)):
        if re.search(r"\.weight(\.data)?(\.(normal|uniform|fill|copy)_\(|[,)])", ast.unparse(branch.body)):  # type: ignore[arg-type]
            found += re.findall(r"\w*(?:Norm|Conv)\w*", ast.unparse(branch.test))
    return found


def set_by_applied_functions(project: Project) -> list[str]:
    given = (code.of(call.args[0]) for code, call in project.calls("apply") if call.args)
    names = {getattr(getattr(value.ref, "node", None), "name", "") for known in given for value in known}
    functions = ((code, node) for code in project.files.values() for node in code.source.all(ast.FunctionDef))
    return [word for code, node in functions if node.name in names for word in set_by_kind(code, node)]


def set_in_each_file(project: Project) -> dict[Code, list[str]]:
    """By the file itself, or by a function that it calls."""
    own = {code: set_by_kind(code, code.source.tree) for code in project.files.values() if "weight" in code.source.text}
    functions = ((code, node) for code in filter(own.get, own) for node in code.source.all(ast.FunctionDef))
    setters: dict[ast.AST, list[str]] = {
        node: set_by_kind(code, node) for code, node in functions if node.name != "__init__"
    }
    found = {code: list(own.get(code, ())) for code in project.files.values()}
    for code, words in found.items() if setters else ():
        words += [
            word for node in code.calls for each in code.facts.callees(node) for word in setters.get(each.node, ())
        ]
    return found


def looks_initialised(code: Code, call: Reached) -> bool:
    words = [*code.project.survey(set_in_each_file).get(code, ()), *code.project.survey(set_by_applied_functions)]
    return any(word.lstrip("_").removesuffix("Nd") in call.name for word in words)


@on_reaching(rule, *LAYERS, either_way=True)
def layer(code: Code, call: Reached) -> Answer:
    if not call.is_from("torch.nn"):
        return None
    message = NORM if "Norm" in call.name else CONVOLUTION
    if not code.relied(call.node, rule.name):
        if not starts_otherwise(code, call):
            return None
        if looks_initialised(code, call):
            return undecided(call.node, f"{message}, unless the project's own initialisation reaches this layer")
    method = code.scope(call.node)
    if call.way is Way.CALLED:
        edit = code.edit.wrap(call.node, "with_old_init({it})")
    elif call.way is Way.INITIALISED and isinstance(method, ast.FunctionDef) and method.args.args:
        if any(
            each.name == "reset_parameters"
            for each in code.source.all(ast.FunctionDef)
            if code.parent(each) is code.parent(method)
        ):
            return None
        edit = code.edit.insert_after(code.statement(call.node), f"with_old_init({method.args.args[0].arg})")
    elif call.way is Way.PREPARED:
        edit = code.edit.wrap(call.node, "lambda *args, make={it}, **kwargs: with_old_init(make(*args, **kwargs))")
        if code.source.named(ast.Attribute, "func"):  # it is still asked what it holds
            return note(call.node, message)
    else:
        return note(call.node, message)
    return fixed(call.node, message, with_helper(edit, HELPER)).either_way()
