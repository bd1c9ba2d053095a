"""Paths as strings, since Python 2.7 has no pathlib."""

import os


def is_within(path, folder):
    # type: (str, str) -> bool
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
