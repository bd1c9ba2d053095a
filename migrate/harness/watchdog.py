"""A process that outlives the tool for a moment, to stop its runs and remove their folders even after `kill -9`.

It makes the folders and prints their paths. Each line on its stdin is the process group now running, or empty.
"""

import contextlib
import json
import os
import signal
import sys
import tempfile

import psutil

WORKSPACE_PREFIX = "torch-migrate-run-"
MARK = "TORCH_MIGRATE_ISOLATED"  # a run's processes have its temporary folder in this variable


def kill_marked(temporary: str) -> None:
    """Those that left the run's process group, as a daemon does."""
    processes = psutil.process_iter(["environ"])
    for process in [process for process in processes if (process.info["environ"] or {}).get(MARK) == temporary]:
        with contextlib.suppress(psutil.Error):
            process.kill()


def main(parent: str) -> None:
    parent = os.path.realpath(parent)
    with (
        tempfile.TemporaryDirectory(prefix=WORKSPACE_PREFIX, dir=parent, ignore_cleanup_errors=True) as top,
        tempfile.TemporaryDirectory(prefix="tm", dir=parent, ignore_cleanup_errors=True) as temporary,
    ):
        print(json.dumps([top, temporary]), flush=True)
        group = "".join(sys.stdin.readlines()[-1:]).strip()
        if group:
            with contextlib.suppress(OSError):
                os.killpg(int(group), signal.SIGKILL)
        kill_marked(temporary)


if __name__ == "__main__":
    main(sys.argv[1])
