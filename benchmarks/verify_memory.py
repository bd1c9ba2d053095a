"""Peak memory of `verify` and of the runs it starts, for few steps and for many.

python benchmarks/verify_memory.py [STEPS ...]
"""

import multiprocessing
import resource
import sys
import tempfile
from pathlib import Path

from migrate.harness.verification import verify
from migrate.release import Release

PROGRAM = """\
import torch
net = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.Dropout(), torch.nn.Linear(64, 1))
optimiser = torch.optim.SGD(net.parameters(), 0.01)
for step in range({steps}):
    optimiser.zero_grad()
    loss = net(torch.randn(16, 32)).pow(2).mean()
    loss.backward()
    optimiser.step()
    print(step, loss.item())
"""


def measure(steps: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.py").write_text(PROGRAM.format(steps=steps))
        verdict = verify(Path(folder), Path(folder), Release.V0_4_1, ["python train.py"], devices=["cpu"])
    unit = 2**20 if sys.platform == "darwin" else 2**10
    own, runs = (resource.getrusage(who).ru_maxrss / unit for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(f"{steps} steps: {verdict.result}, verify {own:.0f} MiB, its largest run {runs:.0f} MiB")


if __name__ == "__main__":
    for count in sys.argv[1:] or ("100", "10000"):
        fresh = multiprocessing.get_context("spawn").Process(target=measure, args=(int(count),))  # peaks never fall
        fresh.start()
        fresh.join()
