"""Describe the rules: on a terminal, and as the manual's rule reference."""

import textwrap
from collections.abc import Iterator

import click

from migrate.differences.upstream import links
from migrate.rewrite import Rule

# What the tool itself reports under a rule's name.
OWN_FINDINGS = (
    Rule(
        "source-version",
        "The release that the code was written for is unclear",
        "Most edits depend on the release, and none of those was looked for. Name it with --from.",
        "",
    ),
    Rule(
        "invalid-syntax",
        "Code that could not be parsed was left as it is",
        "Nothing in it was checked. Mend it, or exclude it if it never ran.",
        "",
    ),
    Rule(
        "skipped-source",
        "Source files were not read",
        """Git ignores them, or they lie in a virtual environment or behind a link. Name one as a path to migrate it.
        If the project imports one, that is a review until it is named or excluded. So is a notebook's cell that is a
        program of its own, as under %%writefile.""",
        "",
    ),
    Rule(
        "result-fails",
        "The migrated code fails where the old code ran",
        """`apply --run` runs its result on plain torch. This is the line at which it failed, with the error and the
        rule that is most likely involved.""",
        "",
    ),
    Rule(
        "missing-import",
        "The migrated code imports a name that the installed libraries lack",
        """`apply --run` tries each import that no run reached. One that fails is a review. Libraries that are not
        installed at all are named in a note.""",
        "",
    ),
    Rule(
        "merge-conflict",
        "A new edit could not be merged with your own",
        """A later `apply` migrates the original anew and merges the result with what you have changed since. Where
        that fails the file is left as it is. Make the edit by hand, or silence this.""",
        "",
    ),
    Rule(
        "missing-original",
        "What an earlier migration rested on is not here",
        """Other rules can be applied only to the originals, with the traces that were used before. Fetch git's whole
        history, or give the earlier commands to --run again.""",
        "",
    ),
    Rule(
        "hard-link",
        "A file that was a hard link is now a file of its own",
        "Files are replaced whole, so the other names of this one still have the old code.",
        "",
    ),
    Rule(
        "internal-error",
        "torch-migrate failed on this code",
        "It was not checked, so read it for what changed in PyTorch, or compare a run with `torch-migrate verify`.",
        "",
    ),
)


def applies_to(rule: Rule) -> str:
    if None in rule.releases:
        releases = "any version"
    else:
        names = [release.value for release in rule.releases if release]
        releases = ", ".join(names).replace("0.3.1", "0.3").replace("0.4.0, 0.4.1", "0.4")
    releases += "".join(f"; part of {whole}" for whole in rule.part_of)
    choice = "; only with --select" * rule.opt_in + "; not with --minimal" * rule.modernises
    return releases + "; found by --run" * rule.needs_run + choice


def listing(areas: dict[str, list[Rule]]) -> Iterator[str]:
    width = max(len(rule.name) for rules in areas.values() for rule in rules)
    for area, rules in areas.items():
        yield click.style(area, bold=True)
        yield from (f"  {rule.name:{width}}  {rule.summary}" + " (opt-in)" * rule.opt_in for rule in rules)


def explanation(rule: Rule) -> Iterator[str]:
    yield click.style(f"{rule.name}: {rule.summary}", bold=True)
    yield f"Applies to: {applies_to(rule)}\n"
    yield textwrap.fill(rule.why, 100)
    upstream = [("Upstream", "\n".join(found))] if (found := links(rule.name)) else []
    for title, example in (*_examples(rule), *upstream):
        yield f"\n{click.style(title, bold=True)}\n{textwrap.indent(example, '    ')}"


def markdown(areas: dict[str, list[Rule]]) -> str:
    """The whole of docs/rules.md."""
    return "\n".join(_sections(areas))


def _sections(areas: dict[str, list[Rule]]) -> Iterator[str]:
    yield "# Rules\n\nGenerated from the rules by `python -m docs.generate`. `torch-migrate explain NAME` shows one."
    yield "The examples take `np`, `torch`, `nn`, `F` and `Variable` as imported, and leave out the helpers that they call.\n"
    for area, rules in areas.items():
        yield f"## {area.capitalize()}\n"
        for rule in rules:
            yield f"### {rule.name}\n\n{rule.summary}. Applies to: {applies_to(rule)}.\n\n{textwrap.fill(rule.why, 110)}\n"
            yield fenced_examples(rule)
            if found := links(rule.name):
                yield "Upstream: " + ",\n".join(f"<{link}>" for link in found) + "\n"


def fenced_examples(rule: Rule) -> str:
    mark = "#" if rule.language == "python" else "//"
    examples = "\n\n".join(f"{mark} {title}\n{example}" for title, example in _examples(rule))
    return f"```{rule.language}\n{examples}\n```\n"


def _examples(rule: Rule) -> list[tuple[str, str]]:
    return (
        [("Before", rule.before), ("After", rule.after)] if rule.after else [("Reported, not rewritten", rule.before)]
    )
