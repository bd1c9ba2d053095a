"""What a verdict leaves out, in words."""

from collections.abc import Iterator

from migrate.harness.verdict import Result, Scope, Verdict, some

_SHOWN = 5


def scope_lines(scope: Scope) -> Iterator[str]:
    if scope.identical:
        yield "The code of the two sides is identical, so this says nothing about any edit. Is --before the old code?"
    if scope.statements:
        share = f"{scope.executed:,} of {scope.statements:,} ({100 * scope.executed // scope.statements}%)"
        yield f"Statements executed in the files that use torch: {share}"
    files = [f"{file.name} ({file.reason})" for file in scope.files_not_compared]
    lists = {
        "Functions that did not run": scope.functions_not_run,
        "Undecided places that did not run": scope.undecided,
        "Files not compared": files,
        "Today's version on both sides": scope.same_libraries,
        "Ties, which today's kernel broke on both sides and the old one may have broken otherwise": scope.ties,
    }
    yield from (f"{title}: {some(items, _SHOWN)}" for title, items in lists.items() if items)


def limits(verdict: Verdict) -> str:
    """What must not be missed by someone who reads only the last line."""
    scope, count = verdict.scope, len(verdict.scope.files_not_compared)
    possible = {
        "the code of the two sides is identical": scope.identical,
        f"{count} written file{' was' if count == 1 else 's were'} not compared": count,
        "the run met ties": scope.ties,
    }
    found = [text for text, applies in possible.items() if applies]
    return f"; {', and '.join(found)}" if found and verdict.result is Result.EQUIVALENT else ""
