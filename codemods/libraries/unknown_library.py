import ast
import sys

from codemods.importing import library_imports
from migrate.differences import libraries_by_module
from migrate.rewrite import Answer, Code, Project, Rule, note
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "unknown-library",
    "Name the libraries of which the tool knows little or nothing",
    why="""Their changes since 2018 are neither rewritten nor restored by `run`. Both sides of `verify` use today's
    version, so a change in one of them cancels out, unless `--before-python` names the old environment.""",
    before="""
        def read(path):
            import cv2
            return cv2.imread(path)
    """,
)

# These compute no result.
HARMLESS = {"six", "future", "past", "setuptools", "distutils", "pytest", "nose", "mock", "tqdm", "pdb", "ipdb", "cffi"}
ONLY_SHOW = {"matplotlib", "pylab", "seaborn", "graphviz", "visdom", "progress", "progressbar", "termcolor", "colorama"}
Import = ast.Import | ast.ImportFrom


def unknown_imports(project: Project) -> dict[str, Import]:
    """The first import of each."""
    known = {*HARMLESS, *sys.stdlib_module_names}
    known |= ONLY_SHOW - ({"matplotlib", "pylab"} if any(project.calls("imread", "imsave")) else set())
    for library in libraries_by_module().values():
        known |= {name.partition(".")[0] for name in (library.package, *library.compared)}
    found: dict[str, Import] = {}
    for code in project.files.values():
        statements: list[Import] = [*code.source.all(ast.Import), *code.source.all(ast.ImportFrom)]
        for node in statements:
            packages = {dotted.partition(".")[0] for dotted in library_imports(code, node).values()} - known
            if packages and not is_guarded(code.source, node):
                found = dict.fromkeys(packages, node) | found
    return found


@rule.on(ast.Import, ast.ImportFrom)
def unknown(code: Code, node: Import) -> Answer:
    found = code.project.survey(unknown_imports)
    if not found or found[min(found)] is not node:
        return None
    return note(node, f"this project uses {', '.join(sorted(found))}; what changed there is not rewritten or checked")
