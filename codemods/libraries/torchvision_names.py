import ast

from codemods.registered import follow_registry
from codemods.stand_ins import torchvision_name
from migrate.differences.libraries.torchvision import MODELS
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed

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

follow_registry(rule)


@rule.on_call(*(name for names in MODELS.values() for name in names))
def pretrained(code: Code, call: CallSite) -> Answer:
    """It still works, so code with no sign of an old release keeps it."""
    flag, keyword = call.arg(0, "pretrained"), call.keyword("pretrained")
    if flag is None or not torchvision_name(code, call.node.func) or not code.release:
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
