# mypy: allow-untyped-defs, allow-untyped-calls
"""What `sitecustomize` calls in every Python process of a run."""

import json
import os
import sys

from .links import Writes
from .patching import after_import
from .paths import is_within
from .steps import Steps

_HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def start():
    with open(os.path.join(_HOME, "settings.json")) as file:
        settings = json.load(file)
    _run_hidden_sitecustomize()
    sys.path[:] = [_redirect(entry, settings) for entry in sys.path]
    own = [settings["workspace"], settings["temporary"]]
    writes = Writes(settings["sandbox"], own, os.path.join(settings["folder"], "outside"))
    writes.install()
    after_import("torch", writes.watch_torch)
    after_import("sqlite3", writes.watch_sqlite)
    steps = Steps(settings["folder"], settings["max_steps"])
    after_import("torch", steps.install)
    if settings["cut"]:
        from .quick import Quick

        Quick(settings, steps).install()
    if settings["follow_lines"]:
        from .reach import Reach

        Reach(settings["root"], os.path.join(settings["folder"], "lines")).install()
    if settings["observe"]:
        from . import observing

        observing.start(settings, steps)


def _redirect(entry, settings):
    """An editable install puts the real project on the path."""
    path = os.path.realpath(entry)
    ours = is_within(path, settings["workspace"])
    for project in settings["projects"]:
        inner_installation = is_within(path, sys.prefix) and not is_within(project, sys.prefix)
        if entry and is_within(path, project) and not (ours or inner_installation or "site-packages" in path):
            return str(os.path.normpath(os.path.join(settings["root"], os.path.relpath(path, project))))
    return entry


def _run_hidden_sitecustomize():
    entries = [os.path.abspath(entry) for entry in sys.path]
    for entry in entries[entries.index(_HOME) + 1 :]:
        path = os.path.join(entry, "sitecustomize.py")
        if entry != _HOME and os.path.isfile(path):
            with open(path, "rb") as file:
                exec(compile(file.read(), path, "exec"), {"__name__": "sitecustomize", "__file__": path})
            return
