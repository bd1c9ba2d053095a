"""A NumPy array of one element counted as a number, whatever its rank."""

import sys
from typing import Any

import numpy as np

from .. import project
from ..runtime.slots import replace_conversion
from ..tracing.recorder import relied


def _accept_any_rank(name: str) -> None:
    modern = getattr(np.ndarray, name)

    def convert(array: Any) -> Any:
        if array.ndim and array.size == 1 and project.is_calling(sys._getframe(1)):
            relied("array-number", "an array of one element counted as a number, and raises today; use item()")
            array = np.asarray(array).reshape(())
        return modern(array)

    replace_conversion(np.ndarray, name, convert)


_accept_any_rank("__float__")
_accept_any_rank("__int__")
