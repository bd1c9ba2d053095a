"""Print the parts of a report, each to its stream. A format's code is imported only when it is asked for."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from codemods import all_rules
from migrate.cli.streams import echo, without_workflow_commands
from migrate.report import text
from migrate.report.command_line import CommandLine
from migrate.report.next_step import Situation, next_step
from migrate.report.summary import summary
from migrate.workflow.migration import Migration

if TYPE_CHECKING:
    from migrate.harness.verdict import Verdict


@dataclass
class Printer:
    migration: Migration
    output_format: str
    written: bool
    err: bool  # whether the text for people goes to stderr
    _said_anything: bool = False

    def diff(self) -> None:
        from migrate.report.diff import unified_diff

        terminal = sys.stdout.isatty()
        colour = terminal and click.get_current_context().color is not False
        echo(unified_diff(self.migration, colour, terminal), nl=False)

    def details(self, every_fix: bool, undecided: bool = False) -> None:
        self._say(text.details(self.migration, self.written, every_fix, undecided))

    def verdict(self, verdict: Verdict) -> None:
        from migrate.report.verdict_text import verdict_text

        self._say([verdict_text(verdict)])

    def summary(self, verdict: Verdict | None = None) -> None:
        typed = CommandLine.of(click.get_current_context())
        at_keyboard = sys.stdin is not None and sys.stdin.isatty()
        step = next_step(Situation(self.migration, typed, self.written, verdict, at_keyboard))
        self._say(summary(self.migration, all_rules(), self.written, verdict, step))

    def document(self, verdict: Verdict | None = None, with_diff: bool = False) -> None:
        """The report for programs, if the format is one of theirs."""
        if self.output_format == "json":
            from migrate.report.as_json import as_json

            echo(as_json(self.migration, with_diff, verdict))
        elif self.output_format == "sarif":
            from migrate.report.sarif import as_sarif

            echo(as_sarif(self.migration, all_rules(), self.written, verdict))
        elif self.output_format == "github":
            from migrate.report.github import workflow_commands

            echo("".join(workflow_commands(self.migration, self.written, verdict)).encode(), nl=False)

    def _say(self, lines: Iterable[str]) -> None:
        if paragraph := "\n".join(lines):
            if self.output_format == "github":
                paragraph = without_workflow_commands(click.unstyle(paragraph))
            echo("\n" * self._said_anything + paragraph, err=self.err)
            self._said_anything = True
