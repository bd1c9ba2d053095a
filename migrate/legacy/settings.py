"""What a run is asked to do, and how that reaches other processes."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..release import Release

ENVIRONMENT_VARIABLE = "TORCH_MIGRATE_LEGACY"
ALLOWED_VARIABLE = "TORCH_MIGRATE_ALLOW"  # the further classes that a checkpoint may hold


@dataclass(frozen=True)
class Settings:
    """`root` holds the code that gets old semantics. `device` is "cpu", "simulated", "cuda", or `None` for as written.

    `probe` is a Python file that each process runs once, just before torch is given old semantics.
    Whatever it patches in torch therefore sits below the old rules and sees what they really do.
    """

    root: Path
    release: Release
    device: str | None = None
    trace: Path | None = None
    probe: Path | None = None

    def encode(self) -> str:
        """Paths become absolute, since the program may change directory."""
        paths = [path and str(path.resolve()) for path in (self.root, self.trace, self.probe)]
        return json.dumps([self.release.value, self.device, *paths])

    @classmethod
    def decode(cls, text: str) -> "Settings":
        release, device, root, trace, probe = json.loads(text)
        return cls(Path(root), Release(release), device, trace and Path(trace), probe and Path(probe))
