"""The temporary folders of a command's runs. They and the runs end with the tool, however it ends."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from migrate.errors import UserError
from migrate.harness import watchdog


@dataclass(frozen=True)
class Workspace:
    """A run may write to `folder`, and to `temporary`, whose path is short enough for sockets. Not to `canary`."""

    folder: Path
    temporary: Path
    canary: Path
    _watchdog: IO[bytes]

    @property
    def writable(self) -> tuple[Path, Path]:
        return self.folder, self.temporary

    @contextlib.contextmanager
    def watching(self, group: int) -> Iterator[None]:
        """If the tool dies meanwhile, this process group is killed."""
        self._watchdog.write(b"%d\n" % group)
        try:
            yield
        finally:
            self._watchdog.write(b"\n")


@contextlib.contextmanager
def workspace() -> Iterator[Workspace]:
    if os.name != "posix":
        raise UserError("running a command in isolation needs Linux or macOS; on Windows, use WSL")
    argv = [sys.executable, "-P", watchdog.__file__, tempfile.gettempdir()]
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, bufsize=0, stdin=pipe, stdout=pipe, start_new_session=True) as process:
        assert process.stdin and process.stdout
        if not (answer := process.stdout.readline()):
            raise UserError(f"cannot make a temporary folder in {tempfile.gettempdir()}")
        top, temporary = map(Path, json.loads(answer))
        (top / "runs").mkdir()
        yield Workspace(top / "runs", temporary, top / "canary", process.stdin)
