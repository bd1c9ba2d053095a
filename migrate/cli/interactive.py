"""Step through the edits as `git add -p` does. It reads lines from stdin and writes to stderr."""

import difflib
import os
import sys
import textwrap
from collections.abc import Iterator, Sequence

import click

from migrate.cli.streams import echo
from migrate.report.text import counted, keeps_a_bug, line_of, plain
from migrate.rewrite.choices import Choice, Preview
from migrate.rewrite.rule import Rule
from migrate.sources.origin import split_lines
from migrate.system import progress

HELP = """\
y  make this edit
n  do not; it is listed as one to review
a  make this and every later edit of this rule. Likely edits and sure ones are answered apart
d  make none of them
b  go back to the previous question
e  explain the rule
q  quit: make the edits that you accepted, and no others
Nothing is written before the last answer, and nothing at all after Ctrl-C."""
MOST_PLACES = 4
COLOURS = {"+": "green", "-": "red"}


class Stepper:
    """It is called once for each pass that has new edits, and keeps the answers that were given for whole rules."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = {rule.name: rule for rule in rules}
        self._for_rule: dict[tuple[str, bool], bool] = {}
        self._has_quit = False

    def __call__(self, choices: Sequence[Choice]) -> list[bool]:
        order = sorted(range(len(choices)), key=lambda number: _urgency(choices[number]))
        with progress.paused():
            answers = self._step_through([choices[number] for number in order])
        return [answer for _, answer in sorted(zip(order, answers, strict=True))]

    def _step_through(self, choices: Sequence[Choice]) -> list[bool]:
        answers: list[bool] = []
        asked: list[int] = []
        while (at := len(answers)) < len(choices):
            choice = choices[at]
            if _kind(choice) in self._for_rule or self._has_quit:
                answers.append(self._for_rule.get(_kind(choice), False))
                continue
            left = sum(_kind(later) not in self._for_rule for later in choices[at:])
            key = self._ask(choice, f"{len(asked) + 1}/{len(asked) + left}", can_go_back=bool(asked))
            if key == "b":
                del answers[asked.pop() :]
                self._for_rule.pop(_kind(choices[len(answers)]), None)
                continue
            if key in "ad":
                self._for_rule[_kind(choice)] = key == "a"
            self._has_quit = key == "q"
            asked.append(at)
            answers.append(key in "ya")
        return answers

    def _ask(self, choice: Choice, position: str, can_go_back: bool) -> str:
        echo("\n".join(["", *self._describe(choice)]), err=True)
        keys = [key for key in "ynadbeq" if key != "b" or can_go_back]
        question = "Make this edit" if choice.is_sure else "Take the likely edit"
        while True:
            echo(click.style(f"({position}) {question} [{','.join(keys)},?]? ", fg="blue", bold=True), True, nl=False)
            line = sys.stdin.readline()
            if not line or not sys.stdin.isatty():
                echo("", err=True)
            key = (
                {"yes": "y", "no": "n", "all": "a", "quit": "q"}.get(word := line.strip().lower(), word)
                if line
                else "q"
            )
            if key == "e":
                rule = self._rules[choice.rule]
                echo(textwrap.fill(f"{rule.summary}. {rule.why}", 80), err=True)
            elif key in keys:
                return key
            else:
                echo(HELP, err=True)

    def _describe(self, choice: Choice) -> Iterator[str]:
        label = click.style("fix", fg="green") if choice.is_sure else click.style("review", fg="yellow")
        for finding in choice.findings[:MOST_PLACES]:
            where = plain(f"{os.path.relpath(finding.path)}:{line_of(finding.cell, finding.line)}:{finding.column}:")
            yield f"{click.style(where, bold=True)} {label} [{finding.rule}] {plain(finding.message)}"
            if finding.evidence:
                basis = " in the run" * finding.from_run
                yield f"    {click.style(f'evidence{basis}:', dim=True)} {plain(finding.evidence)}"
        if more := choice.findings[MOST_PLACES:]:
            yield f"and {counted(len(more), 'more place')}"
        for preview in choice.previews:
            if len(choice.previews) > 1:
                yield click.style(plain(os.path.relpath(preview.path)), bold=True)
            yield from _diff(preview)


def _kind(choice: Choice) -> tuple[str, bool]:
    return choice.rule, choice.is_sure


def _urgency(choice: Choice) -> tuple[bool, bool]:
    """What needs thought comes first."""
    return choice.is_sure, not any(map(keeps_a_bug, choice.findings))


def _diff(preview: Preview) -> Iterator[str]:
    before, after = (split_lines(text.rstrip()) for text in (preview.before, preview.after))
    for line in list(difflib.unified_diff(before, after, n=2, lineterm=""))[3:]:
        yield click.style("...", dim=True) if line.startswith("@@") else click.style(plain(line), COLOURS.get(line[0]))
