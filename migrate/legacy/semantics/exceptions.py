"""Errors that were of another class, which decides the `except` that catches them."""

from typing import Any

from ..runtime.operations import rule
from ..runtime.switches import Function
from ..tracing.recorder import relied

_WERE_RUNTIME_ERRORS = ("Dimension out of range", "Expected reduction dim", "expected a non-empty list of Tensors")


@rule("size", "max", "min", "sum", "mean", "squeeze", "unsqueeze", "transpose", "cat", "gather", "sort", "topk")
def runtime_error(modern: Function, *args: Any, **kwargs: Any) -> Any:
    try:
        return modern(*args, **kwargs)
    except (IndexError, ValueError) as error:
        if any(text in str(error) for text in _WERE_RUNTIME_ERRORS):
            relied("error-class", f"this raised RuntimeError, and raises {type(error).__name__} today")
            raise RuntimeError(str(error)) from None
        raise
