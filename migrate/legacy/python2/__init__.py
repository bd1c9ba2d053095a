"""Python 2's behaviour, for the files that had it."""

from .changes import plan
from .survey import dialect_of, is_known_python_3

__all__ = ["dialect_of", "is_known_python_3", "plan"]
