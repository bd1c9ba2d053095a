"""What a method of confinement gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from migrate.harness.workspace import Workspace


class Unavailable(Exception):
    """This method cannot be used here."""


@dataclass(frozen=True)
class Launcher:
    """`prefix` goes before the program's command line, and `before_exec` runs in its process."""

    prefix: Sequence[str] = ()
    before_exec: Callable[[], None] | None = None
    has_layer: bool = False  # a write outside the workspace seems to work


Method = Callable[[Workspace, Path, Path], Launcher]  # the workspace, the layer and the project
