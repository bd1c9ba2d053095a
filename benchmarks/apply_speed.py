"""Take the processor time of a cold `apply --dry-run`, of the installed peers and of parsing, in one run.

Usage: python benchmarks/apply_speed.py [--from 0.3] [--repeats 5] [--copies 10] [--no-peers] FOLDER

Give one connected project. Its copies are made one project too, by a script above them.

Only the folder's `.py` files count, and every tool works on a fresh copy of them. The tools take turns, so that a
busy moment of the machine hits them all. Memory is that of all of a command's processes, and is read on Linux only.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

FLOOR = """
import ast, sys, time, warnings
warnings.simplefilter("ignore")
start = time.process_time()
for name in sys.argv[1:]:
    try:
        with open(name, "rb") as file:
            ast.parse(file.read())
    except SyntaxError:
        pass
print(time.process_time() - start)
"""
PEERS = {"pyupgrade": ["--py311-plus"], "torchfix": ["--select=ALL"]}
OURS = [sys.executable, str(Path(__file__).resolve().parent.parent / "torch_migrate.py")]


def lay_out(folder: Path, into: Path, copies: int = 1) -> list[str]:
    shutil.rmtree(into, ignore_errors=True)
    names = []
    for number in range(copies):
        for path in sorted(folder.rglob("*.py")):
            name = Path(f"copy{number}" * (copies > 1), path.relative_to(folder))
            (into / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, into / name)
            names.append(str(name))
    if copies > 1:
        (into / "everything.py").write_text("")
    return names


def seconds(command: list[str], folder: Path) -> float:
    """Of processor time, that of worker processes included."""
    start = sum(os.times()[2:4])
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode > 1 and command[: len(OURS)] == OURS:
        sys.exit(done.stderr[-2000:])
    return sum(os.times()[2:4]) - start


def peak_megabytes(command: list[str], folder: Path) -> float:
    """In a run of its own, since looking costs time."""
    process, peak = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(OSError, IndexError):
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            maps = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in (process.pid, *children))
            peak = max(peak, sum(int(text.split("Pss:")[1].split()[0]) for text in maps))
        time.sleep(0.1)
    return peak / 1024


def measure(options: argparse.Namespace, scratch: Path) -> None:
    files = lay_out(options.folder, scratch)
    lines = {name: (scratch / name).read_bytes().count(b"\n") for name in files}
    users = sorted((name for name in files if b"import torch" in (scratch / name).read_bytes()), key=lines.__getitem__)
    typical, release = (users or files)[len(users) // 2], ["--from", options.release]
    dry_run = [*OURS, "apply", "--dry-run", *release, "."]
    commands = {
        "apply --dry-run": dry_run,
        "--help": [*OURS, "--help"],
        f"check of one file ({lines[typical]} lines)": [*OURS, "check", *release, typical],
    }
    installed = {name: shutil.which(name) for name in PEERS if options.peers}
    commands |= {name: [path, *PEERS[name], *files] for name, path in installed.items() if path}
    times: dict[str, list[float]] = {"read and ast.parse": [], **{name: [] for name in commands}}
    scaled = []
    for _ in range(options.repeats):
        for name, command in commands.items():
            lay_out(options.folder, scratch)  # pyupgrade can only write
            floor = subprocess.check_output([sys.executable, "-c", FLOOR, *files], cwd=scratch)
            times["read and ast.parse"].append(float(floor))
            times[name].append(seconds(command, scratch))
        if options.copies:
            lay_out(options.folder, scratch, options.copies)
            scaled.append(seconds(dry_run, scratch))
    print(f"{len(files)} files, {sum(lines.values()):,} lines; medians of {options.repeats}")
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    for name, taken in medians.items():
        spread = f"{min(times[name]):.2f} to {max(times[name]):.2f}"
        print(f"{name:32} {taken:6.2f} s {taken / medians['read and ast.parse']:6.1f}x   ({spread})")
    if "pyupgrade" in medians:
        print(f"apply --dry-run takes {medians['apply --dry-run'] / medians['pyupgrade']:.2f}x the time of pyupgrade")
    print(*(f"{name} is not installed\n" for name, path in installed.items() if not path), sep="", end="")
    if scaled:
        taken, memory = statistics.median(scaled), peak_megabytes(dry_run, scratch)
        print(f"{options.copies} copies: {taken:.1f} s, {taken / medians['apply --dry-run']:.1f}x one; {memory:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--from", dest="release", default="0.3", help="0.3 has the most rules")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--copies", type=int, help="also time this many copies of the code at once")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    with tempfile.TemporaryDirectory() as temporary:
        measure(parser.parse_args(), Path(temporary, "code"))
