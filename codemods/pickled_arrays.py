"""Tell an `.npy` file of Python objects from one of numbers. Shared by several codemods."""

from migrate.rewrite import CallSite, Code
from migrate.rewrite.usage import uses


def holds_objects(code: Code, load: CallSite) -> bool:
    """`np.load(path).item()` is how a saved dict is read back."""
    if load.keyword("allow_pickle", "encoding"):
        return True
    return any(code.call_on(use, "item", "tolist") for use in uses(code, load.node))
