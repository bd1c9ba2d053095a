"""How far apart two numbers may be and still count as the same."""

import math
from dataclasses import dataclass

from migrate.errors import UserError

# (rtol, atol), coarsest first. A double has often been a float earlier, so its bound is not much tighter.
_BY_DTYPE = {
    "bfloat16": (2e-2, 1e-3),
    "float16": (5e-3, 1e-4),
    "float32": (1e-4, 1e-5),
    "complex64": (1e-4, 1e-5),
    "number": (1e-4, 1e-5),  # a Python float, or printed text
    "float64": (1e-6, 1e-7),
    "complex128": (1e-6, 1e-7),
}


@dataclass(frozen=True)
class Tolerance:
    """`None` means the default for the dtype. Integers are always compared exactly."""

    rtol: float | None = None
    atol: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not (math.isfinite(value) and value >= 0):
                raise UserError(f"{name} must be a finite number that is not negative, not {value}")

    def bounds(self, *dtypes: str) -> tuple[float, float]:
        coarsest = next((bounds for dtype, bounds in _BY_DTYPE.items() if dtype in dtypes), None)
        if coarsest is None:
            return 0.0, 0.0
        return coarsest[0] if self.rtol is None else self.rtol, coarsest[1] if self.atol is None else self.atol
