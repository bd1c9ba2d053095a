import ast

from codemods.importing import importing, moved_import, rewrite_import
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Edit, Rule, fixed
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "torchvision-names",
    "Use torchvision's names of today",
    why="""`Scale`, `RandomSizedCrop`, `model_urls` and some keywords are gone, and `pretrained=` is deprecated. The
    weights that it loaded are `IMAGENET1K_V1`; `DEFAULT` would load other ones.""",
    before="""
        from torchvision import models, transforms
        def build(): return transforms.Scale(32), models.resnet50(pretrained=True)
    """,
    after="""
        from torchvision import models, transforms
        def build(): return transforms.Resize(32), models.resnet50(weights='IMAGENET1K_V1')
    """,
    releases=ALWAYS,
    language="torchvision",
)

RENAMED = {
    **{
        f"torchvision.{module}.{old}": f"torchvision.{module}.{new}"
        for module in ("transforms", "transforms.transforms")
        for old, new in (("Scale", "Resize"), ("RandomSizedCrop", "RandomResizedCrop"))
    },
    "torchvision.transforms.functional.scale": "torchvision.transforms.functional.resize",
}
KEYWORDS = {
    "make_grid": {"range": "value_range"},
    "save_image": {"range": "value_range"},
    "RandomRotation": {"resample": "interpolation"},
    "RandomAffine": {"resample": "interpolation", "fillcolor": "fill"},
}
MODELS = {
    "alexnet": ("alexnet",),
    "densenet": ("densenet121", "densenet161", "densenet169", "densenet201"),
    "inception": ("inception_v3",),
    "resnet": ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152"),
    "squeezenet": ("squeezenet1_0", "squeezenet1_1"),
    "vgg": tuple(f"vgg{depth}{norm}" for norm in ("", "_bn") for depth in (11, 13, 16, 19)),
}
URL = "torchvision.models.get_model_weights({}).IMAGENET1K_V1.url"
NO_URLS = "model_urls is gone; the weights of each model know their own address"


def is_torchvision(call: CallSite) -> bool:
    return (call.library or "").startswith("torchvision.")


def urls_of(module: str) -> str | None:
    """An expression for the `model_urls` of a module."""
    package, _, family = module.rpartition(".")
    if package != "torchvision.models" or family not in MODELS:
        return None
    if family == "inception":
        return f"{{'inception_v3_google': {URL.format(repr('inception_v3'))}}}"
    return f"{{name: {URL.format('name')} for name in {MODELS[family]}}}"


@rule.on(ast.Attribute, only=lambda known: (known.name or "").startswith("torchvision."))
def attribute(code: Code, node: ast.Attribute) -> Answer:
    old = code.facts.name(node) or ""
    if not isinstance(node.ctx, ast.Load) or is_guarded(code.source, node):
        return None
    if not (code.facts.name(node.value) or "").startswith("torchvision"):
        return None  # an attribute of the project's own that holds it
    if old in RENAMED:
        new = RENAMED[old].rpartition(".")[2]
        return fixed(node, f"{node.attr} is {new} today", code.edit.rename(node, new))
    if node.attr != "model_urls" or not (urls := urls_of(old.rpartition(".")[0])):
        return None
    whole: ast.expr = node
    match parent := code.parent(node):
        case ast.Subscript(slice=ast.Constant(value=str(name)), ctx=ast.Load()):
            whole, urls = parent, URL.format(repr(name.removesuffix("_google")))
    edit = Edit(code.source, code.source.span(whole), (urls,))
    return fixed(node, NO_URLS, importing(code, "torchvision", edit))


@rule.on(ast.Name, only=lambda known: known.name in RENAMED)
def starred(code: Code, node: ast.Name) -> Answer:
    old = code.facts.name(node) or ""
    if node.id in code.source.scopes.bound[code.source.scopes.owner(node.id, node)]:
        return None
    if not any(getattr(line, "module", "") == old.rpartition(".")[0] for line in code.source.all(ast.ImportFrom)):
        return None
    new = RENAMED[old].rpartition(".")[2]
    return fixed(node, f"{node.id} is {new} today", code.edit.rename(node, new))


@rule.on(ast.ImportFrom)
def imported(code: Code, node: ast.ImportFrom) -> Answer:
    if node.level or not (node.module or "").startswith("torchvision") or is_guarded(code.source, node):
        return None
    if renamed := moved_import(code, node, RENAMED):
        return renamed
    table = next((alias for alias in node.names if alias.name == "model_urls"), None)
    if table is None or not (urls := urls_of(node.module or "")):
        return None
    others = [ast.unparse(alias) for alias in node.names if alias is not table]
    statements = [f"from {node.module} import {', '.join(others)}"] * bool(others)
    statements += ["import torchvision", f"{table.asname or table.name} = {urls}"]
    return fixed(node, NO_URLS, rewrite_import(code, node, statements))


@rule.on_call(*KEYWORDS)
def keywords(code: Code, call: CallSite) -> Answer:
    renamed = KEYWORDS[call.name] if is_torchvision(call) else {}
    return [
        fixed(keyword, f"{keyword.arg}= is {new}= today", code.edit.rename_keyword(keyword, new))
        for keyword in call.node.keywords
        if (new := renamed.get(keyword.arg or ""))
    ]


@rule.on_call(*(name for names in MODELS.values() for name in names))
def pretrained(code: Code, call: CallSite) -> Answer:
    """It still works, so code with no sign of an old release keeps it."""
    flag, keyword = call.arg(0, "pretrained"), call.keyword("pretrained")
    if flag is None or not is_torchvision(call) or not code.release:
        return None
    named = code.edit.rename_keyword(keyword, "weights") if keyword else None
    prefix = "" if keyword else "weights="
    if isinstance(flag, ast.Constant):
        edit = code.edit.replace(flag, prefix + ("'IMAGENET1K_V1'" if flag.value else "None"))
    elif keyword:
        edit = code.edit.replace(flag, "'IMAGENET1K_V1' if {flag} else None", flag=flag)
    else:
        return None
    if len(call.node.args) > 1:
        return None
    return fixed(call.node, "pretrained= is deprecated; these are the same weights", *filter(None, [named, edit]))
