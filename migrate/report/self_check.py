"""What the legacy runtime's check of itself found, for people."""

from migrate.legacy.self_check import SelfCheck

_SHOWN = 10


def self_check_lines(check: SelfCheck | None) -> list[str]:
    if check is None:
        return []
    start = f"torch {check.torch} has not been tested with this tool"
    if check.error:
        return [f"{start}, and the legacy runtime could not be checked on it: {check.error}"]
    if not check.deviations:
        return [f"{start}; on it the legacy runtime gives all {check.snippets:,} recorded results"]
    lines = [
        f"{start}, and on it {len(check.deviations):,} of {check.snippets:,} recorded snippets differ from the old release."
        " Where your program does the same, the old code is not imitated, and a port can be wrong unnoticed:"
    ]
    for each in check.deviations[:_SHOWN]:
        lines += [f"  {'; '.join(each.code.splitlines())}", f"    was {each.recorded}", f"    is  {each.now}"]
    rest = len(check.deviations[_SHOWN:])
    return lines + [f"  and {rest:,} more, which `verify --format json` lists"] * bool(rest)


def reservation(check: SelfCheck | None) -> str:
    """To follow a verdict."""
    if check is None or check.is_clean:
        return ""
    if check.error:
        return f", but the legacy runtime is unchecked on torch {check.torch}"
    return f", but torch {check.torch} changed {len(check.deviations):,} of the recorded results on both sides"
