import ast
from dataclasses import replace

from codemods.placement import GPU_WORDS, uses_gpu
from codemods.searching import is_named_in
from migrate.rewrite import Answer, Code, Edit, Project, Rule, Span, fixed

rule = Rule(
    "tf32",
    "Keep convolutions and recurrent layers in full float32 on a GPU",
    why="""On NVIDIA's cards since Ampere, cuDNN rounds the inputs of convolutions and recurrent layers to TF32 by
    default, which has 10 bits where float32 has 23. Each program that has such a layer and can use a GPU gets one line
    that turns this off. Delete the line to trade the old precision for speed.""",
    before="""
        net = nn.Conv2d(3, 8, 3)
        if torch.cuda.is_available():
            net.cuda()
    """,
    after="""
        torch.backends.cudnn.allow_tf32 = False  # full float32, as before
        net = nn.Conv2d(3, 8, 3)
        if torch.cuda.is_available():
            net.cuda()
    """,
)

SETTING = "{torch}.backends.cudnn.allow_tf32 = False"
COMMENT = "full float32, as before"
CONVOLUTIONS = [f"{kind}{rank}d" for kind in ("Conv", "ConvTranspose", "conv", "conv_transpose") for rank in (1, 2, 3)]
LAYERS = frozenset({*CONVOLUTIONS, "LSTM", "GRU", "RNN"})
MODEL_ZOOS = ("torchvision.models", "pretrainedmodels")
Import = ast.Import | ast.ImportFrom


@rule.on(ast.Module)
def program(code: Code, module: ast.Module) -> Answer:
    if code not in code.project.survey(_programs) or not (imports := _first_imports(code)):
        return None
    message = "on a GPU, convolutions and recurrent layers run in TF32 by default today; this keeps float32"
    if code.edit.style.torch:
        edit = code.edit.insert_after(imports[-1], SETTING, COMMENT, blank_line=True)
    else:
        at = code.source.span(module.body[module.body.index(imports[-1]) + 1]).start
        edit = Edit(code.source, Span(at, at), ())
        edit = replace(edit, needs=("import torch", f"{SETTING.format(torch='torch')}  # {COMMENT}"))
    return fixed(imports[-1], message, edit).either_way()


def _first_imports(code: Code) -> list[ast.stmt]:
    """The top level's run of imports that brings in torch, or else its first. Empty in a file of nothing else."""
    body, runs = code.source.tree.body, list[list[ast.stmt]]()
    for before, statement in zip([None, *body], body, strict=False):
        if isinstance(statement, Import):
            runs += [[]] * (not isinstance(before, Import))
            runs[-1].append(statement)
    name = code.edit.style.torch
    found = next((run for run in runs if not name or any(_binds(line, name) for line in run)), [])
    return found if name or found[-1:] != body[-1:] else []


def _binds(line: ast.stmt, name: str) -> bool:
    return isinstance(line, ast.Import) and any((a.asname or a.name.partition(".")[0]) == name for a in line.names)


def _programs(project: Project) -> set[Code]:
    """The files that get the line: each script that reaches such a layer, and the layers that no script reaches."""
    is_used_nearby = any(word.encode() in project.nearby for word in GPU_WORDS)
    has_layers = {code for code in project.files.values() if _has_layers(code)}
    if not has_layers or is_named_in(project, "allow_tf32", "fp32_precision"):
        return set()
    if not project.survey(uses_gpu) and not (is_used_nearby and not any(map(_is_script, project.files.values()))):
        return set()
    imported = {code: _imported_by(code) for code in project.files.values()}
    unpickling = {code for code, call in project.calls("load") if call.library == "torch.load"}
    programs, uncovered = set(), set(has_layers)
    for code in filter(_is_script, project.files.values()):
        reached = _reached(code, imported)
        has_gpu = any(word in each.source.text for each in reached for word in GPU_WORDS)
        if has_gpu and (reached & has_layers or code in unpickling) and _first_imports(code):
            programs.add(code)
            uncovered -= reached
    return programs | uncovered


def _is_script(code: Code) -> bool:
    """Whether its top level does some work, beyond defining things."""
    return any(
        isinstance(statement, ast.For | ast.While | ast.With)
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call))
        or (isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test))
        for statement in code.source.tree.body
    )


def _has_layers(code: Code) -> bool:
    source = code.source
    named = (node for name in LAYERS for kind in (ast.Name, ast.Attribute) for node in source.named(kind, name))
    if any((code.facts.name(node) or "").startswith("torch.") for node in named):
        return True
    if any(call.args and code.facts.name(call.args[0]) == "torch.nn" for call in code.calls.values()):
        return True  # `getattr(nn, kind)`
    imports = (ast.unparse(line) for kind in (ast.Import, ast.ImportFrom) for line in source.all(kind))
    zoo = (code.facts.name(node) or "" for kind in (ast.Name, ast.Attribute) for node in source.named(kind, "models"))
    return any(name in text for text in (*imports, *zoo) for name in MODEL_ZOOS)


def _imported_by(code: Code) -> set[Code]:
    return {
        code.project.files[source] for source in code.facts.imported_by(code.source) if source in code.project.files
    }


def _reached(start: Code, imported: dict[Code, set[Code]]) -> set[Code]:
    found, new = set[Code](), {start}
    while new:
        found |= new
        new = {other for code in new for other in imported[code]} - found
    return found
