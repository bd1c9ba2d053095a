# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="var-annotated"
"""Call back when chosen lines of the project run, and stop tracing once none is wanted any more."""

import dis
import sys
import threading


class Lines(object):
    def __init__(self, journal):
        self.journal = journal
        self._wanted = {}  # by path, then by line: callbacks
        self._lines_of = {}  # those still wanted, by path and code

    def watch(self, lines, callback):
        """`callback(path, line)` runs before the line. It may return a function to run after the line."""
        for path, numbers in lines.items():
            for number in numbers:
                self._wanted.setdefault(path, {}).setdefault(number, []).append(callback)

    def forget(self, path, line, callback):
        callbacks = self._wanted.get(path, {}).get(line, [])
        if callback in callbacks:
            callbacks.remove(callback)
            if not callbacks:
                del self._wanted[path][line]

    def start(self):
        if self._wanted:
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)

    def _on_call(self, frame, event, argument):
        code = frame.f_code
        path = self.journal.project_path(code.co_filename)
        if path is None:
            return None
        if not any(self._wanted.values()):
            sys.settrace(None)
            return None
        key = path, code  # equal functions of two files have equal code
        if key not in self._lines_of:
            self._lines_of[key] = {line for _, line in dis.findlinestarts(code)}
        wanted = self._wanted.get(path, {})
        lines = self._lines_of[key] = [line for line in self._lines_of[key] if line in wanted]
        return self._follow(path, wanted) if lines else None

    def _follow(self, path, wanted):
        afterwards = []

        def on_line(frame, event, argument):
            while afterwards:
                afterwards.pop()()
            if event == "line" and frame.f_lineno in wanted:
                results = [callback(path, frame.f_lineno) for callback in list(wanted[frame.f_lineno])]
                afterwards.extend(result for result in results if result)
            return on_line

        return on_line
