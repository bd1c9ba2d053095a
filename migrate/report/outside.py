"""Tell which paths outside its scratch copy a program tried to write."""

from collections.abc import Iterator, Sequence

MOST_NAMED = 8


def outside_lines(paths: Sequence[str], is_confined: bool) -> Iterator[str]:
    if paths:
        fate = "Your files there are unchanged" if is_confined else "It was not confined, so these may have changed"
        yield f"The program tried to write outside the folder that it ran in. {fate}:"
        yield from (f"    {path}" for path in paths[:MOST_NAMED])
    if paths[MOST_NAMED:]:
        yield f"    and {len(paths) - MOST_NAMED} more"
