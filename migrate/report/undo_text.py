"""What `undo` did, for people."""

from collections.abc import Iterator

from migrate.report.text import counted, plain
from migrate.workflow.undoing import Undone


def undo_lines(undone: Undone, written: bool) -> Iterator[str]:
    reversal = undone.reversal
    restored = {change.path for change in reversal.changes}
    for path in (path for path in undone.merged if path in restored):
        yield plain(f"{reversal.shown(path)}: your later edits are kept")
    for path, reason in undone.left.items():
        yield plain(f"{reversal.shown(path)}: left as it is, because {reason}")
    for problem in reversal.problems:
        yield plain(f"{reversal.shown(problem.path)}: error {problem.message}")
    left = f"; left {len(undone.left)}" * bool(undone.left)
    yield f"{'Brought' if written else 'Would bring'} back {counted(len(restored), 'file')}{left}."
