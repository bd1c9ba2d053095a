import ast

from codemods.provenance import Family, comes_from
from codemods.stand_ins import calling
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, fixed

rule = Rule(
    "h5py",
    "Read and open HDF5 files as h5py 2 did",
    why="""`dataset.value` is gone, and text is read as bytes today. A file that was opened with no mode could be written,
    and was made if it was missing. Today it is opened for reading.""",
    before="""
        import h5py
        def read(path): return h5py.File(path, 'r')['x'].value
    """,
    after="""
        import h5py
        def read(path): return h5py.File(path, 'r')['x'][()]
    """,
)

WRITERS = ("create_dataset", "create_group", "require_dataset", "require_group")
FILES = Family({"h5py.File"}, {"get", "attrs", *WRITERS})


def reads_text(code: Code, node: ast.expr) -> bool:
    seen = code.facts.details(node, rule.name)
    return any("bytes" in detail for detail in seen) and code.facts.always_relied(node, rule.name)


@rule.on(ast.Attribute, named=["value"])
def value(code: Code, node: ast.Attribute) -> Answer:
    if not isinstance(node.ctx, ast.Load):
        return None
    if not code.facts.always_relied(node, rule.name) and not comes_from(code, node.value, FILES):
        return None
    template = "{it}.asstr()[()]" if reads_text(code, node) else "{it}[()]"
    return fixed(node, "a dataset has no value today", code.edit.replace(node, template, it=node.value))


@rule.on_relied(ast.Subscript)
def text(code: Code, node: ast.Subscript) -> Answer:
    if not reads_text(code, node):
        return None
    return fixed(node, "text is read as bytes today", code.edit.append(node.value, ".asstr()"))


def writes(project: Project) -> bool:
    """Whether anything may be written to an HDF5 file."""
    files = [code for code in project.files.values() if "h5py" in code.source.text]
    stores = (
        (code, node) for code in files for node in code.source.all(ast.Subscript) if type(node.ctx) is not ast.Load
    )
    return any(project.calls(*WRITERS)) or any(comes_from(code, node.value, FILES) for code, node in stores)


@rule.on_call("File")
def mode(code: Code, call: CallSite) -> Answer:
    if not call.is_from("h5py") or call.arg(1, "mode") or call.is_opaque:
        return None
    if not code.relied(call.node, rule.name) and not code.project.survey(writes):
        return None
    edit = calling(code, call.node.func, "h5py.open_or_create_hdf5")
    return fixed(call.node, "with no mode, a file is only read today", edit).either_way()
