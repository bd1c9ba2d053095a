"""The command as a process: what it imports, Ctrl-C, colour and pipes."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support import REPOSITORY

UNSURE = "import torch.nn.functional as F\ny = F.dropout(x)  # \x1b[2J\ndef first(x):\n    return x.data[0]\n"
LIST_MODULES = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
INTERRUPT_IMPORT = """
import signal, sys
sys.addaudithook(lambda event, args: event == "import" and args[0] == {!r} and signal.raise_signal(signal.SIGINT))
"""


def start(*arguments, first="", environment=(), **streams):
    program = f"{first}\nimport torch_migrate; torch_migrate.main()"
    variables = {**os.environ, "PYTHONPATH": str(REPOSITORY), "NO_COLOR": "", **dict(environment)}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([sys.executable, "-c", program, *arguments], env=variables, text=True, **streams)


def imported(*arguments):
    done = start(*arguments, first=LIST_MODULES)
    modules = set(done.stdout.splitlines()[-1].split())
    assert done.returncode in (0, 1) and "migrate.cli" in modules, done.stderr
    return modules


@pytest.mark.parametrize("name", [[], ["apply"]], ids=str)
def test_help_imports_neither_the_engine_nor_the_codemods(name):
    heavy = (
        "codemods.",
        "migrate.workflow.migration",
        "migrate.rewrite",
        "migrate.facts",
        "migrate.legacy",
        "libcst",
        "torch.",
    )
    assert [module for module in imported(*name, "--help") if module.startswith(heavy)] == []


def test_text_imports_no_other_format(project):
    project({"a.py": UNSURE})
    others = {f"migrate.report.{name}" for name in ("as_json", "sarif", "github", "alerts", "diff", "notebook_places")}
    assert imported("apply", ".", "--from", "0.3") & others == set()


def test_the_progress_line_is_not_imported_for_a_pipe(project):
    project({"a.py": UNSURE})
    assert "rich" not in imported("check", ".", "--from", "0.3")


@pytest.mark.parametrize(
    ("module", "arguments"),
    [("click", ["--help"]), ("migrate.cli.options", ["--help"]), ("migrate.workflow.migration", ["check", "."])],
)
def test_ctrl_c_during_an_import(module, arguments, project):
    done = start(*arguments, first=INTERRUPT_IMPORT.format(module))
    assert done.returncode == 130 and "Traceback" not in done.stderr


def test_a_closed_pipe_is_quiet_and_loses_no_review(project):
    project({"a.py": UNSURE, "b.py": b"'\xe9'"})
    reading, writing = os.pipe()
    os.close(reading)
    done = start("apply", ".", "--from", "0.3", "--dry-run", stdout=writing)
    os.close(writing)
    assert done.returncode == 2 and "review [scalar-subscript]" in done.stderr and "Broken" not in done.stderr


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color_on_a_terminal(no_color, project):
    project({"a.py": UNSURE})
    ours, theirs = pty.openpty()
    environment = {"NO_COLOR": no_color, "TERM": "dumb"}
    start("apply", ".", "--from", "0.3", "--dry-run", environment=environment, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):
        while chunk := screen.read(4096):
            shown += chunk
    assert (b"\x1b" in shown, b"# ?[2J" in shown) == (not no_color, True)


def test_what_the_encoding_of_stdout_lacks_is_escaped(project):
    project({"模.py": UNSURE})
    done = start("check", ".", "--from", "0.3", environment={"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr) == (1, "")
    assert "\\u6a21.py:4:12: review" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_lack_of_memory_is_not_taken_for_deep_nesting(project):
    project({"a.py": "import torch\n" + "x = [1, 2, 3]\n" * 140_000})
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (300 << 20,) * 2)"
    done = start("check", ".", "--from", "0.3", first=limit)
    assert (done.returncode, done.stderr) == (2, "Error: out of memory\n")
