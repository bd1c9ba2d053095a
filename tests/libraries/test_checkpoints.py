import json
import runpy

import numpy as np
import pytest
import torch

from tests.support import FIXTURES, migrated, run

LOAD = """
    import argparse
    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.InstanceNorm2d(2),
                          nn.Upsample(scale_factor=2, mode="bilinear"))
    optimizer = torch.optim.Adam(model.parameters())
    def keep(path):
        options = argparse.ArgumentParser().parse_args()
        torch.save(dict(weights=model.state_dict(), options=options, best=np.mean([0.5])), path)
    saved = torch.load({path!r})
    model.load_state_dict([part for part in saved.values() if isinstance(part, dict) and "0.weight" in part][0])
    optimizer.load_state_dict([part for part in saved.values() if isinstance(part, dict) and "state" in part][0])
    output = model.eval()(Variable(torch.from_numpy(np.random.RandomState(0).randn(2, 1, 5, 5)).float()))
    output.sum().backward()
    optimizer.step()
"""


@pytest.mark.parametrize("release", ["0.3.1", "0.4.1"])
def test_migrated_code_gives_the_old_output(release):
    path = FIXTURES / f"checkpoints/{release}-state.pt"
    content = path.read_bytes()
    output = run(migrated(LOAD.format(path=str(path)), release).text)["output"]
    expected = json.loads((FIXTURES / f"checkpoints/{release}-output.json").read_text())
    found = runpy.run_path(FIXTURES / "observe.py")["plain"](output)
    assert found["shape"] == expected["shape"]
    np.testing.assert_allclose(found["values"], expected["values"], rtol=1e-4, atol=1e-5)
    assert path.read_bytes() == content


def test_what_python_2_pickled_loads(project):
    """Python 2.7 and NumPy 1.16 wrote both files; the second has the layout of 0.3's `torch.save`, with no tensor."""
    pickled, checkpoint = (str(FIXTURES / f"checkpoints/python2.{suffix}") for suffix in ("pkl", "pt"))
    with pytest.raises(UnicodeDecodeError):
        torch.load(checkpoint, weights_only=False)
    code = f"import torch, cPickle\nprint 1\nfound = [torch.load({checkpoint!r}), cPickle.load(open({pickled!r}))]\n"
    code += "import numpy\ndef keep(path): torch.save({'best': numpy.ones(2)}, path)\n"
    project.write({"main.py": code}).apply()
    assert [saved["best"].tolist() for saved in run(project.read("main.py"))["found"]] == [[0.75, -1.5]] * 2
