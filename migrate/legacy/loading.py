"""Compile the project's source, wherever Python or pytest would have. No bytecode is read or written."""

import ast
import builtins
import contextlib
import hashlib
import importlib.abc
import importlib.machinery
import importlib.util
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..sources import notebook, syntax
from ..sources.origin import Dialect
from ..sources.source import Source, Unreadable
from . import notebooks, project, python2, rewriting
from .tracing import instrument, recorder

_PYTEST_REWRITER = "_pytest.assertion.rewrite"
_before_project_code: Callable[[], None]


def load(filename: str, rewrite_asserts: Callable[[ast.Module, bytes], None] | None = None) -> CodeType:
    """The one place where a project file becomes code."""
    _before_project_code()
    source = Path(filename).read_bytes()
    tree, as_python_2 = _parse(filename, source)
    path = project.relative_path(filename)
    if project.settings.trace and path:
        file = recorder.open_file(path, hashlib.sha256(source).hexdigest())
        recorder.register_statements(filename, file, tree)
        instrument.instrument(tree, file)
    if as_python_2:
        as_python_2()
    if rewrite_asserts:
        rewrite_asserts(tree, source)
    code: CodeType = rewriting.compile_tree(tree, filename, "exec")
    return code


def _parse(filename: str, raw: bytes) -> tuple[ast.Module, Callable[[], None] | None]:
    """The tree that `apply` sees, so that a trace's positions fit it, and what gives it Python 2's behaviour."""
    path = Path(filename).resolve()
    if path.suffix != notebook.SUFFIX and python2.is_known_python_3(path):
        with contextlib.suppress(SyntaxError):
            return syntax.parse(importlib.util.decode_source(raw), filename), None
    try:
        source = Source.of(path, raw)
    except Unreadable as error:
        if path.suffix == notebook.SUFFIX:
            raise SyntaxError(f"{filename}: {error}") from None
        return syntax.parse(importlib.util.decode_source(raw), filename), None  # Python words this better
    source.dialect = python2.dialect_of(source)
    as_python_2 = None if source.dialect is Dialect.PYTHON_3 else python2.plan(source)
    if path.suffix == notebook.SUFFIX:
        notebooks.prepare(source, filename)
    return source.tree, as_python_2


def install(before_project_code: Callable[[], None]) -> None:
    global _before_project_code
    _before_project_code = before_project_code
    setattr(builtins, rewriting.HOOKS, rewriting)
    if project.settings.trace:
        setattr(builtins, instrument.HOOKS, recorder)
        recorder.start()
    _hook_source_loader()
    _hook_run_path()
    sys.meta_path.insert(0, _PytestWatcher())


def _hook_source_loader() -> None:
    """Patching the loader, not adding a finder, also covers modules that are loaded by path."""
    loader: Any = importlib.machinery.SourceFileLoader
    modern = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        return load(self.path) if project.relative_path(self.path) else modern(self, name)

    loader.get_code = get_code


def _hook_run_path() -> None:
    """A spawned worker reads the main script through `runpy.run_path`."""
    module: Any = runpy
    modern = module._get_code_from_file

    def get_code_from_file(*arguments: str) -> Any:
        filename = str(arguments[-1])
        if not project.relative_path(filename):
            return modern(*arguments)
        return (load(filename), filename) if len(arguments) == 2 else load(filename)  # the form changed in 3.12

    module._get_code_from_file = get_code_from_file


class _PytestWatcher(importlib.abc.MetaPathFinder):
    """pytest compiles and caches test modules itself, so its loader is patched once it has been imported."""

    patched = False

    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> None:
        rewriter: Any = sys.modules.get(_PYTEST_REWRITER)
        if not hasattr(rewriter, "AssertionRewritingHook") or self.patched:
            return
        self.patched = True
        modern = rewriter.AssertionRewritingHook.exec_module

        def exec_module(hook: Any, module: Any) -> None:
            filename = module.__spec__.origin
            if not project.relative_path(filename):
                modern(hook, module)
                return
            code = load(filename, lambda tree, source: rewriter.rewrite_asserts(tree, source, filename, hook.config))
            exec(code, vars(module))

        rewriter.AssertionRewritingHook.exec_module = exec_module
