"""Count the wrong ports that `verify` lets pass, and the right ones at which it raises an alarm.

Usage: python -m benchmarks.verify_mutants [--mutants 200] [--tidied 50] [--seed 0]

The right ports are those of `tests/harness/test_ports.py`, and what `apply` makes of the programs in `fixtures/cases`.
Whether a variant changes a result is judged without `verify`: it and its port are run on plain torch from one seed, and
their output and final weights are compared. Variants that crash are left out, as they are easy to catch.
"""

import argparse
import ast
import contextlib
import difflib
import io
import itertools
import multiprocessing
import os
import random
import re
import runpy
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import torch

from benchmarks import mutating
from migrate.harness import process
from migrate.harness.limits import UNCONFINED
from migrate.harness.verification import verify
from migrate.release import SPELLINGS
from migrate.report.verdict_text import verdict_text
from tests.harness import test_ports
from tests.harness.conftest import ForkedPython
from tests.support import FIXTURES, Migrated

NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?|nan|inf")
TIMES = re.compile(r"(?i)(time|data|took|ms/batch) +[\d.e-]+|[\d-]+ \d\d:[\d:.,]+")
CHANGED, SAME = 1e-2, 1e-5  # relative errors; what lies between them is neither a mutant nor harmless
SECONDS = 60
TRAINING_SHARE = 6  # as many turns as a training program gets for each of a small case


class Port(NamedTuple):
    name: str
    era: str
    old: str
    new: str


def right_ports() -> Iterator[Port]:
    for name, (old, *_) in test_ports.PORTS.items():
        yield Port(name, "0.3", test_ports.IMPORTS + old, test_ports.IMPORTS + test_ports.right_port(name))
    for path in sorted(FIXTURES.glob("cases/*/*/main.py")):
        era, old = path.parts[-3], path.read_text()
        yield Port(f"{era}/{path.parent.name}", era, old, Migrated({"main.py": old}, era).text)


def _observe(text: str, folder: str) -> list[np.ndarray]:
    os.chdir(folder)
    sys.path.insert(0, str(FIXTURES))
    sys.argv, sys.stderr = ["main.py"], io.StringIO()
    torch.Tensor.cuda = torch.nn.Module.cuda = lambda self, *args, **kwargs: self
    random.seed(0), np.random.seed(0), torch.manual_seed(0)
    np.random.bit_generator.randbits = random.Random(0).getrandbits  # for a `RandomState()` with no seed
    Path("main.py").write_text(text)
    with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings(action="ignore"):
        values = runpy.run_path("main.py", run_name="__main__").values()
    layers = (value for value in values if isinstance(value, torch.nn.Module))
    weights = [each.detach().double().view(-1).numpy() for layer in layers for each in layer.parameters()]
    lines = (line for line in TIMES.sub("", output.getvalue()).splitlines() if "(" not in line[:4])
    return [np.array(numbers, float) for line in lines if (numbers := NUMBER.findall(line))] + weights


def results(text: str) -> list[np.ndarray] | None:
    """None if it crashes."""
    forks = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder, forks.Pool(1) as pool, contextlib.suppress(Exception):
        return pool.apply_async(_observe, (text, folder)).get(SECONDS)
    return None


def error(one: list[np.ndarray], other: list[np.ndarray]) -> float:
    if [each.shape for each in one] != [each.shape for each in other]:
        return np.inf
    pairs = (np.nan_to_num(pair, nan=1e30) for pair in zip(one, other, strict=True))
    return max((np.linalg.norm(a - b) / max(np.linalg.norm(a), 1e-3) for a, b in pairs if a.size), default=0.0)


def verdict_on(port: Port, text: str) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as folder:
        for side, content in (("before", port.old), ("after", text)):
            Path(folder, side).mkdir()
            Path(folder, side, "main.py").write_text(content)
        verdict = verify(
            Path(folder, "before"), Path(folder, "after"), SPELLINGS[port.era], ["python main.py"], devices=["cpu"]
        )
    return verdict.exit_code, verdict_text(verdict)


def in_turns(ports: list[Port], are_wrong: bool, choose: random.Random) -> Iterator[tuple[Port, str]]:
    turns = []
    for port in ports:
        wrong = itertools.chain(mutating.undone_edits(port.old, port.new), mutating.slips(port.new))
        variants = list(wrong if are_wrong else mutating.tidyings(port.new))
        choose.shuffle(variants)
        share = TRAINING_SHARE if port.name in test_ports.PORTS else 1
        turns += [((at + choose.random()) / share, port, text) for at, text in enumerate(variants)]
    return ((port, text) for _, port, text in sorted(turns))


def count(ports: list[Port], wanted: int, are_wrong: bool, choose: random.Random) -> Counter[int]:
    exits: Counter[int] = Counter()
    references: dict[Port, list[np.ndarray] | None] = {}
    for port, text in in_turns(ports, are_wrong, choose):
        if port not in references:  # a port that leaves a review to a person may not be right yet
            is_right = port.name in test_ports.PORTS or verdict_on(port, port.new)[0] == 0
            references[port] = results(port.new) if is_right else None
        if (reference := references[port]) is None or (found := results(text)) is None:
            continue
        if error(reference, found) > CHANGED if are_wrong else error(reference, found) < SAME:
            status, report = verdict_on(port, text)
            exits[status] += 1
            if status != are_wrong:
                lines = (ast.unparse(ast.parse(each)).splitlines() for each in (port.new, text))
                print(port.name, *difflib.unified_diff(*lines, n=0, lineterm=""), report, sep="\n", flush=True)
        if exits.total() == wanted:
            break
    return exits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("--mutants", 200), ("--tidied", 50), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    os.environ |= {UNCONFINED: "1", "PYTHONPATH": str(FIXTURES)}
    process.subprocess = SimpleNamespace(Popen=ForkedPython)  # as in the tests, so that torch is imported once
    torch.set_num_threads(1)
    torch.optim.SGD([torch.zeros(1)], 0.1)  # the first optimiser imports much, which each fork would do again
    ports, choose = list(right_ports()), random.Random(options.seed)
    for title, wanted, are_wrong in (("tidied ports", options.tidied, False), ("mutants", options.mutants, True)):
        exits = count(ports, wanted, are_wrong, choose) if wanted else Counter()
        print(
            f"{exits.total()} {title}: {exits[0]} equivalent, {exits[1]} different, {exits[2]} not compared", flush=True
        )


if __name__ == "__main__":
    main()
