import pytest

from tests.support import RULES, Migrated, migrated, run

RULE = [RULES["variable-wrapper"]]
HEAD = "import numpy as np\nimport torch\nimport torch.nn as nn\nimport torch.nn.functional as F\n"


def body(code, release="0.3", rules=RULE):
    return migrated(code, release, rules).text.removeprefix(HEAD).strip()


@pytest.mark.parametrize(
    ("release", "before", "after"),
    [
        ("0.3", "y = Variable(torch.ones(2), requires_grad=False)", "y = torch.ones(2)"),
        ("0.3", "y = Variable(torch.ones(2) + 1).long()", "y = (torch.ones(2) + 1).long()"),
        ("0.3", "def f(x):\n    return Variable(x) * 2", "def f(x):\n    return x * 2"),
        ("0.4", "def f(x):\n    return Variable(x) * 2", "def f(x):\n    return x.detach() * 2"),
        ("0.4", "x = torch.ones(2)\ny = Variable(x)", "x = torch.ones(2)\ny = x"),
        ("0.4", "x = torch.ones(2)\nx.requires_grad_()\ny = Variable(x)", "x = torch.ones(2)\nx.requires_grad_()\ny = x.detach()"),
        ("0.3", "y = Variable(torch.zeros(2), requires_grad=True)", "y = torch.zeros(2, requires_grad=True)"),
        ("0.3", "y = Variable(torch.eye(2), True)", "y = torch.eye(2).requires_grad_()"),
        ("0.3", "x = torch.ones(2)\ny = Variable(x, requires_grad=True)", "x = torch.ones(2)\ny = x.detach().requires_grad_()"),
        ("0.3", "def f(x):\n    return isinstance(x, Variable)", "def f(x):\n    return isinstance(x, torch.Tensor)"),
        ("0.3", "y = 1", "y = 1"),
    ],
)  # fmt: skip
def test_rewritten_and_its_import_removed(release, before, after):
    assert body(before, release) == after


@pytest.mark.parametrize(
    "use",
    [
        "v += w",
        "v[0] = w[0]",
        "v.view(-1).add_(w)",
        "v.requires_grad = True",
        "shift(v)",
        "box = [v]; box[0].add_(w)",
        "holder.kept = v; holder.kept += w",
        "for each in (v,): each += w",
    ],
)
def test_a_result_that_is_changed_stays_apart_from_the_tensor(use):
    code = (
        "class Holder: pass\ndef shift(t):\n    t += w\nholder, x = Holder(), torch.ones(2)\n"
        f"w = Variable(torch.ones(2), requires_grad=True)\nv = Variable(x)\n{use}"
    )
    text = migrated(code, "0.3", RULE).text
    assert "v = x.detach()" in text
    assert not run(text)["x"].requires_grad


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(x, y):\n    x, y = Variable(x), Variable(y)\n    return x + y", "def f(x, y):\n    return x + y"),
        ("def f(x):\n    if not isinstance(x, Variable):\n        x = Variable(x)\n    return x", "def f(x):\n    return x"),
        (
            "def f(x, test):\n    if test:\n        y = Variable(x, volatile=True)\n    else:\n        y = Variable(x)\n    return y.data",
            "def f(x, test):\n    y = x\n    return y.data",
        ),
        ("def f(x):\n    x = Variable(x)  # wrap\n    return x", "def f(x):\n    # wrap\n    return x"),
        ("def f(self):\n    self.x = Variable(self.x)\n    return 1", "def f(self):\n    return 1"),
        ("def f(x):\n    x = x\n    return Variable(x)", "def f(x):\n    x = x\n    return x"),
    ],
)  # fmt: skip
def test_what_is_left_with_nothing_to_do_goes(before, after):
    assert body(before, "0.3", [*RULE, RULES["volatile"]]) == after


def test_an_import_that_another_file_takes_stays():
    files = {
        "shared.py": "import torch\nfrom torch.autograd import Function, Variable\nx = Variable(torch.ones(1))\n",
        "main.py": "from shared import *\nwrap = Variable\n",
    }
    assert "Function, Variable" in Migrated(files, "0.3", RULE).files["shared.py"]
    files["main.py"] = "from shared import *\ny = Variable(x.data)\n"
    assert (
        Migrated(files, "0.3", RULE).files["shared.py"]
        == "import torch\nfrom torch.autograd import Function\nx = torch.ones(1)\n"
    )


@pytest.mark.parametrize(
    "code", ["def Variable(x):\n    return x\nVariable(1)", "Variable(torch.ones(1), volatile=True)"]
)
def test_left_alone(code):
    assert migrated(code, "0.3", RULE).body == code


@pytest.mark.parametrize("use", ["eval(input())", '"""\n>>> Variable(x)\n"""', "__all__ = ['Variable']"])
def test_an_import_that_text_may_use_stays(use):
    assert "import Variable" in migrated(f"x = Variable(torch.ones(1))\n{use}", "0.3", RULE).text
