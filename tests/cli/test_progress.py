"""Each program draws when it says `tick()`, or waits to be seen, so that no test depends on the clock."""

import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress
from textwrap import dedent

import pytest

from migrate.report.columns import cut
from tests.support import REPOSITORY

ERASED = "\x1b[1A\x1b[2K"  # up to the line, and clear it
HIDE_CURSOR = "\x1b[?25l"
PRELUDE = """
import os, signal, subprocess, sys
from migrate.system import progress, progress_line
progress_line.NOTICEABLE_SECONDS = 0
def tick():
    if progress._may_draw():
        progress._line().refresh()
"""


def start(program, stderr, term="xterm"):
    argv = [sys.executable, "-c", PRELUDE + dedent(program)]
    environment = os.environ | {"TERM": term, "PYTHONUTF8": "1", "COLUMNS": ""}
    return subprocess.Popen(argv, cwd=REPOSITORY, env=environment, stdin=subprocess.PIPE, stderr=stderr)


def on_terminal(program, term="xterm", columns=80, input_ends_at=""):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    shown = b""
    with start(program, theirs, term) as child, open(ours, "rb", buffering=0) as screen, suppress(OSError):
        os.close(theirs)
        while chunk := screen.read(4096):
            shown += chunk
            if shown.count(input_ends_at.encode()) >= 3:
                child.stdin.close()
    assert child.returncode == 0, shown
    return shown.decode()


COUNTING = """
    with progress.stage("Outer"), progress.stage("Inner", total=3) as advance:
        advance()
        tick()
"""


def test_nested_stages_share_a_line_that_is_erased():
    shown = on_terminal(COUNTING)
    assert "Outer: Inner 1/3" in shown and shown.endswith(ERASED) and shown.count("\n") == 1
    assert HIDE_CURSOR not in shown


def test_nothing_in_a_pipe_on_a_dumb_terminal_or_for_quick_work():
    assert start(COUNTING, subprocess.PIPE).communicate()[1] == b""
    assert on_terminal(COUNTING, term="dumb") == ""
    assert on_terminal("progress_line.NOTICEABLE_SECONDS = 3600\nwith progress.stage('Quick'): pass") == ""


def test_it_ticks_while_a_child_is_waited_for():
    shown = on_terminal("with progress.stage('Waiting'): subprocess.run(['cat'])", input_ends_at="Waiting")
    assert shown.count("Waiting") >= 3


@pytest.mark.parametrize("event", ["raise ValueError", "signal.raise_signal(signal.SIGINT)"])
def test_the_line_is_erased_when_the_work_breaks_off(event):
    program = f"""
        try:
            with progress.stage("Working"):
                tick()
                {event}
        except BaseException:
            sys.stderr.write("after")
    """
    assert on_terminal(program).endswith(ERASED + "after")


def test_a_forked_worker_draws_nothing():
    program = """
        with progress.stage("Parent"):
            tick()
            if worker := os.fork():
                os.waitpid(worker, 0)
        if not worker:
            with progress.stage("Worker"):
                tick()
    """
    shown = on_terminal(program)
    assert "Worker" not in shown and shown.count(ERASED) == 1


def test_a_question_is_asked_on_a_clear_line():
    program = """
        with progress.stage("Working"):
            tick()
            with progress.paused():
                os.write(2, b"Sure?")
            tick()
    """
    before, after = on_terminal(program).split("Sure?")
    assert before.endswith(ERASED) and "Working" in after and after.endswith(ERASED)


def test_a_label_stays_text_and_fits():
    shown = on_terminal("with progress.stage('\\x1b[2J\\n\\udcff' + '模' * 99, total=7): tick()", columns=40)
    assert "?[2J??" + "模" * 9 + "… 0/7 (" in shown


@pytest.mark.parametrize(
    ("text", "columns", "expected"), [("abcde", 5, "abcde"), ("abcdef", 5, "ab..."), ("abc", 2, ".."), ("abc", -1, "")]
)
def test_cut(text, columns, expected):
    assert cut(text, columns) == expected
