"""Find the project's files of weights that today's `torch.load` cannot read."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status
from migrate.sources import checkpoints, discover

RULE = "torch-load"
SUFFIXES = (".pt", ".pth", ".tar", ".ckpt", ".chkpt", ".checkpoint", ".model", ".pkl", ".t7", ".torch", ".th", ".bin")
# Data sets lie in projects too, so the search is bounded.
MOST_FOLDERS, MOST_ENTRIES, MOST_OPENED, MOST_NAMED = 500, 2000, 100, 5


def in_need_of_converting(folders: Sequence[Path], excludes: discover.Ignores) -> Iterator[Finding]:
    """One note for each, up to a few."""
    files = (path for path in _candidates(folders) if not discover.is_excluded(path, excludes))
    needy = [(path, held) for path in itertools.islice(files, MOST_OPENED) if (held := _obstacles(path))]
    for number, (path, held) in enumerate(needy[:MOST_NAMED], 1):
        message = (
            f"{path.name} holds {' and '.join(held)}, so today's torch.load needs it through `torch-migrate convert`"
        )
        if number == MOST_NAMED < len(needy):
            message += f"; so do {len(needy) - MOST_NAMED} more files"
        yield Finding(path, 1, 1, RULE, Status.NOTE, message)


def _obstacles(path: Path) -> list[str]:
    try:
        return [] if checkpoints.converted_name(path).exists() else checkpoints.obstacles(path)
    except OSError:
        return []


def _candidates(folders: Sequence[Path]) -> Iterator[Path]:
    """The shallowest first. What git ignores is searched too, since weights usually are."""
    queue = list(folders)
    for folder in itertools.islice(queue, MOST_FOLDERS):  # it grows on the way
        try:
            with os.scandir(folder) as listing:
                entries = sorted(itertools.islice(listing, MOST_ENTRIES), key=lambda entry: entry.name)
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    is_wanted = len(queue) < MOST_FOLDERS and entry.name not in discover.NEVER_ENTERED
                    queue += [Path(entry)] if is_wanted and not discover.is_environment(Path(entry)) else []
                elif entry.name.endswith(SUFFIXES) and entry.is_file():
                    yield Path(entry)
        except OSError:
            continue
