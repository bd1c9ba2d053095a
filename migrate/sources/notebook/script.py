"""A notebook as a program for plain Python."""

import re

from .document import BOUNDARY, NotANotebook, Notebook

# A kernel starts in the notebook's folder, and has `display`.
PREAMBLE = "import os as _os, sys as _sys; _os.chdir(_sys.path[0]); display = print"


def as_script(raw: bytes) -> bytes:
    """It has the lines of the text that is analysed. Where the notebook cannot run, it exits and says why."""
    try:
        document = Notebook(raw)
    except NotANotebook as error:
        return _exit(f"not a valid notebook: {error}")
    for place, cause in document.unparsed:
        return _exit(f"SyntaxError in cell {place.cell}, line {place.line}: {cause}")
    if document.converted_lines:
        return _exit(f"SyntaxError in cell {document.place(document.converted_lines[0], 1).cell}: it is Python 2")
    code = re.sub(r"(?m)^from __future__ import (?:\([\w, ]+\)|[\w, ]+)", "pass", document.text.removeprefix(BOUNDARY))
    return (PREAMBLE + code).encode(errors="replace")


def code_of(raw: bytes) -> bytes:
    """The text that is analysed, whose lines a run's locations count."""
    try:
        return Notebook(raw).text.encode(errors="replace")
    except NotANotebook:
        return b""


def _exit(message: str) -> bytes:
    return f"raise SystemExit({message!a})".encode()
