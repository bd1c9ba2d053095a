"""Tell an `.npy` file of Python objects from one of numbers. Shared by several codemods."""

import ast

from migrate.rewrite import CallSite, Code
from migrate.rewrite.usage import uses


def holds_objects(code: Code, load: CallSite) -> bool:
    """`np.load(path).item()` is how a saved dict is read back."""
    if load.keyword("allow_pickle", "encoding"):
        return True
    arrays = uses(code, load.node)
    entries = (code.parent(archive) for archive in arrays)
    arrays += [
        entry for entry in entries if isinstance(entry, ast.Subscript) and isinstance(code.of(entry.slice).const, str)
    ]
    return any(code.call_on(array, "item", "tolist") for array in arrays)
