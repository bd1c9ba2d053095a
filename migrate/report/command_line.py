"""A command line of ours that can be varied, and printed for a shell."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import click
from click.core import ParameterSource


@dataclass(frozen=True)
class CommandLine:
    command: str
    paths: Sequence[str] = ()
    options: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a flag has no values
    folder: str | None = None  # to run it in, if not the current one

    @classmethod
    def of(cls, context: click.Context) -> Self:
        """What the user typed, with each option under its first name."""
        options = {}
        for option in context.command.params:
            name = option.name or ""
            if isinstance(option, click.Option) and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
                given = context.params[name]
                values = () if option.is_flag else given if option.multiple else [given]
                options[option.opts[0]] = [str(value) for value in values]
        return cls(context.command.name or "", [str(path) for path in context.params["paths"]], options)

    def plus(self, option: str, *values: str) -> Self:
        return replace(self, options={**self.options, option: values})

    def without(self, *options: str) -> Self:
        return replace(self, options={name: values for name, values in self.options.items() if name not in options})

    def only(self, *options: str) -> Self:
        return self.without(*self.options.keys() - options)

    def __str__(self) -> str:
        words = ["torch-migrate", self.command, *map(as_operand, self.paths)]
        for option, values in self.options.items():
            words += [word for value in values for word in (option, value)] or [option]
        move = f"cd {quoted(as_operand(self.folder))} && " if self.folder else ""
        return move + " ".join(map(quoted, words))


def as_operand(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def quoted(word: str) -> str:
    """Control characters are spelt out, since the terminal would obey them before a shell saw the quotes."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(c if c.isprintable() and c not in "\\'!" else _octal(c) for c in word) + "'"


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
