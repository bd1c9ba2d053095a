"""A difference that is yet to be judged: it may be noise, a clock or rounding."""

from dataclasses import dataclass

from migrate.harness.verdict import Difference


@dataclass(frozen=True)
class Divergence:
    """`sequence` orders divergences within the first run. `may_be_drift`: rounding could have grown into this."""

    sequence: float
    difference: Difference
    may_be_drift: bool = False
    may_be_clock: bool = False
