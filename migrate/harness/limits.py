"""How far a run may go."""

import os
from dataclasses import dataclass
from enum import StrEnum

from migrate.errors import UserError

UNCONFINED = "TORCH_MIGRATE_UNCONFINED"


class Cut(StrEnum):
    """The loops that `--quick` cuts to a few rounds."""

    ALL = "all"
    TRAINING = "training"  # for a program that fails when its evaluation sees only a part of the data


@dataclass(frozen=True)
class Limits:
    max_steps: int | None = None
    timeout: float | None = None
    cut: Cut | None = None
    unconfined: bool = False

    @property
    def is_confined(self) -> bool:
        return not self.unconfined and os.environ.get(UNCONFINED) != "1"

    def __post_init__(self) -> None:
        if self.max_steps is not None and self.max_steps < 1:
            raise UserError(f"the step limit must be at least 1, not {self.max_steps}")
        if self.timeout is not None and not self.timeout > 0:
            raise UserError(f"the timeout must be a positive number of seconds, not {self.timeout}")
