"""Time and memory of old code under `torch-migrate run`, against its port on plain torch.

Run `python benchmarks/legacy_speed.py`. Each figure is the fastest of several alternating runs, on one thread.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from migrate.legacy import Settings, command
from migrate.release import SPELLINGS

ROUNDS = 3
LIMITS = {"conv net step": 1.3, "tiny operations": 5.0}
MOST_GROWTH_MB = 5
PROGRAM = """
import json, resource, sys, time
import torch, torch.nn as nn, torch.nn.functional as F
from torch.autograd import Variable

class Net(nn.Module):
    def __init__(self):
        super(Net, self).__init__()
        self.conv1, self.conv2 = nn.Conv2d(1, 10, 5), nn.Conv2d(10, 20, 5)
        self.fc1, self.fc2 = nn.Linear(320, 50), nn.Linear(50, 10)

    def forward(self, x):
        x = F.relu(F.max_pool2d(self.conv1(x), 2))
        x = F.relu(F.max_pool2d(self.conv2(x), 2))
        x = F.dropout(F.relu(self.fc1(x.view(-1, 320))), training=self.training)
        return F.log_softmax(self.fc2(x), dim=1)

net = Net()
optimizer = torch.optim.SGD(net.parameters(), lr=0.01, momentum=0.5)

def step(batch):
    optimizer.zero_grad()
    loss = F.nll_loss(net({wrap}(torch.randn(batch, 1, 28, 28))), {wrap}(torch.zeros(batch).long()))
    loss.backward()
    optimizer.step()
    return loss{loss_value}

x, y = torch.rand(8), torch.rand(8)

def tiny():
    z = (x * 2 + y).abs()
    z[0] = 1
    return z[z > 0.5].sum(){number} + z.view(2, 4)[1, 2]{number}

def fastest(work, repeats):
    times = []
    for _ in range(10):
        start = time.process_time()
        for _ in range(repeats):
            work()
        times.append((time.process_time() - start) / repeats)
    return min(times)

if sys.argv[1] == "time":
    print(json.dumps({{"conv net step": fastest(lambda: step(32), 10), "tiny operations": fastest(tiny, 500)}}))
else:
    peaks = []
    for steps in (1000, 10000):
        for _ in range(steps):
            step(1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peaks.append(peak / (2**20 if sys.platform == "darwin" else 2**10))
    print(json.dumps(peaks))
"""
SPELLED = {
    "0.3": {"wrap": "Variable", "loss_value": ".data[0]", "number": ""},
    "0.4": {"wrap": "", "loss_value": ".item()", "number": ".item()"},
    "ported": {"wrap": "", "loss_value": ".item()", "number": ".item()"},
}


def measure(folder: Path, side: str, what: str) -> str:
    (folder / "main.py").write_text(PROGRAM.format(**SPELLED[side]))
    arguments = ["main.py", what]
    argv = [sys.executable, *arguments] if side == "ported" else command(Settings(folder, SPELLINGS[side]), arguments)
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.run(argv, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> int:
    within_limits = True
    with tempfile.TemporaryDirectory() as scratch:
        rounds = [{side: json.loads(measure(Path(scratch), side, "time")) for side in SPELLED} for _ in range(ROUNDS)]
        for era in ("0.3", "0.4"):
            for name, limit in LIMITS.items():
                old, ported = (min(times[side][name] for times in rounds) for side in (era, "ported"))
                print(f"{era} {name}: {old * 1e6:.0f} us against {ported * 1e6:.0f} us, {old / ported:.2f}x")
                within_limits &= old / ported <= limit
            before, after = json.loads(measure(Path(scratch), era, "memory"))
            print(f"{era} peak memory: {before:.1f} MB after 1,000 steps, {after:.1f} MB after 10,000 more")
            within_limits &= after - before <= MOST_GROWTH_MB
    return 0 if within_limits else 1


if __name__ == "__main__":
    sys.exit(main())
