"""Paths as strings, since Python 2.7 has no pathlib."""

import os


def is_within(path, folder):
    # type: (str, str) -> bool
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class ProjectPaths(dict):  # type: ignore[type-arg]
    """By the file name of some code: its path within the project, or `None` for a library."""

    def __init__(self, root):
        # type: (str) -> None
        self.root = root

    def __missing__(self, filename):
        # type: (str) -> str | None
        path = os.path.abspath(filename)
        inside = is_within(path, self.root) and not filename.startswith("<") and os.path.isfile(path)
        relative = os.path.relpath(path, self.root) if inside else ""
        found = self[filename] = relative if inside and "site-packages" not in relative else None
        return found
