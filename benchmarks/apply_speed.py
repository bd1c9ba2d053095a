"""Time a cold `apply --dry-run` against reading and parsing the same files, in one run.

Usage: python benchmarks/apply_speed.py RELEASE FOLDER...
"""

import ast
import subprocess
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path


def main(release: str, folders: list[Path]) -> None:
    warnings.simplefilter("ignore")
    files = [path for folder in folders for path in folder.rglob("*.py")]
    start = time.perf_counter()
    for path in files:
        with suppress(SyntaxError):
            ast.parse(path.read_bytes())
    floor = time.perf_counter() - start

    start = time.perf_counter()
    command = [sys.executable, "-m", "torch_migrate", "apply", "--dry-run", "--from", release, *map(str, folders)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    taken = time.perf_counter() - start

    lines = sum(path.read_bytes().count(b"\n") for path in files)
    print(done.stderr.splitlines()[-1])
    print(f"{len(files)} files, {lines} lines: parse {floor:.2f} s, apply {taken:.2f} s, {taken / floor:.0f}x")


if __name__ == "__main__":
    main(sys.argv[1], [Path(name) for name in sys.argv[2:]])
