import ast
import re

from codemods.importing import rewrite_import, spelled
from migrate.rewrite import ALWAYS, Answer, Code, Edit, Project, Rule, Source, Span, end_of_last_line, fixed, review
from migrate.rewrite.python2 import MODULES, Dialect, is_guarded, links, siblings, takes_names_of_sibling

rule = Rule(
    "python2-imports",
    "Import renamed modules, and a package's own modules, as Python 3 does",
    why="""`cPickle`, `Queue`, `StringIO` and others have new names. Inside a package, Python 2 looked beside the file
    first, so `import utils` becomes `from . import utils`. A file that also runs outside its package gets both.""",
    before="import cPickle as pickle",
    after="import pickle",
    releases=ALWAYS,
    language="python2",
)

DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.Try)


def is_renamed(code: Code, module: str | None) -> bool:
    if module not in MODULES or (module == "commands" and code.source.dialect is not Dialect.PYTHON_2):
        return False
    return not any(module in (source.path.stem, source.path.parent.name) for source in code.project.files)


@rule.on(ast.Import)
def renamed_module(code: Code, node: ast.Import) -> Answer:
    if not any(is_renamed(code, alias.name) for alias in node.names) or is_guarded(code.source, node):
        return None
    # The old name stays bound, since other files may take it from this one.
    return [
        fixed(
            alias,
            f"{alias.name} is {new} in Python 3",
            code.edit.replace(alias, spelled(new, alias.asname or alias.name)),
        )
        for alias in node.names
        if is_renamed(code, alias.name) and (new := MODULES[alias.name])
    ]


@rule.on(ast.ImportFrom)
def from_renamed_module(code: Code, node: ast.ImportFrom) -> Answer:
    if node.level or not is_renamed(code, old := node.module or "") or is_guarded(code.source, node):
        return None
    start = module_start(code, node)
    edit = Edit(code.source, Span(start, start + len(old)), (MODULES[old],))
    return fixed(node, f"{old} is {MODULES[old]} in Python 3", edit)


def module_start(code: Code, node: ast.ImportFrom) -> int:
    span = code.source.span(node)
    return span.start + len(re.split(rb"(?<=[\s\\])(?=\w)", code.source.data[span.start : span.end])[0])


def how_files_are_loaded(project: Project) -> tuple[set[Source], set[Source]]:
    """The files that are imported as part of their package, and those that run outside it."""
    graph = links(list(project.files))
    imported = {link.imported for link in graph}
    inside = {link.imported for link in graph if not link.by_bare_name}
    inside |= {source for source in project.files if source.path.stem == "__init__"}
    outside = {source for source in project.files if is_script(source, source in imported or source in inside)}
    # Nothing is seen to import these, so either can be true.
    unseen = set(project.files) - imported - inside - outside
    inside, outside = inside | unseen, outside | unseen
    for group in (inside, outside):
        while new := {link.imported for link in graph if link.by_bare_name and link.importer in group} - group:
            group |= new
    return inside, {source for source in outside if source.path.stem != "__init__"}


def is_script(source: Source, is_imported: bool) -> bool:
    if any(isinstance(node, ast.If) and "__main__" in ast.unparse(node.test) for node in source.tree.body):
        return True
    does_something = (not isinstance(node, DEFINITIONS) and not is_docstring(node) for node in source.tree.body)
    return not is_imported and any(does_something)


def is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@rule.on(ast.Import, ast.ImportFrom)
def implicit_relative(code: Code, node: ast.Import | ast.ImportFrom) -> Answer:
    source = code.source
    is_relative = isinstance(node, ast.ImportFrom) and node.level
    if source.dialect is Dialect.PYTHON_3 or is_relative or source.has_future("absolute_import"):
        return None
    modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
    beside = siblings(source, [module.partition(".")[0] for module in modules])
    if not beside or is_guarded(source, node):
        return None
    inside, outside = code.project.survey(how_files_are_loaded)
    if source not in inside or (source.dialect is Dialect.EITHER and not takes_names_of_sibling(source, node)):
        return None
    message = f"Python 2 found {beside[0]} beside this file, and Python 3 does not look there"
    if source in outside:
        margin, style = code.edit.style.margin(node), code.edit.style
        if margin is None or end_of_last_line(source, node) is None:
            return review(node, f"{message}; write it as a relative import")
        lines = "".join(f"    {statement}\n" for statement in relative(node, beside))
        head = style.block(f"if __package__:\n{lines}else:\n", margin).lstrip() + margin + style.indent
        return fixed(node, message, Edit(source, source.span(node), (head, source.span(node))))
    if isinstance(node, ast.ImportFrom):
        start = module_start(code, node)
        return fixed(node, message, Edit(source, Span(start, start), (".",)))
    return fixed(node, message, rewrite_import(code, node, relative(node, beside)))


def relative(node: ast.Import | ast.ImportFrom, beside: list[str]) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        return [ast.unparse(ast.ImportFrom(node.module, node.names, 1))]
    statements = []
    for alias in node.names:
        top, (package, _, name) = alias.name.partition(".")[0], alias.name.rpartition(".")
        if top not in beside:
            statements.append(f"import {ast.unparse(alias)}")
        elif package and not alias.asname:  # it loads the inner module, and binds the outer
            statements += [f"from .{package} import {name} as _{name}", f"from . import {top}"]
        else:
            statements.append(f"from .{package} import {spelled(name, alias.asname or name)}")
    return statements
