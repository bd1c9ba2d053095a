"""How long `verify` takes on a small conv net, against running both sides plainly.

python benchmarks/verify_overhead.py [--steps 200] [--repeats 3]
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OLD = """\
import torch
import torch.nn.functional as F
from torch import nn
from torch.autograd import Variable

net = nn.Sequential(
    nn.Conv2d(1, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2),
    nn.Conv2d(16, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout(0.2),
)
net[1].weight.data.uniform_(), net[5].weight.data.uniform_()
head = nn.Linear(800, 10)
optimiser = torch.optim.{optimiser}
for step in range({steps}):
    x, y = Variable(torch.randn(32, 1, 28, 28)), Variable(torch.LongTensor(32).random_(10))
    optimiser.zero_grad()
    loss = F.cross_entropy(head(net(x).view(32, -1)), y)
    loss.backward()
    optimiser.step()
    print(step, loss.data[0])
"""
PARAMETERS = "list(net.parameters()) + list(head.parameters())"
OPTIMISERS = {"SGD": f"SGD({PARAMETERS}, 0.01, 0.9)", "Adam": f"Adam({PARAMETERS})"}
TOOL = [sys.executable, str(Path(__file__).resolve().parent.parent / "torch_migrate.py")]


def seconds(*commands: tuple[list[str], Path]) -> tuple[float, float]:
    """Wall time, and processor time, which other work on the machine disturbs less."""
    start, used = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    for argv, folder in commands:
        subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    now = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, now.ru_utime + now.ru_stime - used.ru_utime - used.ru_stime


def measure(name: str, steps: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        old, new = Path(scratch, "old"), Path(scratch, "new")
        source = OLD.format(optimiser=OPTIMISERS[name], steps=steps)
        for folder, text in ((old, source), (new, source.replace("loss.data[0]", "loss.item()"))):
            folder.mkdir()
            (folder / "train.py").write_text(text)
        both = ([*TOOL, "run", "--from", "0.3", "train.py"], old), ([sys.executable, "train.py"], new)
        verify = [*TOOL, "verify", "--before", str(old), "--from", "0.3", "--device", "cpu", "--run", "python train.py"]
        rounds = [(seconds(*both), seconds((verify, new))) for _ in range(repeats)]
    for clock, label in enumerate(("wall", "processor")):
        plain, verified = (statistics.median(times[side][clock] for times in rounds) for side in (0, 1))
        print(f"{name}, {steps} steps, {label}: plain {plain:.1f} s, verify {verified:.1f} s, {verified / plain:.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for optimiser in OPTIMISERS:
        measure(optimiser, options.steps, options.repeats)
