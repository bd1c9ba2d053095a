"""A run that had no room for its records or its files proves nothing about the program."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

from migrate.errors import UserError
from migrate.harness import records
from migrate.harness.outcome import Outcome

_LEAST_FREE = 2**20
_ERRORS = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def check(folder: Path, outcome: Outcome) -> None:
    if cause := _shortage(folder, outcome):
        raise UserError(
            f"a run could not write to the temporary folder {tempfile.gettempdir()}: {cause}. Nothing was compared."
            " Set TMPDIR to a place with more space, or shorten the run with --max-steps or --quick"
        )


def _shortage(folder: Path, outcome: Outcome) -> str | None:
    """NumPy and torch word a short write in their own ways, and a program can swallow the error."""
    import resource  # Windows has none, and has been refused by now

    limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    if limit != resource.RLIM_INFINITY and any(path.lstat().st_size >= limit for path in folder.iterdir()):
        return f"files may not grow past {limit:,} bytes"
    if shutil.disk_usage(folder).free < _LEAST_FREE:
        return "the disk is full"
    errors = [*records.facts(folder).get("probe-failed", ()), outcome.error]
    return next((text.lower() for text in _ERRORS if any(text in error for error in errors)), None)
