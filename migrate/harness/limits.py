"""How far a run may go."""

import os
from dataclasses import dataclass, replace
from enum import Flag, auto

from migrate.errors import UserError

UNCONFINED = "TORCH_MIGRATE_UNCONFINED"


class Cut(Flag):
    """How `--quick` shortens a program. One that fails is tried again without the last two, one at a time."""

    TRAINING = auto()
    EVALUATION = auto()
    TO_LAST_ROUND = auto()  # go on with the last epoch, and not with the next
    ALL = TRAINING | EVALUATION | TO_LAST_ROUND


@dataclass(frozen=True)
class Limits:
    max_steps: int | None = None
    timeout: float | None = None
    cut: Cut | None = None
    unconfined: bool = False

    @property
    def is_confined(self) -> bool:
        return not self.unconfined and os.environ.get(UNCONFINED) != "1"

    def without(self, cut: Cut) -> "Limits":
        return replace(self, cut=self.cut and self.cut & ~cut)

    def __post_init__(self) -> None:
        if self.max_steps is not None and self.max_steps < 1:
            raise UserError(f"the step limit must be at least 1, not {self.max_steps}")
        if self.timeout is not None and not self.timeout > 0:
            raise UserError(f"the timeout must be a positive number of seconds, not {self.timeout}")
