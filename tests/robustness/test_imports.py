"""Who may import what."""

import ast
import importlib.util

from tests.support import REPOSITORY

INTERFACE = {
    "migrate.differences",
    "migrate.facts",
    "migrate.rewrite",
    "migrate.rewrite.operation",
    "migrate.rewrite.python2",
    "migrate.rewrite.usage",
}


def imports_under(folder):
    """Each file with each module that it imports, at any depth."""
    for path in sorted((REPOSITORY / folder).rglob("*.py")):
        file = path.relative_to(REPOSITORY)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file.as_posix(), alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                name = "." * node.level + (node.module or "")
                yield file.as_posix(), importlib.util.resolve_name(name, ".".join(file.parent.parts))


def importers(package, *folders):
    found = (pair for folder in folders for pair in imports_under(folder))
    return {(file, module) for file, module in found if module.partition(".")[0] == package}


def test_codemods_import_only_the_rule_interface_and_the_facts():
    beyond = {(file, module) for file, module in importers("migrate", "codemods") if module not in INTERFACE}
    beyond = {(file, module) for file, module in beyond if not module.startswith("migrate.differences.libraries.")}
    assert {(file.rpartition("/")[0], module) for file, module in beyond} == {("codemods/native", "migrate.native")}


def test_the_registry_imports_nothing_else_of_ours():
    assert {module.split(".")[1] for _, module in importers("migrate", "migrate/differences")} == {"differences"}


def test_only_the_command_line_imports_codemods():
    assert {file.rpartition("/")[0] for file, _ in importers("codemods", "migrate")} == {"migrate/cli"}


def test_only_the_runtime_and_the_probe_import_torch():
    files = {file for file, _ in importers("torch", "migrate", "codemods")}
    files -= {file for file in files if file.startswith("migrate/differences/helpers/")}
    assert files and not {file for file in files if not file.startswith(("migrate/legacy/", "migrate/harness/probe/"))}
