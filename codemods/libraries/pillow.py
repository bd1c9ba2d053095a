import ast
from dataclasses import replace

from codemods.registered import follow_registry
from codemods.searching import is_named_in, passed_as
from migrate.rewrite import Answer, CallSite, Code, Edit, Project, Rule, fixed_if
from migrate.rewrite.usage import definition

rule = Rule(
    "pillow",
    "Keep Pillow's old filters",
    why="""`Image.ANTIALIAS`, `CUBIC` and `LINEAR` were other names for `LANCZOS`, `BICUBIC` and `BILINEAR`, and are
    gone. `resize` took the nearest pixel by default. Today it is bicubic, which gives a label map new classes.""",
    before="""
        from PIL import Image
        def small(path): return Image.open(path).resize((8, 8)), Image.ANTIALIAS
    """,
    after="""
        from PIL import Image
        def small(path): return Image.open(path).resize((8, 8), Image.NEAREST), Image.LANCZOS
    """,
    language="torchvision",
)

follow_registry(rule)

MAKERS = ("open", "new", "fromarray", "frombytes", "merge", "blend", "composite")
KEEP_AN_IMAGE = ("convert", "crop", "resize", "rotate", "transpose", "copy", "filter", "point", "transform")
DEEPEST = 5


@rule.on_call("resize")
def resize(code: Code, call: CallSite) -> Answer:
    size = call.arg(0, "size")
    if not call.is_method or call.receiver is None or size is None or call.is_opaque or call.arg(1, "resample"):
        return None
    is_proven = code.relied(call.node, rule.name) or _is_image(code, call.receiver, DEEPEST)
    if not is_proven and (code.facts.ran(call.node) or not _looks_like_pillows(code, call, size)):
        return None
    message = "resize took the nearest pixel by default, and is bicubic today"
    return fixed_if(is_proven, call.node, message, _nearest(code, call))


def _nearest(code: Code, call: CallSite) -> Edit:
    keyword = "resample=" * bool(call.node.keywords)
    for node in code.source.all(ast.ImportFrom):
        for alias in node.names if node.module == "PIL" and node in code.source.tree.body else ():
            if alias.name == "Image":
                return code.edit.add_argument(call.node, f"{keyword}{alias.asname or 'Image'}.NEAREST")
    is_taken = bool(code.source.named(ast.Name, "Image"))
    edit = code.edit.add_argument(call.node, f"{keyword}{'PIL.' * is_taken}Image.NEAREST")
    if is_taken and code.edit.style.imports("PIL.Image"):
        return edit
    return replace(edit, needs=("import PIL.Image" if is_taken else "from PIL import Image",))


def _is_image(code: Code, node: ast.expr, depth: int) -> bool:
    if call := code.call(node):
        if call.is_from("PIL.Image", "PIL.ImageOps"):
            return call.name in MAKERS or call.is_from("PIL.ImageOps")
        return call.name in KEEP_AN_IMAGE and call.receiver is not None and _is_image(code, call.receiver, depth)
    if not isinstance(node, ast.Name) or not depth:
        return False
    origins = [(code, value) for value in _values_before(code, node)] or passed_as(code, node)
    return bool(origins) and all(_is_image(home, origin, depth - 1) for home, origin in origins)


def _values_before(code: Code, variable: ast.Name) -> list[ast.expr]:
    """What the lines above give it, but for `image = image.convert(...)`. Empty for a parameter."""
    values: list[ast.expr] = []
    for name in code.source.scopes.mentions(variable):
        if isinstance(name.ctx, ast.Store) and name.lineno < variable.lineno:
            match code.parent(name):
                case ast.Assign(_, value) | ast.withitem(value):
                    values += [] if _is_made_from(code, value, variable.id) else [value]
                case _:
                    values.append(ast.Constant(None))
    return values


def _is_made_from(code: Code, value: ast.expr, name: str) -> bool:
    while (call := code.call(value, *KEEP_AN_IMAGE)) and call.receiver:
        value = call.receiver
    return isinstance(value, ast.Name) and value.id == name


def _looks_like_pillows(code: Code, call: CallSite, size: ast.expr) -> bool:
    """An array's `resize` gives nothing back, and a Variable's took its sizes one by one."""
    is_pair = isinstance(pair := definition(code, size), ast.Tuple | ast.List) and len(pair.elts) == 2
    is_used = not isinstance(code.parent(call.node), ast.Expr)
    is_unknown = not call.is_ours and code.of(call.receiver).all(lambda value: value.is_unknown)
    return is_pair and is_used and is_unknown and code.project.survey(_uses_pillow)


def _uses_pillow(project: Project) -> bool:
    return is_named_in(project, "PIL", "torchvision")
