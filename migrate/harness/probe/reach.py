# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="var-annotated"
"""Note each line of the project when it first runs, so that one can tell which of two failed runs got further."""

import dis
import json
import os
import sys
import threading

from .patching import after_import
from .paths import ProjectPaths


class Reach(object):
    def __init__(self, root, log):
        self._paths = ProjectPaths(root)
        self._log = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._unseen = {}  # lines, by code

    def install(self):
        for name in ("torch", "torch._dynamo", "torchvision"):
            after_import(name, lambda module: None)  # keeps the tracer out of a slow import
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def _on_call(self, frame, event, argument):
        code = frame.f_code
        if self._paths[code.co_filename] is None:
            return None
        key = code.co_filename, code
        if key not in self._unseen:
            self._unseen[key] = {line for _, line in dis.findlinestarts(code) if line}
            if code.co_name != "<module>" and len(self._unseen[key]) > 1:
                self._unseen[key].discard(code.co_firstlineno)
        unseen, path = self._unseen[key], self._paths[code.co_filename]

        def on_line(frame, event, argument):
            if event == "line" and frame.f_lineno in unseen:
                unseen.discard(frame.f_lineno)
                os.write(self._log, json.dumps([path, frame.f_lineno]).encode("ascii") + b"\n")
            return on_line

        return on_line if unseen else None
