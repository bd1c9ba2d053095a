import ast
import re
from dataclasses import replace
from typing import NamedTuple

from codemods.libraries.saved_objects import (
    CONVERTED,
    DIFFERENCE,
    NUMPY,
    WHOLE_MODEL,
    Needs,
    is_model,
    seen_in_run,
    suggested,
)
from migrate.differences import helper_text
from migrate.rewrite import Answer, CallSite, Code, Edit, Proposal, Rule, fixed, note, review

rule = Rule(
    DIFFERENCE,
    "Allow torch.load the classes that a file needs",
    why="""`torch.load` read any pickle, and so could run any code. Today it reads only tensors and plain containers.
    That default stays. Where a run or the project's own `torch.save` shows options, NumPy numbers or other objects in a
    file, their classes are allowed by name. `weights_only=False` trusts the file, so it is only ever offered.
    A whole model that old torch saved needs `torch-migrate convert`, and the load gets a function that rebuilds it.""",
    before="""
        import argparse
        def keep(path): torch.save({"args": argparse.ArgumentParser().parse_args()}, path)
        def restore(path):
            return torch.load(path)
    """,
    after="""
        import argparse
        def keep(path): torch.save({"args": argparse.ArgumentParser().parse_args()}, path)
        def restore(path):
            with torch.serialization.safe_globals([argparse.Namespace]):
                return torch.load(path)
    """,
)

# A file can name any class, and some run code as they are built. Beside the project's own, these only hold data.
HARMLESS = re.compile(
    r"""(argparse:Namespace | optparse:Values | types:SimpleNamespace | collections:(deque|defaultdict) | easydict:.*
    | builtins:(dict|list|int|float|str|frozenset|range|slice) | datetime:.* | pathlib[\w.]*:\w*Path
    | torch\.(nn|optim)\b.* | torch:(relu|tanh|sigmoid) | torchvision\.(models|transforms)\b.*)""",
    re.VERBOSE,
)
NUMPY_HELPER = '''
def numpy_globals():
    """What torch.load must allow in order to read NumPy's numbers and arrays, from NumPy 1 as well."""
    makers = [NUMPY._core.multiarray.scalar, NUMPY._core.multiarray._reconstruct]
    old_names = [(maker, f"numpy.core.multiarray.{maker.__name__}") for maker in makers]
    dtypes = [type(NUMPY.dtype(code)) for code in NUMPY.typecodes["All"]]
    return [NUMPY.ndarray, NUMPY.dtype, *makers, *old_names, *dtypes]
'''
LONGEST_LINE = 100


class Spelling(NamedTuple):
    text: str
    needs: tuple[str, ...] = ()  # at the top of the file
    local_import: str = ""


@rule.on_call("load")
def load(code: Code, call: CallSite) -> Answer:
    if call.library != "torch.load" or call.keyword("weights_only") or call.arg(1, "pickle_module"):
        return None
    needs = seen_in_run(code, call.node)
    by_source, by_run = suggested(code, call)
    is_converted = CONVERTED in needs.classes
    needs.classes.discard(CONVERTED)
    if is_converted and needs.doubts:
        proposals = [review(call.node, f"today's torch.load cannot read this file: {'; '.join(sorted(needs.doubts))}")]
    else:
        proposals = [*filter(None, [_allow(code, call, needs, by_source, by_run)])]
    if is_converted or WHOLE_MODEL in by_source.doubts:
        proposals += _rebuilding(code, call)
    return proposals


def _rebuilding(code: Code, call: CallSite) -> list[Proposal]:
    if code.call(code.parent(call.node), "rebuilt"):
        return []
    helpers = helper_text("checkpoints.rebuilt")
    names = (text.removeprefix("def ").partition("(")[0] for text in helpers)
    if taken := [name for name in names if _is_bound(code, call.node, name)]:
        return [review(call.node, f"a converted file needs a helper here, and the name {taken[0]} is taken; rename it")]
    edit = code.edit.wrap(call.node, "rebuilt({it})")
    message = "this now makes the objects of a file from `torch-migrate convert`, and leaves any other file as it is"
    return [fixed(call.node, message, replace(edit, needs=(*edit.needs, *helpers))).either_way()]


def _allow(code: Code, call: CallSite, needs: Needs, by_source: Needs, by_run: Needs) -> Proposal | None:
    if _is_allowed_some(code, call.node):
        return _doubt(code, call, needs) if needs.classes or needs.doubts else None
    needs.classes |= by_source.classes
    if not code.facts.ran(call.node):
        needs.doubts |= by_source.doubts | by_run.doubts
        needs.classes |= set() if needs.doubts else by_run.classes
    spellings = {name: _spelled(code, call.node, name) for name in sorted(needs.classes)}
    if unnamed := [name.replace(":", ".") for name, spelling in spellings.items() if spelling is None]:
        needs.doubts.add(f"it needs {', '.join(unnamed)}, which cannot be allowed here without a look")
    if not needs.classes and not needs.doubts:
        return None
    allowed = {name: spelling for name, spelling in spellings.items() if spelling}
    edits = None if needs.doubts else _allowing(code, call.node, list(allowed.values()))
    if edits is None:
        return _doubt(code, call, needs)
    message = f"torch.load refuses {_listed(needs)} today; only these are now allowed, and any other class still raises"
    return fixed(call.node, message, *edits)


@rule.harmless_if
def is_judged(code: Code, node: ast.AST) -> bool:
    """`load` has weighed what the run saw. At a `save` that only tells what the loads need."""
    return code.facts.name(getattr(node, "func", node)) in ("torch.load", "torch.save")


def _listed(needs: Needs) -> str:
    return ", ".join(sorted("NumPy's numbers" if name == NUMPY else name.partition(":")[2] for name in needs.classes))


def _doubt(code: Code, call: CallSite, needs: Needs) -> Proposal:
    why = "; ".join(sorted(needs.doubts)) or f"the file needs {_listed(needs)}"
    if WHOLE_MODEL in needs.doubts:
        why += ". If old torch saved it, load what `torch-migrate convert` makes of it. If not, allow"
    else:
        why += ". Allow"
    message = (
        f"torch.load reads only tensors today, and {why} its classes with torch.serialization.safe_globals, or "
        "pass weights_only=False if you trust the file, which can then run any code"
    )
    return review(call.node, message, code.edit.add_argument(call.node, "weights_only=False"))


def _is_allowed_some(code: Code, node: ast.AST) -> bool:
    contexts = (item for around in code.ancestors(node) if isinstance(around, ast.With) for item in around.items)
    is_inside = any(code.call(item.context_expr, "safe_globals") for item in contexts)
    return is_inside or any(code.project.calls("add_safe_globals"))


def _allowing(code: Code, node: ast.Call, spellings: list[Spelling]) -> list[Edit] | None:
    statement, style = code.statement(node), code.edit.style
    margin = style.margin(statement)
    if margin is None or hasattr(statement, "body") or code.scope(node) is not code.scope(statement):
        return None
    texts = [spelling.text for spelling in spellings]
    listed = "numpy_globals()" if texts == ["*numpy_globals()"] else f"[{', '.join(texts)}]"
    if len(margin + listed) > LONGEST_LINE - len("with torch.serialization.safe_globals():"):
        rows = "".join(f"{margin}{style.indent}{text},{style.newline}" for text in texts)
        listed = f"[{style.newline}{rows}{margin}]"
    imports = dict.fromkeys(spelling.local_import for spelling in spellings if spelling.local_import)
    header = "".join(line + style.newline + margin for line in imports)
    edits = code.edit.nest([statement], f"{header}with {{torch}}.serialization.safe_globals({listed}):")
    if edits:
        edits[0] = replace(edits[0], needs=(*edits[0].needs, *(need for each in spellings for need in each.needs)))
    return edits


def _spelled(code: Code, at: ast.AST, name: str) -> Spelling | None:
    if name == NUMPY:
        numpy = _module(code, at, "numpy")
        return numpy and Spelling("*numpy_globals()", (*numpy.needs, NUMPY_HELPER.replace("NUMPY", numpy.text)))
    module, _, member = name.partition(":")
    if not all(part.isidentifier() for part in f"{module}.{member}".split(".")):
        return None
    if not HARMLESS.fullmatch(name):
        return _of_the_project(code, at, module, member)
    if module == "builtins":
        return None if _is_bound(code, at, member) else Spelling(member)
    if module.startswith("torch.nn.modules.") and not member.startswith(("_", "NonDynamic")):
        module = "torch.nn"
    found = _module(code, at, module)
    return found and found._replace(text=f"{found.text}.{member}")


def _module(code: Code, at: ast.AST, module: str) -> Spelling | None:
    above = (line for line in code.source.tree.body if line.lineno < code.statement(at).lineno)
    for alias in (alias for line in above if isinstance(line, ast.Import) for alias in line.names):
        if alias.name == module and not code.edit.style.is_variable(name := alias.asname or module):
            return Spelling(name)
    package = module.partition(".")[0]
    if package == "torch":
        return Spelling(module.replace("torch", "{torch}", 1))
    is_taken = _is_bound(code, at, package) and not code.edit.style.imports(package)
    return None if is_taken else Spelling(module, (f"import {module}",))


def _of_the_project(code: Code, at: ast.AST, module: str, member: str) -> Spelling | None:
    """It is imported where the file is loaded, as the pickle itself did, so that no import goes round in a circle."""
    name = member.partition(".")[0]
    for source, home in code.project.files.items():
        dotted = ".".join(source.path.with_suffix("").parts).removesuffix(".__init__")
        definitions = (line for line in source.tree.body if isinstance(line, ast.ClassDef | ast.FunctionDef))
        is_home = dotted.endswith(f".{module}") or (module == "__main__" and home is code)
        if is_home and any(line.name == name for line in definitions):
            if home is code or _is_imported_from(code, name, module):
                return None if code.edit.style.is_variable(name) else Spelling(member)
            return None if _is_bound(code, at, name) else Spelling(member, (), f"from {module} import {name}")
    return None


def _is_imported_from(code: Code, name: str, module: str) -> bool:
    lines = (line for line in code.source.tree.body if isinstance(line, ast.ImportFrom))
    ours = (line for line in lines if set((line.module or "").split(".")) <= set(module.split(".")))
    return any(alias.name == name and not alias.asname for line in ours for alias in line.names)


def _is_bound(code: Code, at: ast.AST, name: str) -> bool:
    scopes = code.source.scopes
    return name in scopes.bound[scopes.owner(name, at)]


@rule.on_call("save")
def whole_model(code: Code, call: CallSite) -> Answer:
    if call.library != "torch.save" or not code.of(call.receiver).any(is_model):
        return None
    message = (
        "a whole model that old torch saved lacks attributes that today's layers need; "
        "`torch-migrate convert` mends such a file"
    )
    return note(call.node, message)
