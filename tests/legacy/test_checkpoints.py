import json
import subprocess
import sys

import pytest

LOAD = """
    import json, sys
    import numpy as np, torch, torch.nn as nn
    from torch.autograd import Variable
    from observe import plain

    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.InstanceNorm2d(2),
                          nn.Upsample(scale_factor=2, mode="bilinear"))
    saved = torch.load(sys.argv[1])
    (weights,) = [part for part in saved.values() if isinstance(part, dict) and "0.weight" in part]
    (state,) = [part for part in saved.values() if isinstance(part, dict) and "param_groups" in part]
    model.load_state_dict(weights)
    assert list(model.state_dict()) == list(weights)
    optimizer = torch.optim.Adam(model.parameters())
    optimizer.load_state_dict(state)
    output = model.eval()(Variable(torch.from_numpy(np.random.RandomState(0).randn(2, 1, 5, 5)).float()))
    print(json.dumps(plain(output)))
    output.sum().backward()
    optimizer.step()

    model.activation, model.kind = torch.tanh, torch.FloatTensor
    model.register_forward_hook(print)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 2)
    torch.save([model, optimizer, schedule], "whole.pt")
    torch.save([model.state_dict(), optimizer.state_dict(), output, output > 0, output.data], "weights.pt")
    assert torch.load("whole.pt")[0].kind is torch.FloatTensor
"""
PLAIN = """
import sys, torch
torch.load("weights.pt")
model, optimizer, schedule = torch.load("whole.pt", weights_only=False)
model(torch.ones(2, 1, 5, 5)).sum().backward()
optimizer.step()
schedule.step()
assert model.activation is torch.tanh and not [name for name in sys.modules if "migrate" in name]
"""


@pytest.mark.parametrize("release", ["0.3.1", "0.4.1"])
def test_old_checkpoints_load_and_new_ones_need_no_tool(launch, close, fixtures, tmp_path, release):
    state = fixtures / f"checkpoints/{release}-state.pt"
    files, env = {"main.py": LOAD}, {"PYTHONPATH": str(fixtures), "TORCH_MIGRATE_ALLOW": "builtins.print"}
    run = launch(tmp_path, "--from", release, "--trace", "t.json", "main.py", state, files=files, env=env)
    assert run.returncode == 0, run.stderr
    assert close(json.loads((fixtures / f"checkpoints/{release}-output.json").read_text()), json.loads(run.stdout))
    plain = subprocess.run([sys.executable, "-c", PLAIN], cwd=tmp_path, capture_output=True, text=True)
    assert plain.returncode == 0, plain.stderr
