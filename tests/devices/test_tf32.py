import pytest

from tests.support import RULES, Migrated

LINE = "torch.backends.cudnn.allow_tf32 = False"
MODEL = (
    "from torch import nn\n\n\nclass Net(nn.Module):\n    def __init__(self):\n        self.conv = nn.Conv2d(1, 1, 1)\n"
)
SCRIPT = "import torch\nfrom model import Net\n\nprint(Net().cuda())\n"


def edited(**files):
    result = Migrated({f"{name}.py": text for name, text in files.items()}, "0.4", [RULES["tf32"]])
    return {name[:-3]: text for name, text in result.files.items() if text != files[name[:-3]]}


def test_each_program_that_reaches_a_convolution_gets_one_line():
    found = edited(model=MODEL, train=SCRIPT, test=SCRIPT, plot="import torch\nprint(torch.ones(1).cuda())\n")
    line = f"import Net\n\n{LINE}  # full float32, as before\n"
    assert found == dict.fromkeys(("train", "test"), SCRIPT.replace("import Net\n", line))


def test_a_model_that_is_loaded_by_name_gets_it_itself():
    found = edited(model=MODEL, train="import importlib\nprint(importlib.import_module(name).Net().cuda())\n")
    assert list(found) == ["model"] and found["model"].index("import torch") < found["model"].index(LINE)


@pytest.mark.parametrize(
    "code",
    [
        "import torch\nimport torch.nn.functional as F\nF.conv2d(x.cuda(), w)\n",
        "import torch\nnet = getattr(torch.nn, kind)(1, 1).cuda()\n",
        "import torchvision\nnet = torchvision.models.resnet18().cuda()\n",
        "import os\nos.environ['CUDA_VISIBLE_DEVICES'] = '1'\nimport torch\nnet = torch.nn.LSTM(1, 1).cuda()\n",
    ],
)
def test_the_line_stands_between_the_import_and_the_layer(code):
    text = edited(main=code)["main"]
    assert text.index("import torch\n") < text.index(LINE) < text.index(".cuda()")


@pytest.mark.parametrize(
    "code",
    [
        "import torch\nprint(torch.nn.Conv2d(1, 1, 1))\n",
        "import torch\nprint(torch.nn.Linear(1, 1).cuda())\n",
        "import torch\ntorch.backends.cudnn.allow_tf32 = True\nprint(torch.nn.Conv2d(1, 1, 1).cuda())\n",
    ],
)
def test_left_alone(code):
    assert not edited(main=code)
