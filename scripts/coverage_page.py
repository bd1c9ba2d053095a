"""The text of docs/coverage.md."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator

from migrate.differences import Library, account, libraries_by_module

OUTCOMES = ("rewritten", "reported", "without effect", "left")
INTRODUCTION = """# What is covered

This page is generated from the registry of differences, by `python -m docs.generate`.

`scripts/compare_libraries.py` compared the public names, signatures and defaults of each library of 2018 with today's.
Every missing name and every changed argument is a row of a table in `migrate/differences/tables/`, and has one outcome:

| Outcome | Meaning |
|---|---|
| Rewritten | `apply` has an edit, and `run` has the old behaviour |
| Reported | Its first use in a project is a review. `run` uses today's library for it |
| Without effect | The results are the same |
| Left | It is a method or an attribute, and the source seldom shows what class an object has. A use gets no finding |

A comparison of signatures cannot see a function that takes the same arguments and computes something else. Those
changes are known only where the sections below list them, and for torch's operations in
[the catalogue](torch-catalogue.md). A test holds each listed example to the result recorded on the old library, both
under `run` and after `apply`. The few that are marked † were checked against the old source instead. For any other
library, `apply` says once that it does not know it.

| Library | Changed names and arguments | Rewritten | Reported | Without effect | Left |
|---|---|---|---|---|---|"""


def coverage_page() -> str:
    libraries = sorted(libraries_by_module().items(), key=lambda pair: pair[1].name.lower())
    rows = [_counts(module, library) for module, library in libraries if library.compared]
    sections = [paragraph for _, library in libraries for paragraph in _section(library)]
    return "\n\n".join(["\n".join([INTRODUCTION, *rows]), *sections]) + "\n"


def _counts(module: str, library: Library) -> str:
    counts = Counter(claim.outcome for claim in account(module).values())
    cells = [f"{library.name} {library.old_version}", counts.total(), *(counts[outcome] for outcome in OUTCOMES)]
    return f"| {' | '.join(map(str, cells))} |"


def _section(library: Library) -> Iterator[str]:
    yield f"## {library.name} {library.old_version}"
    groups = defaultdict(list)
    for entry in library.entries:
        name = entry.key if " " in entry.key else f"`{entry.key}`"
        groups[entry.rule, entry.outcome].append(
            name + " †" * (not entry.is_recorded) + " (with a run)" * entry.needs_run
        )
    for (rule, outcome), names in sorted(groups.items()):
        text = f"**{outcome.capitalize()} by [{rule}](rules.md#{rule}):** {'; '.join(names)}."
        yield textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False)
