import ast

from codemods.native.th_names import way_forward
from migrate.rewrite import ALWAYS, Answer, Code, Rule, fixed, review

rule = Rule(
    "ffi-extension",
    "Report an extension that is built with `torch.utils.ffi`",
    why="""torch.utils.ffi and the TH C API behind it are gone. The C code, the build script and the Python wrapper
        all need a port, so the extension gets one finding, which names the torchvision operator if there is one.""",
    before="""
        from torch.utils.ffi import create_extension
        ffi = create_extension('_ext.nms', headers=['src/nms.h'], sources=['src/nms.c'])
    """,
    releases=ALWAYS,
)

FFI = "torch.utils.ffi"


def imports_ffi(node: ast.Import | ast.ImportFrom) -> bool:
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return any(f"{prefix}{alias.name}.".startswith(f"{FFI}.") for alias in node.names)


def builds(code: Code) -> bool:
    return any(call.library == f"{FFI}.create_extension" for call in code.calls.values())


@rule.on(ast.Module)
def script(code: Code, _: ast.Module) -> Answer:
    if "ffi" not in code.source.text:
        return None
    imports = [
        node for node in code.source.nodes if isinstance(node, ast.Import | ast.ImportFrom) and imports_ffi(node)
    ]
    spelt_out = [node for node in code.source.all(ast.Attribute) if code.facts.name(node) == FFI]
    if not (imports or spelt_out):
        return None
    path, node = code.source.path, [*imports, *spelt_out][0]
    if not builds(code):
        # The wrapper that a build leaves under `_ext` belongs to the extension of that build.
        scripts = (other.source.path for other in code.project.files.values() if builds(other))
        if "_wrap_function" in code.source.text and any(path.is_relative_to(other.parent) for other in scripts):
            return None
        if imports and is_unused(code, imports[0]):
            return fixed(node, f"{FFI} is gone, and nothing uses this import", code.edit.delete(imports[0]))
    strings = (node.value for node in code.source.all(ast.Constant) if isinstance(node.value, str))
    clues = " ".join([path.parent.name, *(string for string in strings if " " not in string)])
    return review(node, f"{FFI} is gone, so this extension cannot be built or loaded; {way_forward(clues)}")


def is_unused(code: Code, node: ast.Import | ast.ImportFrom) -> bool:
    bound = {alias.asname or alias.name for alias in node.names}
    if getattr(node, "module", "") != FFI or "*" in bound or code.source.path.stem == "__init__":
        return False
    return not any(name.id in bound for name in code.source.all(ast.Name))
