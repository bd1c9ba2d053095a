import numpy as np
import pytest

from tests.support import RULES, migrated, run

VISION = "import torchvision\nfrom torchvision import datasets, models, transforms\n"
URL = "torchvision.models.get_model_weights({}).IMAGENET1K_V1.url"


@pytest.mark.parametrize("name", ["torchvision-names", "torchvision-behaviour", "pillow", "pandas-msgpack"])
def test_example(name):
    assert migrated(RULES[name].before).body.replace('"', "'") == RULES[name].after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("t = transforms.RandomSizedCrop(2)", "t = transforms.RandomResizedCrop(2)"),
        ("from torchvision.transforms import Scale, Pad", "from torchvision.transforms import Resize as Scale, Pad"),
        ("from torchvision.transforms import *\nt = Scale(2)", "from torchvision.transforms import *\nt = Resize(2)"),
        ("m = models.vgg16(False)", "m = models.vgg16(weights=None)"),
        (
            "m = lambda p: models.vgg16(pretrained=p)",
            'm = lambda p: models.vgg16(weights="IMAGENET1K_V1" if p else None)',
        ),
        ("u = models.resnet.model_urls['resnet18']", "u = " + URL.format("'resnet18'")),
        (
            "from torchvision.models.alexnet import model_urls\nprint(model_urls)",
            f"import torchvision\nmodel_urls = {{name: {URL.format('name')} for name in ('alexnet',)}}\nprint(model_urls)",
        ),
        (
            "g = torchvision.utils.make_grid([], range=(0, 1))",
            "g = torchvision.utils.make_grid([], value_range=(0, 1))",
        ),
        ("d = datasets.MNIST('.')\nd.test_data = d.test_data[:9]", "d = datasets.MNIST('.')\nd.data = d.data[:9]"),
        (
            "class D(datasets.CIFAR10):\n    def __len__(self): return len(self.train_labels)",
            "class D(datasets.CIFAR10):\n    def __len__(self): return len(self.targets)",
        ),
        (
            "d = datasets.MNIST('.', transforms.Normalize((.5, .5, .5), [2, 2, 2]))",
            "d = datasets.MNIST('.', transforms.Normalize((.5,), [2]))",
        ),
    ],
)
def test_torchvision(before, after):
    assert migrated(VISION + before).body == VISION + after


@pytest.mark.parametrize(
    "code",
    [
        "class Scale: pass\nt = Scale()",
        "def resnet18(pretrained): pass\nresnet18(pretrained=True)",
        "d = datasets.MNIST('.')\nclass Own:\n    def __init__(self): self.train_data = 1\nx = Own().train_data",
        "d = datasets.MNIST('.')\ndef f(p, args):\n    p.add_argument('--train-data')\n    return args.train_data",
        "d = datasets.CIFAR10('.', transforms.Normalize((.5, .5, .5), (2, 2, 2)))",
        "x = np.load('numbers.npy') + np.fromstring('1 2', sep=' ')",
        "try:\n    from collections.abc import Iterable\nexcept ImportError:\n    from collections import Iterable",
    ],
)
def test_look_alikes_stay(code):
    result = migrated(VISION + code)
    assert (result.body, result.rules("review")) == (VISION + code, set())


def test_modern_code_keeps_what_still_works():
    code = VISION + "m = models.resnet18(pretrained=True)\nx = np.array(m, copy=False)"
    assert migrated(code, release=None).body == code


@pytest.mark.parametrize(
    "code",
    [
        "d = datasets.CIFAR10('.', transforms.Normalize((.5,), (2,)))",
        "class D(datasets.MNIST):\n    def __init__(self):\n        self.train_data, self.test_data = 1, 2",
    ],
)
def test_torchvision_reports(code):
    result = migrated(VISION + code)
    assert (result.body, result.rules("review")) == (VISION + code, {"torchvision-behaviour"})


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = np.asscalar(np.ones(1) + 1) * np.NINF ** 2", np.inf),
        ("x = np.in1d([[1, 2]], [2]).tolist()", [False, True]),
        ("x = np.asfarray([1]).dtype.name", "float64"),
        ("a = np.fromstring(b'ab', np.uint8)\na += 1\nx = a.tolist()", [98, 99]),
        ("from numpy import product, int, ones\nx = int(product(ones(2)))", 1),
        ("x = np.stack(([i] for i in (1, 2)), 1).tolist()", [[1, 2]]),
        ("x = np.sum(n for n in (1, 2))", 3),
        ("sum = 4\nx = np.sum(n for n in (1, 2)) + sum", 7),
        ("x = np.vstack({1: [2]}.values()).tolist()", [[2]]),
        ("x = np.array([1], copy=False).tolist()", [1]),
        ("import io\nf = io.BytesIO()\nnp.save(f, {1: 2})\nf.seek(0)\nx = np.load(f).item()", {1: 2}),
        ("def g():\n    yield 1\n    raise StopIteration\nx = list(g())", [1]),
        ("import collections\nx = isinstance([], collections.Iterable)", True),
        ("from collections import OrderedDict, Mapping as M\nx = isinstance(OrderedDict(), M)", True),
    ],
)
def test_runs_today(code, expected):
    assert run(migrated(code).text)["x"] == expected


def test_one_finding_for_each_dead_library(project):
    text = "import torch\nfrom torchtext import data\nTEXT = data.Field()\nbatches = data.Iterator()\n"
    images = "import scipy.misc\nfrom sklearn.grid_search import GridSearchCV\nscipy.misc.imsave('a', 1)\n"
    reviews = project.write({"a.py": text, "b.py": text, "c.py": images}).reviews()
    assert [(review["path"], review["line"]) for review in reviews] == [("a.py", 3)]
    assert "b.py" in reviews[0]["message"]
    assert "scipy_imsave('a', 1)" in project.read("c.py")


@pytest.mark.parametrize(
    ("use", "in_place"),
    [
        ("n(x)", True),
        ("for each in x: n(each)", True),
        ("y = n(x)\nprint(x.mean())", True),
        ("x = n(x)\nprint(x.mean())", False),
        ("y = n(x)\nx = torch.rand(1, 2, 2)\nprint(x)", False),
        ("t = transforms.Compose([n])", False),
    ],
)
def test_normalize_stays_in_place_where_that_shows(use, in_place):
    result = migrated(f"{VISION}x = torch.rand(1, 2, 2)\nn = transforms.Normalize([0.5], [2])\n{use}")
    assert ("Normalize([0.5], [2], inplace=True)" in result.body) is in_place


def test_the_function_normalize_stays_in_place_too_and_torchs_own_is_another():
    result = migrated(f"{VISION}x = torch.rand(1, 2, 2)\ntransforms.functional.normalize(x, [0], [2])\nF.normalize(x)")
    assert result.body.endswith("normalize(x, [0], [2], inplace=True)\nF.normalize(x)")


PILLOW = "from PIL import Image\n"


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("a = Image.open('a')\na = a.convert('L')\nb = a.resize((2, 2))", "fixed"),
        ("def half(a): return a.resize((2, 2))\nb = half(Image.open('a'))", "fixed"),
        ("def half(a): return a.resize((2, 2))", "review"),
        ("b = Image.open('a').resize((2, 2), Image.BILINEAR)", None),
        ("def grow(a): a.resize((2, 2))", None),
        ("b = Variable(torch.ones(4)).resize(2, 2)", None),
        ("import cv2\nb = cv2.resize(np.ones((4, 4)), (2, 2))", None),
    ],
)
def test_pillows_default_filter(code, status):
    result = migrated(PILLOW + code, rules=[RULES["pillow"]])
    assert [finding.status for finding in result.findings if finding.status != "note"] == [status] * bool(status)
    assert ("Image.NEAREST" in result.body) is (status == "fixed")


@pytest.mark.parametrize("use", ["t = pd.read_msgpack('log')", "pd.DataFrame().to_msgpack('log', append=True)"])
def test_msgpack_that_no_pickle_is_sure_to_replace(use):
    result = migrated(f"import pandas as pd\n{use}")
    assert (result.body, result.rules("review")) == (f"import pandas as pd\n{use}", {"pandas-msgpack"})


def test_a_table_is_saved_under_run_and_after_apply(project):
    pandas = pytest.importorskip("pandas")
    project.write({"main.py": "import sys, pandas\npandas.Series([1, 2]).to_msgpack(sys.argv[1], compress='zlib')\n"})
    project.tool("run", "--from", "0.3", "main.py", "old")
    project.apply()
    project.output("main.py", "new")
    assert pandas.read_pickle("old").tolist() == pandas.read_pickle("new").tolist() == [1, 2]
