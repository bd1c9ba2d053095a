import json

import pytest

NEUTRAL = "import torch.nn.functional as F\ny = F.dropout(x)\n"
IDIOMS_0_3 = NEUTRAL + "import torch\nprint(loss.data[0])\n"
MODERN = NEUTRAL + "import torch\nsteps = torch.arange(4) / 2\nmask = steps.bool()\noptimizer.zero_grad()\n"


def report(command):
    return json.loads(command("check", ".", "--format", "json").stdout)


@pytest.mark.parametrize(
    ("files", "release"),
    [
        ({"requirements.txt": "numpy\ntorch==0.3.1\ntorchvision==0.2.0\n"}, "0.3.1"),
        ({"requirements.txt": "torch==0.4.0\r\n".encode("utf-16")}, "0.4.0"),
        ({"requirements.txt": "torch>=0.4.0\n", "a.py": NEUTRAL + "y = Variable(y)\n"}, "0.4.1"),
        ({"requirements.txt": "http://example.org/whl/torch-0.3.0.post4-cp36-cp36m-linux_x86_64.whl\n"}, "0.3.1"),
        ({"environment.yml": "dependencies:\n  - pytorch=0.4.1=py36\n"}, "0.4.1"),
        ({"conda-list.txt": "numpy=1.14.3=py36\npytorch=0.4.0=py36_0\n"}, "0.4.0"),
        ({"README.md": "Needs [PyTorch](https://pytorch.org) v0.3\n"}, "0.3.1"),
        ({"README.md": "PyTorch 0.3 users: see the old branch\n", "requirements.txt": "torch==0.4.1\n"}, "0.4.1"),
        ({"a.py": IDIOMS_0_3}, "0.3.1"),
    ],
)
def test_release(files, release, project, command):
    project({"a.py": NEUTRAL, **files})
    found = report(command)
    assert (found["from"], "a.py" in found["changed"]) == (release, True)
    assert found["evidence"][0]["path"] in command("check", ".").stdout


@pytest.mark.parametrize(
    "files", [{}, {"requirements.txt": "torch==2.1\n"}, {"README.md": "torchvision 0.3, pytorch-nlp 0.4"}]
)
@pytest.mark.parametrize("code", [NEUTRAL, MODERN])
def test_modern_code_is_untouched(files, code, project, command):
    folder = project({"a.py": code, **files})
    result = command("apply", ".")
    assert (result.exit_code, (folder / "a.py").read_text()) == (0, code)


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": IDIOMS_0_3 + "with torch.no_grad():\n    pass\n"},
        {"a.py": MODERN, "README.md": "PyTorch 0.4"},
        {"a.py": NEUTRAL, "README.md": "It began as a PyTorch 0.4 program"},
        {"a.py": NEUTRAL, "requirements.txt": "torch>=0.4.1"},
        {"a.py": IDIOMS_0_3, "README.md": "A port to PyTorch 0.4 is on another branch"},
        {"a.py": NEUTRAL, "requirements.txt": "torch==0.3.1", "requirements-gpu.txt": "torch==0.4.1"},
    ],
)
def test_doubt_is_said_and_names_the_flag(files, project, command):
    project(files)
    found = report(command)
    [doubt] = [finding for finding in found["findings"] if finding["status"] == "review"]
    assert (found["from"], found["changed"], doubt["rule"]) == (None, [], "source-version")
    assert "--from" in doubt["message"]
