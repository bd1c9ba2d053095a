"""The registry of differences between the libraries of 2018 and today's.

It imports nothing else of ours, and itself relatively, since the legacy runtime loads it under another name.
"""

from .catalogue import entries, libraries_by_module
from .entry import (
    Behaviour,
    ChangedDefault,
    Deprecated,
    Entry,
    Inlined,
    Library,
    MovedArguments,
    Removed,
    Renamed,
    RenamedKeyword,
    RenamedMethod,
    Replaced,
    ReportedBehaviour,
    StandIn,
    TensorKeyword,
)
from .helper_text import helper_text
from .old_names import came_later
from .table import Row, account, open_rows

__all__ = [
    "Behaviour", "ChangedDefault", "Deprecated", "Entry", "Inlined", "Library", "MovedArguments", "Removed", "Renamed",
    "RenamedKeyword", "RenamedMethod", "Replaced", "ReportedBehaviour", "Row", "StandIn", "TensorKeyword", "account",
    "came_later", "entries", "helper_text", "libraries_by_module", "open_rows",
]  # fmt: skip
