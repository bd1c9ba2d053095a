import ast
from dataclasses import replace

from codemods.registered import follow_registry
from codemods.searching import defined_functions, is_named_in, passed_as
from codemods.stand_ins import calling, stand_in, was_seen
from migrate.differences import StandIn
from migrate.differences.libraries.pillow import DEEP_PNG, FONT_SIZES, GREY, TEXT_SIZES, THUMBNAIL
from migrate.rewrite import Answer, CallSite, Code, Edit, Project, Proposal, Rule, fixed, fixed_if, note
from migrate.rewrite.usage import definition

rule = Rule(
    "pillow",
    "Keep the pixels and sizes that Pillow 5 gave",
    why="""`Image.ANTIALIAS`, `CUBIC` and `LINEAR` were other names for `LANCZOS`, `BICUBIC` and `BILINEAR`, and are
    gone. `resize` took the nearest pixel by default. Today it is bicubic, which gives a label map new classes.
    `thumbnail`, `ImageOps.fit` and conversion to grey round differently, a 16-bit PNG has another mode, and `getsize`
    and `textsize` are gone. Small helpers give the old results.""",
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


@rule.on_call(*THUMBNAIL.helpers, *FONT_SIZES.helpers, *TEXT_SIZES.helpers)
def lost_method(code: Code, call: CallSite) -> Answer:
    entry = next(entry for entry in (THUMBNAIL, FONT_SIZES, TEXT_SIZES) if call.name in entry.helpers)
    if not call.is_method or call.is_ours or not code.edit.arguments(call.node) or call.keyword("reducing_gap"):
        return None
    if was_seen(code, call.node, entry):
        return _as_function(code, call, entry)
    if code.facts.ran(call.node) or not code.project.survey(_uses_pillow):
        return None
    if entry is FONT_SIZES and not (call.receiver and _is_font(code, call.receiver)):
        return None
    proposal = _as_function(code, call, entry)
    is_also_ours = call.name in code.project.survey(defined_functions)
    return proposal.held_back("the project has a function of this name") if is_also_ours else proposal


def _is_font(code: Code, node: ast.expr) -> bool:
    """`getsize` is also a function of `os.path` and a method of audio files."""
    return any("font" in ast.unparse(each).lower() for each in (node, definition(code, node)))


@rule.on_call(*GREY.helpers, *DEEP_PNG.helpers)
def depends_on_the_image(code: Code, call: CallSite) -> Answer:
    entry = GREY if call.name in GREY.helpers else DEEP_PNG
    if was_seen(code, call.node, entry):
        return _as_function(code, call, entry) if call.is_method else stand_in(code, call.node.func, entry, call.name)
    is_to_grey = call.is_from("PIL.ImageOps") or (call.name == "convert" and code.of(call.arg(0, "mode")).const == "L")
    if is_to_grey and not code.facts.ran(call.node):
        return note(
            call.node, f"{GREY.name}, so a pixel of a colour image can be one brighter; --run keeps the old one"
        )
    return None


def _as_function(code: Code, call: CallSite, entry: StandIn) -> Proposal:
    """`x.method(a)` becomes `helper(x, a)`."""
    assert call.receiver is not None
    arguments = code.edit.arguments(call.node)
    values = (each.value if isinstance(each, ast.keyword | ast.Starred) else each for each in arguments)
    slots = {f"argument{number}": value for number, value in enumerate(values)}
    written = "".join(f", {_prefix(each)}{{{slot}}}" for each, slot in zip(arguments, slots, strict=True))
    return fixed(
        call.node,
        entry.name,
        calling(code, call.node, entry.helpers[call.name], f"({{it}}{written})", it=call.receiver, **slots),
    )


def _prefix(argument: ast.expr | ast.keyword) -> str:
    if isinstance(argument, ast.keyword):
        return f"{argument.arg}=" if argument.arg else "**"
    return "*" * isinstance(argument, ast.Starred)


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
