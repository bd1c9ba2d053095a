"""torch's names, signatures and base classes. What its operations compute is in `fixtures/catalogue`."""

from ...entry import Library
from . import arguments, classes, internals, names, operations, rows

LIBRARY = Library(
    "PyTorch",
    "torch",
    "0.3.1",
    (*names.ENTRIES, *internals.ENTRIES, *arguments.ENTRIES, *classes.ENTRIES, *operations.ENTRIES),
    compared=rows.MODULES,
    rewritten_by=rows.REWRITTEN_BY,
    reported_by=rows.REPORTED_BY,
    without_effect=rows.WITHOUT_EFFECT,
)
