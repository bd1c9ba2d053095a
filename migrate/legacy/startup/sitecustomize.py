"""Carries old semantics into the Python processes that a program starts. It is found through PYTHONPATH."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(__file__)


def join_the_run():  # type: ignore[no-untyped-def]  # any Python that the program starts must parse this file
    boot = importlib.import_module("_torch_migrate_boot")
    script = sys.argv[0]
    if os.path.basename(script) == os.path.basename(str(boot.__file__)):
        return
    boot.load("legacy.launch").join()
    if os.path.isfile(script) and boot.load("legacy.project").relative_path(script):
        # Python compiles its main script where no import hook can see it.
        options = sys.orig_argv[1 : -len(sys.argv)]
        os.execv(sys.executable, [sys.executable, *options, str(boot.__file__), boot.JOIN, *sys.argv])


def run_hidden_sitecustomize():  # type: ignore[no-untyped-def]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


run_hidden_sitecustomize()  # type: ignore[no-untyped-call]
if "TORCH_MIGRATE_LEGACY" in os.environ and sys.version_info >= (3, 11) and importlib.util.find_spec("torch"):
    join_the_run()  # type: ignore[no-untyped-call]
