"""The user's `--run` command, taken apart so that it can start on any interpreter."""

import os
import re
import shlex
from dataclasses import dataclass

from migrate.errors import UserError

_FORMS = "`python script.py ...`, `python -m module ...`, `pytest ...` or `notebook.ipynb`"
_PYTHON = re.compile(r"python[\d.]*(\.exe)?")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_WORD = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+""")  # with its quotes
_TILDE = re.compile(r"^([A-Za-z_]\w*=)?(~[\w.-]*)(?=/|$)")
_SHELL_OPERATORS = frozenset({"&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1", "&>"})
_PLAIN_OPTIONS = frozenset({"-u", "-B", "-O", "-OO", "-s", "-b"})


@dataclass(frozen=True)
class Command:
    text: str
    variables: tuple[tuple[str, str], ...]
    options: tuple[str, ...]  # the interpreter's own
    arguments: tuple[str, ...]  # `(script, ...)` or `("-m", module, ...)`

    @property
    def script(self) -> str | None:
        return None if self.arguments[0] == "-m" else self.arguments[0]

    @property
    def is_pytest(self) -> bool:
        return self.arguments[:2] == ("-m", "pytest")


def parse(text: str) -> Command:
    try:
        words = shlex.split(_WORD.sub(_with_home, text))
    except ValueError as error:
        raise UserError(f"cannot read the command `{text}`: {str(error).lower()}") from None
    if operator := next((word for word in words if word in _SHELL_OPERATORS), None):
        raise UserError(f"`{text}` uses `{operator}`, but no shell runs it; give each command its own --run")
    variables = []
    while words and _ASSIGNMENT.match(words[0]):
        name, _, value = words.pop(0).partition("=")
        variables.append((name, value))
    if notebook := _notebook(words):
        return Command(text, tuple(variables), (), (notebook,))
    program = os.path.basename(words.pop(0)) if words else ""
    if program in ("pytest", "py.test"):
        return Command(text, tuple(variables), (), ("-m", "pytest", *words))
    if not _PYTHON.fullmatch(program):
        raise UserError(f"cannot run `{text}`: the command must be {_FORMS}")
    options = []
    while words and words[0].startswith("-") and words[0] != "-m":
        option = words.pop(0)
        if option in ("-W", "-X") and words:
            options += [option, words.pop(0)]
        elif option in _PLAIN_OPTIONS or option.startswith(("-W", "-X")):
            options.append(option)
        elif option.startswith("-m"):
            words[:0] = ["-m", option[2:]]
        else:
            raise UserError(f"cannot run `{text}`: Python's {option} is not supported; use {_FORMS}")
    if words in ([], ["-m"]):
        raise UserError(f"`{text}` names no program; use {_FORMS}")
    return Command(text, tuple(variables), tuple(options), tuple(words))


def _with_home(word: re.Match[str]) -> str:
    """As in a shell: a `~` that is not quoted, at the start of a word or of a variable's value."""
    return _TILDE.sub(lambda found: (found[1] or "") + shlex.quote(os.path.expanduser(found[2])), word[0])


def _notebook(words: list[str]) -> str | None:
    """A notebook alone, or as Jupyter is told to run it. Its cells run without a kernel either way."""
    notebooks = [word for word in words if word.endswith(".ipynb")]
    runs_it = words[:2] == ["jupyter", "execute"] or (words[:2] == ["jupyter", "nbconvert"] and "--execute" in words)
    return notebooks[0] if len(notebooks) == 1 and (runs_it or len(words) == 1) else None
