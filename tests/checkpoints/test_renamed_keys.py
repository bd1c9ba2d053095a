"""Checkpoints from before the names of layers lost their dots."""

import json
import shutil

import numpy as np
import pytest

from tests.support import FIXTURES, migrated, run

MODEL = """
net = nn.Sequential()
net.add_module('stem.{}.fc'.format(2), nn.Linear(1, 1, bias=False))
for i, j in ((1, 11), (11, 1)):
    net.add_module('block.%d.%d' % (i, j), nn.Linear(1, 1, bias=False))
saved = eval("{name + '.weight': torch.full((1, 1), n) for name, n in (('stem.2.fc', 2.), ('block.1.11', 3.), ('block.11.1', 5.))}")
"""


@pytest.mark.parametrize(
    "loading",
    [
        "net.load_state_dict(saved)",
        "net.load_state_dict(saved, strict=False)",
        "own = net.state_dict()\nown.update({k: v for k, v in saved.items() if k in own})\nnet.load_state_dict(own)",
        "own = net.state_dict()\nfor k, v in saved.items():\n    if k not in own.keys(): continue\n    own[k].copy_(v)",
    ],
)
def test_old_keys_are_mapped(loading):
    result = migrated(MODEL + loading + "\nfirst = getattr(net, 'stem.{}.fc'.format(2))")
    assert [layer.weight.item() for layer in run(result.text)["net"]] == [2, 3, 5]
    assert not result.rules("review")


@pytest.mark.parametrize(
    "loading",
    [
        "own = net.state_dict()\nkept = {k[7:]: v for k, v in saved.items() if k[7:] in own}",
        "own = net.state_dict()\nfor k, v in saved.items():\n    name = k[7:]\n    if name in own: own[name].copy_(v)",
        "own = net.state_dict()\nfor k in own:\n    if k in saved: own[k] = saved[k]",
    ],
)
def test_other_matching_by_key_is_a_review(loading):
    assert migrated(MODEL + loading).rules("review") == {"module-name-dots"}


def test_keys_are_mapped_before_unused_statistics_are_dropped():
    code = """
        net = nn.Sequential(nn.InstanceNorm1d(1))
        net.add_module('norm.1', nn.BatchNorm1d(1))
        net.load_state_dict(eval("{'0.running_mean': torch.ones(1), 'norm.1.running_mean': torch.ones(1)}"), False)
    """
    assert run(migrated(code).text)["net"].norm1.running_mean.item() == 1


def test_nothing_is_mapped_in_a_project_with_no_such_names():
    code = "import torchvision\ndef restore(saved): torchvision.models.resnet18().load_state_dict(saved)"
    assert migrated(code).body == code


DENSENET = """
    import json
    import numpy as np
    import torch
    from torch.autograd import Variable
    from torchvision.models import DenseNet

    def show(model):
        photos = Variable(torch.from_numpy(np.random.RandomState(0).randn(1, 3, 28, 28)).float())
        print(json.dumps(model.eval()(photos).data.tolist()))

    saved = torch.load('released.pt')['state_dict']
    model, other = [DenseNet(growth_rate=2, block_config=(2,), num_init_features=2, num_classes=2) for _ in 'ab']
    model.load_state_dict(saved)
    show(model)
    own = other.state_dict()
    own.update({k: v for k, v in torch.load('released.pt')['state_dict'].items() if k in own})
    other.load_state_dict(own)
    show(other)
"""


def test_torchvisions_densenet_under_run_and_after_apply(project):
    pytest.importorskip("torchvision")
    whole = FIXTURES / "checkpoints/whole"
    shutil.copy(whole / "densenet-state.pt", "released.pt")
    outputs = project.write({"main.py": DENSENET}).tool("run", "--from", "0.3", "main.py")
    project.apply()
    outputs += project.output("main.py")
    expected = json.loads((whole / "expected.json").read_text())["densenet"]
    np.testing.assert_allclose(
        [json.loads(line) for line in outputs.splitlines()], [expected] * 4, rtol=1e-4, atol=1e-5
    )
